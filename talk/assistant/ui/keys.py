"""What each key and typed line does to the conversation."""

from collections import deque

from talk.assistant.timers import Timers
from talk.assistant.ui.protocol import Key, Screen, State
from talk.session import events as session_events
from talk.session.audio_session import AudioSession
from talk.session.keyboard import is_terminal
from talk.session.resources import SessionResources
from talk.turn import events as turn_events


class KeyHandler:
    """Acts on keys at once, and queues typed lines for the loop to answer."""

    def __init__(self, resources: SessionResources, session: AudioSession, timers: Timers, screen: Screen) -> None:
        self._session = session
        self._timers = timers
        self._screen = screen
        self._has_mic = resources.audio.mic_rate > 0
        self._push_to_talk = resources.settings.push_to_talk and self._has_mic
        self.lines: deque[str] = deque()  # typed turns, not yet answered
        self._has_typed = False
        self._has_words = False  # the turn under way has a transcript
        self._mutes_again = False  # the microphone is open for this one turn
        self._input_over = False
        self._quit = False

    @property
    def ending(self) -> str | None:
        """Returns the reason to end the loop, if there is one. A timer that piped input has set is waited for."""
        is_over = self._quit or (self._input_over and not self._timers.running)
        return "end of input" if is_over and not self.lines else None

    def hint(self) -> str:
        """Returns the instructions to show at the start."""
        if not self._has_mic:
            return ""
        if not self._screen.reads_keys:
            how = "press Enter to talk and again to finish" if self._push_to_talk else "speak or type"
            return f"{how}; Ctrl-C quits"
        how = "Ctrl-T starts and ends a turn" if self._push_to_talk else "speak or type; Ctrl-T holds the turn"
        return f"{how}, Ctrl-O mutes, Ctrl-C quits"

    def take(self, event: session_events.SessionEvent) -> None:
        match event:
            case session_events.Typed(None):
                # A loop started with no input at all, as by a service manager, is there to be talked to.
                self._quit = is_terminal()
                self._input_over = self._has_typed or not self._has_mic
            case session_events.Typed(str(line)) if line and not is_terminal():  # piped lines wait their turn
                self._has_typed = True
                self.lines.append(line)
            case session_events.Typed(str(line)) if is_terminal() or self._push_to_talk:
                self.press(line or Key.ENTER)
            case turn_events.Judged(text):
                self._has_words = bool(text)
            case turn_events.EndTurn() | turn_events.Discard():
                self._has_words = False
                if self._mutes_again:
                    self._set_muted(True)

    def press(self, key: Key | str) -> None:
        session = self._session
        match key:
            case str():
                session.cut_reply()
                self.lines.append(key)
            case Key.ENTER:
                self._enter()
            case Key.TYPING:
                session.cut_reply()
                session.tell(turn_events.Typing(True))
            case Key.CLEARED:
                session.tell(turn_events.Typing(False))
            case Key.HUSH:
                session.cut_reply()
            case Key.TALK | Key.MUTE if not self._has_mic:
                self._screen.notice("there is no microphone")
            case Key.TALK:
                self._talk()
            case Key.MUTE:
                self._set_muted(not session.is_muted)
            case Key.QUIT:
                self._quit = True
                self.lines.clear()
                session.cut_reply()

    def _enter(self) -> None:
        """Handles Enter on an empty line, which does whatever is most pressing."""
        session = self._session
        if self._push_to_talk:
            self._talk()
        elif session.reply:
            session.cut_reply()
        elif self._timers.running and not (self._has_words or session.is_key_held):
            timer = self._timers.running[0]
            self._timers.drop([timer])
            self._screen.flash(State.INTERRUPTED)
            self._screen.notice(f"cancelled the {timer}")
        else:
            session.tell(turn_events.Sent())

    def _talk(self) -> None:
        """Starts or ends a turn that is held open by key."""
        if self._session.is_muted and not self._session.is_typing:  # it opens the microphone for one turn
            self._set_muted(False)
            self._mutes_again = True
        self._session.tell(turn_events.Pressed())

    def _set_muted(self, muted: bool) -> None:
        self._mutes_again = False
        self._session.set_muted(muted)
