"""`loop --bus`: the room's ears and voice for agents that have neither. It posts the user and speaks the agents."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from talk.audio.archive import session_folder
from talk.bus.message import USER, Message, using_bus
from talk.bus.reader import Reader
from talk.bus.writer import post
from talk.calls.caller import voice_of
from talk.calls.request import MOST_CHARACTERS
from talk.engines import choose
from talk.engines.protocols import Cancel, Synthesizer
from talk.errors import TalkError
from talk.log import notice
from talk.private import fitting_name
from talk.session import happenings as h
from talk.session.conductor import Conductor, Watcher
from talk.session.recorder import Recorder
from talk.session.stage import Stage
from talk.settings import user_path
from talk.text.which_language import language_of
from talk.turn import events as e
from talk.turn.timing import Timing

LAST_REPLY_S = 30  # waited for after parting words


class Relay:
    def __init__(self, stage: Stage, show: Callable[[str, str], None], watchers: Sequence[Watcher] = ()) -> None:
        """`show` gets each author and text."""
        self._stage, self._settings, self._show = stage, stage.settings, show
        self._root = user_path(stage.settings.bus_dir)
        self._conductor = Conductor(stage, Timing.for_listen(stage.settings), watchers, sweep=True)
        self._unsaid: deque[tuple[Message, Callable[[], Synthesizer]]] = deque()
        self._ending: str | None = None
        self._last_reply_by = 0.0

    def run(self) -> str:
        """Returns why it ended."""
        conductor, jobs = self._conductor, self._stage.jobs
        with using_bus(self._root):
            reader = Reader(self._root, USER, poll_s=self._settings.bus_poll_s)
            reader.skip_to()
        with Recorder(self._settings) as recorder, conductor:
            conductor.load_engines()
            jobs.start(None, lambda cancel: self._posted(reader, cancel), self._unsaid.append)
            for happening in conductor:
                recorder(happening)
                self._handle(happening)
                if self._unsaid and conductor.policy.idle and not conductor.busy:
                    self._say(*self._unsaid.popleft(), recorder)
                conductor.want_mic(not self._ending)
                if self._ending and not (conductor.busy or self._unsaid) and jobs.now() >= self._last_reply_by:
                    break
            conductor.drain()
        assert self._ending
        return self._ending

    def _handle(self, happening: h.Happening) -> None:
        match happening:
            case h.Ready():
                notice(f"ready: what you say goes to {self._root}, and what agents post there is spoken.")
                self._conductor.cue()
            case h.Waiting(holder):
                notice(f"waiting for {holder}, who has the floor.")
            case e.EndTurn(text, ends_session=stops):
                # The readers know the stop phrase, and end their own sessions on it.
                phrase = self._settings.stop_phrases.partition("|")[0].capitalize()
                said = f"{text} {phrase}.".strip() if stops else text
                lang = language_of(text, self._settings.languages) or self._settings.lang
                post(self._root, USER, said, lang, spoken=True)
                self._show(USER, said)
                self._conductor.signal("ended" if stops else "heard")
                if stops:
                    self._ending = "stop phrase"
                    self._last_reply_by = self._stage.jobs.now() + (LAST_REPLY_S if text else 0.4)
            case e.Discard(e.FAILURE):
                notice(str(self._conductor.transcriber.unheard))
            case h.ReplyOver(reply) if reply.error:
                notice(str(reply.error))
            case h.DeviceNews(message):
                notice(message)
            case e.TimedOut():
                if silent := self._conductor.supervisor.silent_mic(self._settings.idle_timeout_s):
                    raise silent
                self._ending = self._ending or "silence"
            case h.Stopped():
                self._ending, self._last_reply_by = "talk stop", 0.0
                self._unsaid.clear()
                self._conductor.cut_reply()

    def _say(self, message: Message, synthesizer: Callable[[], Synthesizer], recorder: Recorder) -> None:
        self._show(message.agent, message.text)
        name = fitting_name(message.agent)
        self._conductor.speaker_name, self._last_reply_by = name, 0.0
        session = session_folder(self._settings).name
        recorder.speaking = replace(self._settings, agent=name, session=session)
        self._conductor.say(self._stage.speech(message.text, synthesizer))

    def _posted(self, reader: Reader, cancel: Cancel) -> Iterator[tuple[Message, Callable[[], Synthesizer]]]:
        """Runs on a thread of its own, where a voice can be fetched without holding up the room."""
        voices: dict[str, Callable[[], Synthesizer]] = {}
        with using_bus(self._root):
            while not cancel.requested:
                for unread in reader.glance():
                    message = unread.message
                    if len(message.text) > MOST_CHARACTERS:
                        notice(f"{unread.name} on the bus is over {MOST_CHARACTERS:,} characters, and is not spoken.")
                    elif not message.spoken:
                        name = voice_of(message.agent, self._settings) or message.voice
                        yield message, voices.get(name) or voices.setdefault(name, self._voice(name, message))
                    reader.mark(unread)

    def _voice(self, name: str, message: Message) -> Callable[[], Synthesizer]:
        assert self._stage.synthesizer
        # Whoever posts may be in a sandbox, and may name a voice but not a file.
        if name and (name != message.voice or re.fullmatch(r"[\w-]{1,60}", name)):
            try:
                load = choose.synthesizer(replace(self._settings, voice=name))
                load()
                return load
            except TalkError as error:
                notice(f"{error.cause}; {fitting_name(message.agent)} gets the usual voice.")
        return self._stage.synthesizer
