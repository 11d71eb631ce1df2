"""Runs `loop --sim`: the real loop and the real models, in the simulated room."""

import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from talk.assistant.assistant import user_facts
from talk.assistant.chat.factory import chat_loader
from talk.assistant.loop import Loop
from talk.assistant.turn_report import CLOSED_BY_TIMER
from talk.assistant.ui.protocol import Screen
from talk.audio.files import audio_writer, read_audio
from talk.diagnostics.sim.room import Room
from talk.diagnostics.sim.user import QUESTION, User
from talk.errors import TalkError
from talk.session.audio_session import Observer
from talk.session.events import Loaded, SessionEvent
from talk.session.resources import SessionResources
from talk.settings import Settings
from talk.text.languages import language_code
from talk.tts.sample import spoken


@dataclass(frozen=True)
class Simulation:
    """One simulated conversation. Its fields are the `--sim` options."""

    question: Path | None = None
    barge: Path | None = None
    barge_after_ms: int = 1200
    again: Sequence[Path] = ()
    echo_ms: int = 120
    echo_step: bool = False
    tape: Path | None = None

    def run(self, settings: Settings, new_facts: Sequence[str], screen: Screen, observers: Sequence[Observer]) -> int:
        """Holds the conversation, and returns the exit status.

        The assistant knows the user's facts, but what it remembers or forgets here changes only a copy.
        """
        with TemporaryDirectory(prefix="talk-sim-") as folder:
            copied = replace(settings, facts_file=str(Path(folder, "facts.txt")))
            known = user_facts(settings)
            if known.all():
                known.path.copy(copied.facts_file)
            user_facts(copied).remember(*new_facts)
            return self._converse(copied, screen, observers)

    def _converse(self, settings: Settings, screen: Screen, observers: Sequence[Observer]) -> int:
        if not self.question and language_code(settings.lang) != "en":
            raise TalkError(
                "the simulated user's own question is in English", "Give --sim a recording in your language."
            )
        room = Room(echo_ms=self.echo_ms)
        question = read_audio(self.question, room.mic_rate) if self.question else None
        barge = read_audio(self.barge, room.mic_rate) if self.barge else None
        again = [read_audio(path, room.mic_rate) for path in self.again]
        resources = SessionResources.with_engines(replace(settings, push_to_talk=False), room)
        chat = chat_loader(settings, resources.cache)
        if question is None:
            assert resources.synthesizer
            question = spoken(resources.synthesizer(), QUESTION, room.mic_rate)
        user = User(question, barge, self.barge_after_ms / 1000, again, self.echo_step)
        loaded = threading.Event()

        def note_loaded(event: SessionEvent) -> None:
            if isinstance(event, Loaded):
                loaded.set()

        def is_idle() -> bool:
            return loop.session.is_idle and not loop.session.is_typing

        loop = Loop(resources, chat, screen, [*observers, note_loaded])
        room.script = user.script(room, loaded.is_set, is_idle)
        with ExitStack() as stack:
            if self.tape:
                room.tape = stack.enter_context(audio_writer(self.tape, room.mic_rate))
            loop.run(keyboard=False, done=lambda: room.finished and loop.is_at_rest)
        print(_summary(loop, room, user), file=sys.stderr)
        return int(loop.failed)


def _summary(loop: Loop, room: Room, user: User) -> str:
    """Returns the `[sim]` line, which totals the turns' reports."""
    turns = sum(report.closed_by != CLOSED_BY_TIMER for report in loop.reports)
    holds = sum(report.holds for report in loop.reports)
    interrupts = sum(report.interrupts for report in loop.reports)
    gaps = sum(report.gaps for report in loop.reports)
    injected = "none" if user.injected_at is None else f"at {user.injected_at:.1f} s"
    return (
        f"[sim] duration {room.now:.1f} s, injection {injected}, turns {turns}, "
        f"holds {holds}, interrupts {interrupts}, underruns {gaps}"
    )
