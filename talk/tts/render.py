"""One piece of text as sound ready to play or store: at the rate wanted, with faded edges and the pause before it."""

from collections.abc import Iterator

import numpy as np

from talk.audio.samples import Resampler, faded, silence
from talk.text.sentences import ends_sentence
from talk.tts.plan import PlannedChunk
from talk.tts.synthesizer import Speech, Synthesizer

SENTENCE_PAUSE_S = 0.12


def render(synthesizer: Synthesizer, passage: PlannedChunk, rate: int, fade_ms: float) -> Iterator[Speech]:
    if ends_sentence(passage.previous):
        yield Speech(silence(round(SENTENCE_PAUSE_S / synthesizer.speed * rate)))
    before, after, fade = passage.how.joined_before, passage.how.joined_after, round(fade_ms / 1000 * rate)
    resample, rise, kept = (before and before.left.get(render)) or (Resampler(synthesizer.rate, rate), fade, silence())
    for chunk in passage.speeches(synthesizer):
        samples = np.concatenate([kept, resample(chunk.samples)])
        # Any chunk may prove to be the last, so its end is kept back for the fade.
        ready = max(len(samples) - fade, 0)
        yield Speech(faded(samples[:ready], rise), chunk.word_starts)
        rise, kept = 0 if ready else rise, samples[ready:]
    if after:
        after.left[render] = (resample, rise, kept)
    else:
        yield Speech(faded(np.concatenate([kept, resample(silence(), last=True)]), rise, fade))
