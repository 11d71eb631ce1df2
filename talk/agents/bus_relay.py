"""Runs `loop --bus`, for agents that have no microphone or speaker. It posts the user's turns and speaks theirs."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from typing import NamedTuple

from talk.agents.identity import voice_of
from talk.agents.record import LONG_SLEEP, SILENCE, STOP_PHRASE, TALK_STOP
from talk.agents.request import MOST_CHARACTERS
from talk.archive.recorder import Recorder
from talk.archive.store import session_folder
from talk.bus.message import USER, Message, using_bus
from talk.bus.reader import Reader
from talk.bus.relay_presence import RelayPresence
from talk.bus.writer import post
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import fitting_name, user_path
from talk.session import events as session_events
from talk.session.audio_session import AudioSession, Observer
from talk.session.resources import SessionResources
from talk.session.spoken_controls import ControlHandler, Said, unclaimed
from talk.text.control_words import has_stop
from talk.text.language_detection import language_of
from talk.tts.factory import synthesizer_loader
from talk.tts.synthesizer import Synthesizer
from talk.turn import events as turn_events
from talk.turn.timing import Timing

LAST_REPLY_S = 30  # waited for after parting words
END_CUE_S = 0.4  # waited for after a bare stop phrase


class _Unsaid(NamedTuple):
    """An agent's message that waits to be spoken, and the voice for it."""

    message: Message
    synthesizer: Callable[[], Synthesizer]


def _safe_from_anyone(doubtful_text: str) -> str:
    """Returns what may be posted of words that are perhaps not the user's, which is a "stop" and nothing else."""
    return "Stop." if has_stop(doubtful_text) else ""


class BusRelay:
    """Connects one audio session to the text bus, in both directions."""

    def __init__(
        self, resources: SessionResources, show: Callable[[str, str], None], observers: Sequence[Observer] = ()
    ) -> None:
        """`show` is called with the author and the text of all that is relayed."""
        self._resources = resources
        self._settings = resources.settings
        self._show = show
        self._root = user_path(resources.settings.bus_dir)
        self._session = AudioSession(resources, Timing.for_listen(resources.settings), observers, is_long_lived=True)
        self._controls = ControlHandler(self._session, resources, self)
        self._last_reply: Said | None = None
        self._last_turn = ""
        self._doubtful_turn = ""
        self._unsaid: deque[_Unsaid] = deque()
        self._end_reason: str | None = None
        self._reply_deadline = 0.0  # once it is ending, it stays until then for an agent's reply

    def run(self) -> str:
        """Relays until a stop phrase, a long silence or `talk stop`, and returns which it was."""
        session = self._session
        with using_bus(self._root):
            reader = Reader(self._root, USER, poll_s=self._settings.bus_poll_s)
            reader.skip_to()
            RelayPresence(self._root).show()
        with Recorder(self._settings) as recorder, session:
            session.load_engines()
            self._resources.jobs.start(None, lambda cancel: self._watch_bus(reader, cancel), self._unsaid.append)
            for event in session:
                recorder(event)
                self._controls(event)
                self._handle(event)
                if self._unsaid and session.is_idle and not session.is_busy:
                    self._say(self._unsaid.popleft(), recorder)
                session.want_microphone(not self._end_reason)
                if self._is_finished():
                    break
            session.set_asleep(False)
            session.drain()
        assert self._end_reason
        return self._end_reason

    def last_reply(self) -> Said | None:
        return self._last_reply

    def last_turn(self) -> str:
        return self._last_turn

    def who_is_there(self) -> str:
        return "I pass what you say to the text bus, and cannot tell which agents read it."

    def scratch(self) -> bool:
        """What is on the bus stays there, so the agents are told in words."""
        withdrawn = self._last_turn
        if withdrawn:
            self._post_turn(f'Scratch that: "{withdrawn}"', self._language_of(withdrawn))
        self._last_turn = ""
        return bool(withdrawn)

    def claim(self) -> bool:
        claimed = self._doubtful_turn
        if claimed:
            self._post_turn(claimed, self._language_of(claimed))
        return bool(claimed)

    def _is_finished(self) -> bool:
        """Whether it is ending, has nothing left to say, and has waited long enough for a last reply."""
        if not self._end_reason or self._session.is_busy or self._session.is_cueing or self._unsaid:
            return False
        return self._resources.jobs.now() >= self._reply_deadline

    def _handle(self, event: session_events.SessionEvent) -> None:
        match event:
            case session_events.Ready():
                notice(f"ready: what you say goes to {self._root}, and what agents post there is spoken.")
                self._session.cue()
            case session_events.Waiting(holder):
                notice(f"waiting for {holder}, who has the floor.")
            case turn_events.EndTurn(text, ends_session=True, is_doubtful=True) if text:
                notice(f'maybe someone else said "{text}" It was not posted.')
                self._end_on_stop_phrase(_safe_from_anyone(text))
            case turn_events.EndTurn(text, ends_session=True):
                self._end_on_stop_phrase(text)
            case turn_events.EndTurn(text, is_doubtful=True):
                self._hold_doubtful(text)
            case turn_events.EndTurn(text):
                self._post_turn(text, self._language_of(text))
                self._session.signal("heard")
            case session_events.RecognitionFailed(error):
                notice(str(error))
            case session_events.ReplyOver(reply) if reply.error:
                notice(str(reply.error))
            case session_events.ReplyOver(reply) if reply.ends_on_question:
                self._session.expect_answer()
            case session_events.DeviceNotice(message):
                notice(message)
            case turn_events.TimedOut(was_asleep=True):
                self._session.signal("ended")
                self._end_reason = LONG_SLEEP
            case turn_events.TimedOut():
                self._session.raise_if_microphone_is_silent(self._settings.idle_timeout_s)
                self._end_reason = self._end_reason or SILENCE
            case session_events.Stopped():
                self._end_reason = TALK_STOP
                self._reply_deadline = 0.0
                self._unsaid.clear()
                self._session.cut_reply()

    def _hold_doubtful(self, text: str) -> None:
        """On the bus the words would pass for the user's, so they wait to be claimed."""
        if safe_words := _safe_from_anyone(text):
            self._post_turn(safe_words, "en")
        self._doubtful_turn = text
        notice(unclaimed(text))
        self._session.signal("refused")

    def _end_on_stop_phrase(self, parting_words: str) -> None:
        """Posts the words with the stop phrase, on which the agents end their own sessions, and begins to end."""
        phrases = self._settings.stop_phrases
        phrase = phrases[0].capitalize() if phrases else ""
        self._post_turn(f"{parting_words} {phrase}.".strip(), self._language_of(parting_words))
        self._session.signal("ended")
        self._end_reason = STOP_PHRASE
        wait_s = LAST_REPLY_S if parting_words else END_CUE_S
        self._reply_deadline = self._resources.jobs.now() + wait_s

    def _language_of(self, text: str) -> str:
        return language_of(text, self._settings.languages) or self._settings.lang

    def _post_turn(self, text: str, lang: str) -> None:
        post(self._root, USER, text, lang, spoken=True)
        self._show(USER, text)
        self._last_turn = text
        self._doubtful_turn = ""

    def _say(self, unsaid: _Unsaid, recorder: Recorder) -> None:
        """Speaks a message, and has it archived in the relay's own session under its author's name."""
        message, synthesizer = unsaid
        self._show(message.agent, message.text)
        author = fitting_name(message.agent)
        self._reply_deadline = 0.0
        archive_session = session_folder(self._settings).name
        recorder.speaking = replace(self._settings, agent=author, session=archive_session)
        self._last_reply = Said(message.text, replace(self._resources, synthesizer=synthesizer))
        self._session.say(self._resources.speech(message.text, synthesizer), author)

    def _watch_bus(self, reader: Reader, cancel: Cancel) -> Iterator[_Unsaid]:
        """Yields each new message that nobody has spoken yet, with its voice.

        It runs on a thread of its own, where a voice can be fetched without holding up the audio session.
        """
        voices: dict[str, Callable[[], Synthesizer]] = {}
        presence = RelayPresence(self._root)
        with using_bus(self._root):
            while not cancel.requested:
                presence.show()
                for unread in reader.poll():
                    message = unread.message
                    if len(message.text) > MOST_CHARACTERS:
                        notice(f"{unread.name} on the bus is over {MOST_CHARACTERS:,} characters, and is not spoken.")
                    elif not message.spoken:
                        name = voice_of(message.agent, self._settings) or message.voice
                        if name not in voices:
                            voices[name] = self._load_voice(name, message)
                        yield _Unsaid(message, voices[name])
                    reader.mark(unread)

    def _load_voice(self, name: str, message: Message) -> Callable[[], Synthesizer]:
        """Loads the named voice for a message. If that is not allowed or fails, it returns the usual one."""
        assert self._resources.synthesizer
        # Whoever posts may be in a sandbox, and may name a voice but not a file.
        is_from_settings = name != message.voice
        is_plain_name = re.fullmatch(r"[\w-]{1,60}", name)
        if name and (is_from_settings or is_plain_name):
            try:
                load = synthesizer_loader(replace(self._settings, voice=name), self._resources.cache)
                load()
                return load
            except TalkError as error:
                notice(f"{error.cause}; {fitting_name(message.agent)} gets the usual voice.")
        return self._resources.synthesizer
