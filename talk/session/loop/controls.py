"""What each key and typed line does to the conversation."""

from collections import deque

from talk.assistant.timers import Timers
from talk.session import happenings as h
from talk.session.conductor import Conductor
from talk.session.keyboard import is_terminal
from talk.session.loop.face import Key, Screen, State
from talk.session.stage import Stage
from talk.turn import events as e


class Controls:
    def __init__(self, stage: Stage, conductor: Conductor, timers: Timers, screen: Screen) -> None:
        self._conductor, self._timers, self._screen = conductor, timers, screen
        self._has_mic = stage.audio.mic_rate > 0
        self._push_to_talk = stage.settings.push_to_talk and self._has_mic
        self.lines: deque[str] = deque()  # typed turns, not yet answered
        self._has_typed = self._has_words = self._mutes_again = self._input_over = self._quit = False

    @property
    def ending(self) -> str | None:
        """Piped input may have set a timer, which is then waited for."""
        over = self._quit or (self._input_over and not self._timers.running)
        return "end of input" if over and not self.lines else None

    def hint(self) -> str:
        if not self._has_mic:
            return ""
        if not self._screen.reads_keys:
            return (
                f"{'press Enter to talk and again to finish' if self._push_to_talk else 'speak or type'}; Ctrl-C quits"
            )
        how = "Ctrl-T starts and ends a turn" if self._push_to_talk else "speak or type; Ctrl-T holds the turn"
        return f"{how}, Ctrl-O mutes, Ctrl-C quits"

    def take(self, happening: h.Happening) -> None:
        match happening:
            case h.Typed(None):
                # A loop started with no input at all, as by a service manager, is there to be talked to.
                self._quit = is_terminal()
                self._input_over = self._has_typed or not self._has_mic
            case h.Typed(str(line)) if line and not is_terminal():  # piped lines wait their turn
                self._has_typed = True
                self.lines.append(line)
            case h.Typed(str(line)) if is_terminal() or self._push_to_talk:
                self.press(line or Key.ENTER)
            case e.Judged(text):
                self._has_words = bool(text)
            case e.EndTurn() | e.Discard():
                self._has_words = False
                if self._mutes_again:
                    self._set_muted(True)

    def press(self, key: Key | str) -> None:
        conductor = self._conductor
        match key:
            case str():
                conductor.cut_reply()
                self.lines.append(key)
            case Key.ENTER:
                self._enter()
            case Key.TYPING | Key.CLEARED:
                if key is Key.TYPING:
                    conductor.cut_reply()
                conductor.tell(e.Typing(key is Key.TYPING))
            case Key.HUSH:
                conductor.cut_reply()
            case Key.TALK | Key.MUTE if not self._has_mic:
                self._screen.notice("there is no microphone")
            case Key.TALK:
                self._talk()
            case Key.MUTE:
                self._set_muted(not conductor.muted)
            case Key.QUIT:
                self._quit = True
                self.lines.clear()
                conductor.cut_reply()

    def _enter(self) -> None:
        conductor = self._conductor
        if self._push_to_talk:
            self._talk()
        elif conductor.reply:
            conductor.cut_reply()
        elif self._timers.running and not (self._has_words or conductor.policy.pressed):
            timer = self._timers.running[0]
            self._timers.drop([timer])
            self._screen.flash(State.INTERRUPTED)
            self._screen.notice(f"cancelled the {timer}")
        else:
            conductor.tell(e.Sent())

    def _talk(self) -> None:
        if self._conductor.muted and not self._conductor.policy.typing:  # it opens the microphone for one turn
            self._set_muted(False)
            self._mutes_again = True
        self._conductor.tell(e.Pressed())

    def _set_muted(self, muted: bool) -> None:
        self._mutes_again = False
        self._conductor.set_muted(muted)
