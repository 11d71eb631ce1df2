"""Piper, streamed: a clause is planned at once, then voiced in chunks. As more of it is written, it is planned anew."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, chain, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from piper_tts import PiperConfig, PiperVoice

from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph
from talk.text.english import as_read
from talk.text.languages import language_code
from talk.tts.piper.vocoder import Sound, Stages
from talk.tts.registry import PIPER_FASTEST_PLAN
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer

FIRST_CHUNK = 22  # frames, of 11.6 ms each
ROUNDING_SHARE = 0.2  # of speech's length comes of rounding each phoneme up to whole frames, and does not scale


class _Begun(NamedTuple):
    words: list[str]
    phonemes: list[str]
    sound: Sound


class Piper(Synthesizer):
    def __init__(self, folder: Path, speed: float, threads: int, seed: int | None = None) -> None:
        if seed is not None:
            onnxruntime.set_seed(seed)
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        # A seed repeats a run only in a graph that is loaded anew.
        self._planner, flow, vocoder = (
            open_graph(folder / f"{stage}.onnx", threads, shared=seed is None)
            for stage in ("planner", "flow", "vocoder")
        )
        self._stages = Stages(flow, vocoder)
        self._voice = PiperVoice(self._planner, config)  # for its phonemes alone
        self._hop = config.hop_length
        self.speed, self._haste = speed, max(speed / PIPER_FASTEST_PLAN, 1)
        length = config.length_scale * (self._haste / speed - ROUNDING_SHARE) / (1 - ROUNDING_SHARE)
        self._feed = {"scales": np.array([config.noise_scale, length, config.noise_w_scale], "f")}
        if config.num_speakers > 1:
            self._feed["sid"] = np.zeros(1, np.int64)
        self.rate = config.sample_rate
        self.language = language_code(config.espeak_voice)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        begun: _Begun | None = how.joined_before.left.get(self) if how.joined_before else None
        said, words = begun.words if begun else [], text.split()
        coming = [how.joined_after.next_word] if how.joined_after else []
        phonemes = self._phonemes(" ".join([*said, *words, *coming]))
        if not phonemes:
            return
        starts, prior, speaker = self._plan(phonemes)
        firsts = list(self._first_phonemes([*said, *words, *coming], phonemes))[len(said) :]
        sound = begun.sound if begun else Sound(self._stages, speaker, self._hop, round(FIRST_CHUNK * self._haste))
        firsts[0] = _same_place(begun.phonemes, phonemes) if begun else 0
        first_frame = starts[firsts[0]] if begun else 0
        frames = [max(starts[n] - first_frame, 0) + sound.length for n in firsts]
        sound.extend(prior[:, :, first_frame:])
        at = sound.given
        chunks = sound.until(frames.pop()) if coming else sound.to_end()
        if how.joined_after:
            how.joined_after.left[self] = _Begun([*said, *words], phonemes[: firsts[-1]], sound)
        word_starts = tuple((frame - at) * self._hop / self.rate for frame in frames)
        speeches = map(Speech, chunks, chain([word_starts], repeat(())), strict=False)
        yield from shaped(speeches, self.rate, self._haste, begun is not None)

    def _plan(self, phonemes: list[str]) -> tuple[list[int], Samples, list[Samples]]:
        """The frame at which each phoneme starts, the frames, and the speaker if the voice has several."""
        ids = np.array([self._voice.phonemes_to_ids(phonemes)], np.int64)
        feed = self._feed | {"input": ids, "input_lengths": np.array([ids.shape[1]], np.int64)}
        durations, prior, *speaker = self._planner.run(None, feed)
        # The ids are a start mark and the phonemes, each followed by a pad.
        return np.cumsum(durations, dtype=int)[1::2].tolist(), prior, speaker

    def _phonemes(self, text: str) -> list[str]:
        if self._voice.config.espeak_voice.startswith("en"):
            text = as_read(text)
        sentences = self._voice.phonemize(text.replace("[[", "[ ["))  # Piper reads [[...]] as raw phonemes
        known = self._voice.config.phoneme_id_map
        return [each for sentence in sentences if sentence for each in (" ", *sentence) if each in known][1:]

    def _first_phonemes(self, words: list[str], phonemes: list[str]) -> Iterator[int]:
        """Where each word begins. eSpeak joins some words and splits others, so its spaces alone do not tell."""
        ends = list(accumulate(len(self._phonemes(word)) + 1 for word in words))
        after_spaces = [0, *(n + 1 for n, each in enumerate(phonemes[:-1]) if each == " ")]
        for before in [0, *ends[:-1]]:
            estimate = before * len(phonemes) // ends[-1]
            nearest = min(after_spaces, key=lambda place: abs(place - estimate))
            yield nearest if abs(nearest - estimate) <= 2 else estimate


def _same_place(said: list[str], phonemes: list[str]) -> int:
    """Where those phonemes end among these, though eSpeak may say a word otherwise once it knows what follows."""
    near = range(max(len(said) - 3, 0), min(len(said) + 4, len(phonemes)))
    return max(near, key=lambda n: SequenceMatcher(None, said, phonemes[:n], autojunk=False).ratio(), default=0)
