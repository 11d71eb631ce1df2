"""Makes a chunk of text into sound to play or store: at the rate wanted, with faded edges and the pause before it."""

from collections.abc import Iterator

import numpy as np

from talk.audio.samples import Resampler, Samples, faded, silence
from talk.text.sentences import ends_sentence
from talk.tts.plan import PlannedChunk
from talk.tts.synthesizer import Speech, Synthesizer

SENTENCE_PAUSE_S = 0.12
# The pause between lines must be the longest, or a "failed" that begins one would seem to end the line before.
LINE_PAUSE_S = 0.4


class _ClauseEdges:
    """Resamples the audio of one clause as it comes, and fades its start and its end."""

    def __init__(self, rate: int, new_rate: int, fade_samples: int) -> None:
        self._resample = Resampler(rate, new_rate)
        self._fade_samples = fade_samples
        self._rise_samples = fade_samples  # zero once the start has been given out
        self._held = silence()

    def feed(self, samples: Samples) -> Samples:
        """Returns the audio that is ready. Any samples may prove to be the last, so their end is held for the fade."""
        audio = np.concatenate([self._held, self._resample(samples)])
        ready_samples = max(len(audio) - self._fade_samples, 0)
        ready = faded(audio[:ready_samples], self._rise_samples)
        self._held = audio[ready_samples:]
        if ready_samples:
            self._rise_samples = 0
        return ready

    def finish(self) -> Samples:
        """Returns the rest of the audio, faded out."""
        audio = np.concatenate([self._held, self._resample(silence(), last=True)])
        return faded(audio, self._rise_samples, self._fade_samples)


def render(synthesizer: Synthesizer, chunk: PlannedChunk, rate: int, fade_ms: float) -> Iterator[Speech]:
    """Yields the chunk's speech at that rate. There is no fade at a clause break, as the sound runs on across it."""
    if chunk.begins_line or ends_sentence(chunk.previous_text):
        pause_s = LINE_PAUSE_S if chunk.begins_line else SENTENCE_PAUSE_S
        yield Speech(silence(round(pause_s / synthesizer.speed * rate)))
    how = chunk.how
    edges: _ClauseEdges | None = how.joined_before.carried.get(_ClauseEdges) if how.joined_before else None
    if edges is None:
        edges = _ClauseEdges(synthesizer.rate, rate, fade_samples=round(fade_ms / 1000 * rate))
    for speech in chunk.speeches(synthesizer):
        yield Speech(edges.feed(speech.samples), speech.word_starts)
    if how.joined_after:
        how.joined_after.carried[_ClauseEdges] = edges
    else:
        yield Speech(edges.finish())
