"""Piper, streamed: the whole clause is planned at once, then voiced in chunks that grow."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice

from talk.audio.samples import Samples
from talk.engines.models import VOICES
from talk.engines.protocols import PLAIN, Delivery, Speech
from talk.engines.runtime import open_graph
from talk.engines.shaping import ONSET_LEVEL, ONSET_MARGIN_S
from talk.engines.tempo import hastened
from talk.engines.voices import Listed, by_tone
from talk.text.english import as_read
from talk.text.languages import language_code

OVERLAP = 12  # frames of context on each side, which make a chunk equal to that part of the whole
FLOW_REACH = 32  # the same for the flow
FIRST_CHUNK, LARGEST_CHUNK = 24, 160  # frames, of 11.6 ms each
ROUNDING_SHARE = 0.2  # of speech's length comes of rounding each phoneme up to whole frames, and does not scale
FASTEST_PLAN = 1.4  # beyond it a voice swallows sounds, so the rest of the speed is taken out of its audio
ENGLISH = (
    "en_US-ljspeech-medium female, en_US-kristin-medium female, en_US-john-medium male, en_US-bryce-medium male, "
    "en_US-norman-medium male, en_GB-cori-high female and British"
)


class Piper:
    def __init__(self, folder: Path, speed: float, threads: int, seed: int | None = None) -> None:
        if seed is not None:
            onnxruntime.set_seed(seed)
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        self._planner = open_graph(folder / "planner.onnx", threads)
        self._flow = open_graph(folder / "flow.onnx", threads)
        self._vocoder = open_graph(folder / "vocoder.onnx", threads)
        self._voice = PiperVoice(self._planner, config)  # for its phonemes alone
        self._hop = config.hop_length
        self.speed, self._haste = speed, max(speed / FASTEST_PLAN, 1)
        length = config.length_scale * (self._haste / speed - ROUNDING_SHARE) / (1 - ROUNDING_SHARE)
        self._feed = {"scales": np.array([config.noise_scale, length, config.noise_w_scale], "f")}
        if config.num_speakers > 1:
            self._feed["sid"] = np.zeros(1, np.int64)
        self.rate: int = config.sample_rate
        self.language = language_code(config.espeak_voice)

    @staticmethod
    def voices(engine: str) -> list[Listed]:
        usual = [Listed(name, "", language) for language, name in VOICES.items() if language != "en"]
        return by_tone(ENGLISH, "en") + usual

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        phonemes = self._phonemes(text)
        if not phonemes:
            return
        ids = np.array([self._voice.phonemes_to_ids(phonemes)], np.int64)
        feed = self._feed | {"input": ids, "input_lengths": np.array([ids.shape[1]], np.int64)}
        durations, prior, mask, *speaker = self._planner.run(None, feed)
        # The ids are a start mark and the phonemes, each followed by a pad.
        phoneme_starts = np.cumsum(durations)[1::2] * self._hop / self._haste
        starts = [float(phoneme_starts[n]) for n in self._first_phonemes(text.split(), phonemes)]
        at, begun = 0, False
        chunks = self._voiced(prior, mask, speaker)
        for samples in hastened(chunks, self._haste, self.rate) if self._haste > 1 else chunks:
            end = at + len(samples)
            if not begun:
                loud = np.flatnonzero(np.abs(samples) > ONSET_LEVEL)
                begun = len(loud) > 0
                samples = samples[max(loud[0] - round(ONSET_MARGIN_S * self.rate), 0) :] if begun else samples[:0]
            if begun:
                here = [max(start - end + len(samples), 0) / self.rate for start in starts if start < end]
                starts = starts[len(here) :]
                yield Speech(samples, tuple(here))
            at = end

    def _voiced(self, prior: Samples, mask: Samples, speaker: list[Samples]) -> Iterator[Samples]:
        at, size, length, latent = 0, round(FIRST_CHUNK * self._haste), prior.shape[2], prior[:, :, :0]
        while at < length:
            if latent.shape[2] < min(at + size + OVERLAP, length):
                start, end = max(latent.shape[2] - FLOW_REACH, 0), at + size + OVERLAP + FLOW_REACH
                flowed = _run(self._flow, prior[:, :, start:end], mask[:, :, start:end], *speaker)
                exact = flowed[:, :, latent.shape[2] - start : None if end >= length else -FLOW_REACH]
                latent = np.concatenate([latent, exact], axis=2)
            before = min(at, OVERLAP)
            audio = _run(self._vocoder, latent[:, :, at - before : at + size + OVERLAP], *speaker)
            yield audio.reshape(-1)[before * self._hop : (before + size) * self._hop]
            at, size = at + size, min(2 * size, LARGEST_CHUNK)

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


def _run(graph: Any, *inputs: Samples) -> Samples:
    result: Samples = graph.run(
        None, {each.name: given for each, given in zip(graph.get_inputs(), inputs, strict=True)}
    )[0]
    return result
