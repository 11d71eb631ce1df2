"""The figures of one turn of the loop."""

from dataclasses import dataclass, field

from talk.tts.reply import Reply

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
