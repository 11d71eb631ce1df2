"""`--aec-debug` and `--eou-probe`: the evidence behind each hold, and behind each end of a turn."""

import sys
from collections import deque

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import rms
from talk.notices import printable
from talk.session.events import SessionEvent
from talk.turn import events as e


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


class AecProbe:
    def __init__(self, floor: float) -> None:
        self._floor = floor
        self._recent: deque[AudioFrame] = deque(maxlen=2)
        self._delay_ms: int | None = None
        self._held = False

    def __call__(self, event: SessionEvent) -> None:
        match event:
            case AudioFrame(delay_s=delay_s):
                self._recent.append(event)
                if delay_s is not None and (self._delay_ms is None or abs(1000 * delay_s - self._delay_ms) > 4):
                    self._delay_ms = round(1000 * delay_s)
                    self._line(f"echo delay {self._delay_ms} ms")
            case e.Hold():
                self._held, frame = True, self._recent[-1]
                level = max(rms(each.audio) for each in self._recent)
                self._line(
                    f"hold (res={level:.4f} echo-left={frame.missed:.4f} floor={self._floor:.4f} "
                    f"voice={frame.probability:.2f}); if nobody spoke, set --barge-floor above res"
                )
            case e.Discard(reason) if self._held:
                self._held = False
                self._line(f"resume: it was {reason}")
            case e.Interrupt(rejoins):
                self._held = False
                self._line("yield: the turn goes on" if rejoins else "interrupt")

    def _line(self, text: str) -> None:
        _say(f"[aec-dbg] t={self._recent[-1].at if self._recent else 0:.2f}s {text}")


class EouProbe:
    def __init__(self) -> None:
        self._now = self._last_voice = 0.0
        self._evidence: deque[str] = deque(maxlen=30)

    def __call__(self, event: SessionEvent) -> None:
        match event:
            case AudioFrame(at, voiced=voiced):
                self._now, self._last_voice = at, at if voiced else self._last_voice
            case e.Begin():
                self._evidence.clear()
            case e.Judged(text, verdict, window_s):
                needs = f" missing={verdict.detail}" if verdict.detail and not verdict.candidates else ""
                self._note(
                    f'p={verdict.complete:.2f} intent={verdict.intent}{needs} wait={window_s:.2f}s "{text[-60:]}"'
                )
            case e.TurnProbability(complete):
                self._note(f"tone={complete:.2f}")
            case e.EndTurn(closed_by=reason):
                self._note(f"closed by {reason}")
                for line in self._evidence:
                    _say(line)

    def _note(self, text: str) -> None:
        self._evidence.append(f"[eou-probe] t={self._now:.2f}s quiet={self._now - self._last_voice:.2f}s {text}")
