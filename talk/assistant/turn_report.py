"""The figures of each turn of the loop."""

from collections.abc import Callable
from dataclasses import dataclass, field

from talk.tts.reply import Reply
from talk.turn.events import EndTurn

CLOSED_BY_TIMER = "timer"  # the `closed_by` of an announcement, which answers no turn


@dataclass
class TurnReport:
    """What was said in one turn and how it went. The fields are the keys of `talk loop --json`."""

    text: str = ""
    reply: str = ""
    unspoken: str = ""  # the rest of an interrupted reply, as far as it had been written
    tools: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    closed_by: str = ""
    speculation: str = "none"
    started: int = 0  # speculative answers
    abandoned: int = 0
    first_audio: dict[str, float] = field(default_factory=dict)  # seconds by stage
    holds: int = 0
    false_holds: int = 0
    held_s: float = 0.0
    interrupts: int = 0
    gaps: int = 0

    def time_stages(self, reply: Reply, quiet_s: float, closed_at: float, device_s: float) -> None:
        """Splits the wait for the first audio into stages. One that speculation finished in time costs nothing."""
        if reply.text_at is None or reply.sound_at is None or reply.audible_at is None:
            return
        text_at = max(reply.text_at, closed_at)
        sound_at = max(reply.sound_at, closed_at)
        stages = {
            "endpoint": quiet_s,
            "chat": text_at - closed_at,
            "tts": sound_at - text_at,
            "cushion": reply.audible_at - sound_at + device_s,
        }
        self.first_audio = {stage: round(seconds, 3) for stage, seconds in stages.items()}

    def __str__(self) -> str:
        return (
            f"[turn] closed-by {self.closed_by}, "
            f"speculation {self.speculation} (started {self.started}, abandoned {self.abandoned}), "
            f"first-audio {self._describe_first_audio()}, "
            f"holds {self.holds} ({self.false_holds} false, {self.held_s:.1f} s), "
            f"interrupts {self.interrupts}, gaps {self.gaps}"
        )

    def _describe_first_audio(self) -> str:
        if not self.first_audio:
            return "none"
        total_s = sum(self.first_audio.values())
        stages = " + ".join(f"{stage} {seconds:.2f}" for stage, seconds in self.first_audio.items())
        return f"{total_s:.2f} s ({stages})"


class TurnReporter:
    """Fills in the report of the turn that is being answered, while the next turn may already be speculated on."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.current = TurnReport()
        self._next = TurnReport()
        self._now = now
        self._closing_quiet_s = 0.0  # the silence that ended the current turn
        self._closed_at = 0.0
        self._held_at: float | None = None

    def note_speculation(self) -> None:
        self._next.started += 1

    def note_abandoned_speculation(self) -> None:
        self._next.abandoned += 1

    def begin_turn(self, turn: EndTurn, adopts_speculation: bool) -> None:
        report = self._next
        self._next = TurnReport()
        report.text = turn.text
        report.closed_by = turn.closed_by
        if adopts_speculation:
            report.speculation = "adopted"
        elif report.started:
            report.speculation = "abandoned"
        self._begin(report, turn.quiet_s)

    def begin_announcement(self) -> None:
        self._begin(TurnReport(closed_by=CLOSED_BY_TIMER), quiet_s=0.0)

    def note_hold(self) -> None:
        self.current.holds += 1
        self._held_at = self._now()

    def note_resume(self) -> None:
        self.current.false_holds += 1
        self._end_hold()

    def finish(self, reply: Reply, sources: list[str], underruns: int, device_s: float) -> TurnReport:
        """Completes the current report, now that its reply is over. `device_s` is the speaker's latency."""
        self._end_hold()
        report = self.current
        reply_words = reply.said if reply.interrupted else reply.text.split()
        report.reply = " ".join(reply_words)
        report.unspoken = reply.unsaid
        report.interrupts = int(reply.interrupted)
        report.sources = sources
        report.gaps = reply.track.gaps + underruns
        report.time_stages(reply, self._closing_quiet_s, self._closed_at, device_s)
        return report

    def _begin(self, report: TurnReport, quiet_s: float) -> None:
        self.current = report
        self._closing_quiet_s = quiet_s
        self._closed_at = self._now()

    def _end_hold(self) -> None:
        if self._held_at is not None:
            self.current.held_s += self._now() - self._held_at
            self._held_at = None
