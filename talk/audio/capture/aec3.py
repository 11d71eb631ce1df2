"""WebRTC's echo canceller, AEC3, a frame at a time."""

import pywebrtc_audio

from talk.audio.samples import FRAME, RATE, Fifo, Samples, silence

STEP_SAMPLES = RATE // 100


class Aec3:
    """Feeds AEC3 in its steps of 10 ms. Those do not divide a frame, so the output runs one step late."""

    def __init__(self) -> None:
        self._canceller = pywebrtc_audio.EchoCanceller(RATE)
        self._mic = Fifo()
        self._played = Fifo()
        self._out = Fifo()
        self._out.put(silence(STEP_SAMPLES))

    def process(self, mic: Samples, played: Samples) -> Samples:
        """Returns a frame of the microphone's sound with the echo suppressed."""
        self._mic.put(mic)
        self._played.put(played)
        count = len(self._mic) // STEP_SAMPLES * STEP_SAMPLES
        self._out.put(self._canceller.process(self._mic.take(count), self._played.take(count)))
        return self._out.take(FRAME)
