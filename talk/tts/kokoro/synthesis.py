"""Kokoro, streamed: a clause is planned at once, and then voiced in chunks that grow."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from piper_tts import PhonemeType, PiperConfig, PiperVoice

from talk.audio.samples import silence
from talk.cancel import Cancel
from talk.text.languages import language_code
from talk.text.readable import for_espeak
from talk.tts.kokoro.calibration import Calibration
from talk.tts.kokoro.network import FRAME_SAMPLES, RATE, Network, Plan, Statistics, read_styles
from talk.tts.shaping import crossfaded, shaped
from talk.tts.synthesizer import NEVER_DUE, PLAIN, Delivery, Speech, Synthesizer

FASTEST_PLAN = 1.4  # the speed beyond which the model swallows sounds; the rest is taken out of its audio
# A frame lasts 12.5 ms.
FIRST_CHUNK_FRAMES = 20
LARGEST_CHUNK_FRAMES = 96
CHUNK_GROWTH = 1.25  # a chunk is made while the last one plays, and two cores have a real-time factor above 0.5
CONTEXT_FRAMES = 4  # on each side of a chunk
ONSET_FRAMES = 12  # the most by which a clause's sound begins before its first phoneme is due


class Kokoro(Synthesizer):
    """Speaks with one of Kokoro's voices, from eSpeak's phonemes for the `accent`."""

    rate = RATE

    def __init__(self, voice_folder: Path, model_folder: Path, accent: str, speed: float, threads: int) -> None:
        self._network = Network(model_folder, threads)
        self._styles = read_styles(voice_folder / "style.bin")
        self._calibration = Calibration(voice_folder / "statistics.npz")
        # eSpeak is reached through Piper, whose lock guards the one instance that they share.
        self._espeak = PiperVoice(self._network.planner, PiperConfig(0, 1, RATE, accent, {}, PhonemeType.ESPEAK))
        self.language = language_code(accent)
        self.speed = speed
        self._plan_speed = min(speed, FASTEST_PLAN)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._generate(text, how), self.rate, speedup=self.speed / self._plan_speed)

    def _generate(self, text: str, how: Delivery) -> Iterator[Speech]:
        """Yields the text's speech. It is planned in several parts only if it is longer than any style allows."""
        ids = self._network.ids(self._phonemes(text))
        most_phonemes = len(self._styles) - 1
        for start in range(0, len(ids), most_phonemes):
            part = ids[start : start + most_phonemes]
            style = self._styles[len(part)]
            plan = self._network.plan(part, style, self._plan_speed, how.cancel)
            if how.due_s == NEVER_DUE:  # nobody waits for it, so nothing need be estimated
                samples, _ = self._network.vocode_whole(plan, style, how.cancel)
                yield Speech(samples)
            else:
                yield from self._in_chunks(plan, self._calibration.statistics(len(part)), how.cancel)

    def _in_chunks(self, plan: Plan, statistics: Statistics, cancel: Cancel) -> Iterator[Speech]:
        """Yields the plan's speech, without most of the pause at its start. Each chunk fades in over the last."""
        # Slower speech plans a longer pause, but the model fills what is added with the first sound.
        silent_frames = round(plan.pause_frames * min(self._plan_speed, 1)) - ONSET_FRAMES
        start = max(silent_frames, 0)
        chunk_frames = FIRST_CHUNK_FRAMES
        overlap = silence()  # the audio of the frame after the last chunk, which was made as its context
        while start < plan.frame_count:
            end = start + chunk_frames
            context_start = max(start - CONTEXT_FRAMES, 0)
            with_context = self._network.vocode_part(plan, context_start, end + CONTEXT_FRAMES, statistics, cancel)
            audio = crossfaded(overlap, with_context[(start - context_start) * FRAME_SAMPLES :])
            chunk_samples = chunk_frames * FRAME_SAMPLES
            overlap = audio[chunk_samples : chunk_samples + FRAME_SAMPLES]
            yield Speech(audio[:chunk_samples])
            start = end
            chunk_frames = min(round(CHUNK_GROWTH * chunk_frames), LARGEST_CHUNK_FRAMES)

    def _phonemes(self, text: str) -> str:
        sentences = self._espeak.phonemize(for_espeak(text, self.language))
        phonemes = " ".join("".join(sentence) for sentence in sentences).strip()
        return phonemes.replace(unicodedata.normalize("NFD", "ç"), "ç")  # Piper splits it, and Kokoro does not
