"""`loop --bus`: the room's ears and voice for agents that have neither. It posts the user and speaks the agents."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from copy import replace

from talk.agents.identity import voice_of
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
from talk.text.language_detection import language_of
from talk.tts.factory import synthesizer_loader
from talk.tts.synthesizer import Synthesizer
from talk.turn import events as turn_events
from talk.turn.timing import Timing

LAST_REPLY_S = 30  # waited for after parting words


class BusRelay:
    def __init__(
        self, resources: SessionResources, show: Callable[[str, str], None], observers: Sequence[Observer] = ()
    ) -> None:
        """`show` gets each author and text."""
        self._resources, self._settings, self._show = resources, resources.settings, show
        self._root = user_path(resources.settings.bus_dir)
        self._session = AudioSession(resources, Timing.for_listen(resources.settings), observers, is_long_lived=True)
        self._unsaid: deque[tuple[Message, Callable[[], Synthesizer]]] = deque()
        self._ending: str | None = None
        self._last_reply_by = 0.0

    def run(self) -> str:
        """Returns why it ended."""
        session, jobs = self._session, self._resources.jobs
        with using_bus(self._root):
            reader = Reader(self._root, USER, poll_s=self._settings.bus_poll_s)
            reader.skip_to()
            RelayPresence(self._root).show()
        with Recorder(self._settings) as recorder, session:
            session.load_engines()
            jobs.start(None, lambda cancel: self._posted(reader, cancel), self._unsaid.append)
            for event in session:
                recorder(event)
                self._handle(event)
                if self._unsaid and session.is_idle and not session.is_busy:
                    self._say(*self._unsaid.popleft(), recorder)
                session.want_microphone(not self._ending)
                if self._ending and not (session.is_busy or self._unsaid) and jobs.now() >= self._last_reply_by:
                    break
            session.drain()
        assert self._ending
        return self._ending

    def _handle(self, event: session_events.SessionEvent) -> None:
        match event:
            case session_events.Ready():
                notice(f"ready: what you say goes to {self._root}, and what agents post there is spoken.")
                self._session.cue()
            case session_events.Waiting(holder):
                notice(f"waiting for {holder}, who has the floor.")
            case turn_events.EndTurn(text, ends_session=stops):
                # The readers know the stop phrase, and end their own sessions on it.
                phrase = "".join(self._settings.stop_phrases[:1]).capitalize()
                said = f"{text} {phrase}.".strip() if stops else text
                lang = language_of(text, self._settings.languages) or self._settings.lang
                post(self._root, USER, said, lang, spoken=True)
                self._show(USER, said)
                self._session.signal("ended" if stops else "heard")
                if stops:
                    self._ending = "stop phrase"
                    self._last_reply_by = self._resources.jobs.now() + (LAST_REPLY_S if text else 0.4)
            case session_events.RecognitionFailed(error):
                notice(str(error))
            case session_events.ReplyOver(reply) if reply.error:
                notice(str(reply.error))
            case session_events.ReplyOver(reply) if reply.ends_on_question:
                self._session.expect_answer()
            case session_events.DeviceNotice(message):
                notice(message)
            case turn_events.TimedOut():
                self._session.raise_if_microphone_is_silent(self._settings.idle_timeout_s)
                self._ending = self._ending or "silence"
            case session_events.Stopped():
                self._ending, self._last_reply_by = "talk stop", 0.0
                self._unsaid.clear()
                self._session.cut_reply()

    def _say(self, message: Message, synthesizer: Callable[[], Synthesizer], recorder: Recorder) -> None:
        self._show(message.agent, message.text)
        name = fitting_name(message.agent)
        self._last_reply_by = 0.0
        session = session_folder(self._settings).name
        recorder.speaking = replace(self._settings, agent=name, session=session)
        self._session.say(self._resources.speech(message.text, synthesizer), name)

    def _posted(self, reader: Reader, cancel: Cancel) -> Iterator[tuple[Message, Callable[[], Synthesizer]]]:
        """Runs on a thread of its own, where a voice can be fetched without holding up the room."""
        voices: dict[str, Callable[[], Synthesizer]] = {}
        presence = RelayPresence(self._root)
        with using_bus(self._root):
            while not cancel.requested:
                presence.show()
                for unread in reader.glance():
                    message = unread.message
                    if len(message.text) > MOST_CHARACTERS:
                        notice(f"{unread.name} on the bus is over {MOST_CHARACTERS:,} characters, and is not spoken.")
                    elif not message.spoken:
                        name = voice_of(message.agent, self._settings) or message.voice
                        yield message, voices.get(name) or voices.setdefault(name, self._voice(name, message))
                    reader.mark(unread)

    def _voice(self, name: str, message: Message) -> Callable[[], Synthesizer]:
        assert self._resources.synthesizer
        # Whoever posts may be in a sandbox, and may name a voice but not a file.
        if name and (name != message.voice or re.fullmatch(r"[\w-]{1,60}", name)):
            try:
                load = synthesizer_loader(replace(self._settings, voice=name), self._resources.cache)
                load()
                return load
            except TalkError as error:
                notice(f"{error.cause}; {fitting_name(message.agent)} gets the usual voice.")
        return self._resources.synthesizer
