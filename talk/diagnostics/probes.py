"""Prints the evidence behind each hold of a reply (`--aec-debug`), and behind each end of a turn (`--eou-probe`)."""

import sys
from collections import deque

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import rms
from talk.notices import printable
from talk.session.events import SessionEvent
from talk.turn import events as e

DELAY_CHANGE_MS = 4  # a smaller change in the echo's delay is not reported
MOST_EVIDENCE_LINES = 30
QUOTED_CHARACTERS = 60


def _print_line(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


class AecProbe:
    """Observes a session, and prints the echo's delay, the levels behind each hold, and what came of the hold."""

    def __init__(self, floor: float) -> None:
        self._floor = floor
        self._recent_frames: deque[AudioFrame] = deque(maxlen=2)
        self._delay_ms: int | None = None
        self._is_holding = False

    def __call__(self, event: SessionEvent) -> None:
        match event:
            case AudioFrame(delay_s=delay_s):
                self._recent_frames.append(event)
                if delay_s is not None:
                    self._report_changed_delay(1000 * delay_s)
            case e.Hold():
                self._is_holding = True
                self._report_hold()
            case e.Discard(reason) if self._is_holding:
                self._is_holding = False
                self._report(f"resume: it was {reason}")
            case e.Interrupt(rejoins):
                self._is_holding = False
                self._report("yield: the turn goes on" if rejoins else "interrupt")

    def _report_changed_delay(self, delay_ms: float) -> None:
        if self._delay_ms is None or abs(delay_ms - self._delay_ms) > DELAY_CHANGE_MS:
            self._delay_ms = round(delay_ms)
            self._report(f"echo delay {self._delay_ms} ms")

    def _report_hold(self) -> None:
        frame = self._recent_frames[-1]
        level = max(rms(each.audio) for each in self._recent_frames)
        self._report(
            f"hold (res={level:.4f} echo-left={frame.residual_echo_rms:.4f} floor={self._floor:.4f} "
            f"voice={frame.probability:.2f}); if nobody spoke, set --barge-floor above res"
        )

    def _report(self, text: str) -> None:
        now = self._recent_frames[-1].at if self._recent_frames else 0
        _print_line(f"[aec-dbg] t={now:.2f}s {text}")


class EouProbe:
    """Observes a session, gathers the evidence for the end of each utterance, and prints it when the turn ends."""

    def __init__(self) -> None:
        self._now = 0.0
        self._last_voiced_at = 0.0
        self._evidence: deque[str] = deque(maxlen=MOST_EVIDENCE_LINES)

    def __call__(self, event: SessionEvent) -> None:
        match event:
            case AudioFrame(at, voiced=voiced):
                self._now = at
                if voiced:
                    self._last_voiced_at = at
            case e.Begin():
                self._evidence.clear()
            case e.Judged(text, verdict, window_s):
                request = verdict.request
                needs = f" missing={request.detail}" if request.lacks_detail else ""
                ending = text[-QUOTED_CHARACTERS:]
                self._note(f'p={verdict.complete:.2f} intent={request.intent}{needs} wait={window_s:.2f}s "{ending}"')
            case e.TurnProbability(complete):
                self._note(f"tone={complete:.2f}")
            case e.EndTurn(closed_by=reason):
                self._note(f"closed by {reason}")
                for line in self._evidence:
                    _print_line(line)

    def _note(self, text: str) -> None:
        quiet_s = self._now - self._last_voiced_at
        self._evidence.append(f"[eou-probe] t={self._now:.2f}s quiet={quiet_s:.2f}s {text}")
