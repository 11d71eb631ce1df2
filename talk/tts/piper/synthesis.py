"""Piper, streamed: a clause is planned at once, then voiced in chunks. As more of it is written, it is planned anew."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from piper_tts import PiperConfig, PiperVoice

from talk.audio.samples import Samples
from talk.models.onnx_runtime import open_graph
from talk.text.languages import language_code
from talk.tts.piper import WHOLE
from talk.tts.piper.phonemes import end_of_prefix, first_phonemes, phonemes_of
from talk.tts.piper.vocoder import ClauseVocoder, Stages
from talk.tts.registry import PIPER_FASTEST_PLAN
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer

FIRST_CHUNK_FRAMES = 22  # of 11.6 ms each
ROUNDING_SHARE = 0.2  # of speech's length comes of rounding each phoneme up to whole frames, and does not scale


class _Plan(NamedTuple):
    """What the planner makes of a clause's phonemes."""

    start_frames: list[int]  # of each phoneme
    prior: Samples  # the frames, for the flow
    speaker: list[Samples]  # its embedding, or nothing if the voice has only one speaker


class _OpenClause(NamedTuple):
    """A clause that has been voiced as far as a clause break."""

    words: list[str]
    phonemes: list[str]
    vocoder: ClauseVocoder


class _PiperBase(Synthesizer):
    """What a Piper voice needs, whether or not it is split. `graph` names the one that takes the phonemes."""

    def __init__(self, folder: Path, graph: str, speed: float, threads: int, seed: int | None) -> None:
        if seed is not None:
            onnxruntime.set_seed(seed)
        config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        self._folder = folder
        self._threads = threads
        self._is_seeded = seed is not None
        self._graph = self._open_graph(graph)
        self._voice = PiperVoice(self._graph, config)  # for its phonemes alone
        self.rate = config.sample_rate
        self.language = language_code(config.espeak_voice)
        self.speed = speed
        self._speedup = max(speed / PIPER_FASTEST_PLAN, 1)  # of the audio, for what the planner cannot do
        self._feed = _fixed_inputs(config, relative_length=self._speedup / speed)

    def _open_graph(self, name: str) -> Any:
        # A seed repeats a run only in a graph that is loaded anew.
        return open_graph(self._folder / name, self._threads, shared=not self._is_seeded)

    def _run(self, phonemes: list[str]) -> Any:
        ids = np.array([self._voice.phonemes_to_ids(phonemes)], np.int64)
        return self._graph.run(None, self._feed | {"input": ids, "input_lengths": np.array([ids.shape[1]], np.int64)})


class WholePiper(_PiperBase):
    """Speaks with a voice whose graph cannot be split, and so a whole clause at a time."""

    def __init__(self, folder: Path, speed: float, threads: int, seed: int | None = None) -> None:
        super().__init__(folder, WHOLE, speed, threads, seed)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        if how.joined_before:
            text = f"{how.joined_before.carried.get(self, '')} {text}"
        if how.joined_after:  # it waits for the rest of the clause
            how.joined_after.carried[self] = text
        elif phonemes := phonemes_of(text, self._voice):
            samples = self._run(phonemes)[0].ravel()
            yield from shaped([Speech(samples)], self.rate, self._speedup)


class Piper(_PiperBase):
    """Speaks with a Piper voice whose graph has been split into a planner, a flow and a vocoder."""

    def __init__(self, folder: Path, speed: float, threads: int, seed: int | None = None) -> None:
        super().__init__(folder, "planner.onnx", speed, threads, seed)
        self._stages = Stages(self._open_graph("flow.onnx"), self._open_graph("vocoder.onnx"))
        self._frame_samples = self._voice.config.hop_length

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        """Yields the speech for the text. Next to a clause break, the words beyond it are planned too, as context."""
        earlier: _OpenClause | None = how.joined_before.carried.get(self) if how.joined_before else None
        said_words = earlier.words if earlier else []
        clause_words = said_words + text.split()
        planned_words = [*clause_words, how.joined_after.next_word] if how.joined_after else clause_words
        phonemes = phonemes_of(" ".join(planned_words), self._voice)
        if not phonemes:
            return
        plan = self._plan(phonemes)
        word_phonemes = first_phonemes(planned_words, phonemes, self._voice)[len(said_words) :]

        if earlier:
            vocoder = earlier.vocoder
            word_phonemes[0] = end_of_prefix(earlier.phonemes, phonemes)
            first_new_frame = plan.start_frames[word_phonemes[0]]
        else:
            first_chunk_frames = round(FIRST_CHUNK_FRAMES * self._speedup)
            vocoder = ClauseVocoder(self._stages, plan.speaker, self._frame_samples, first_chunk_frames)
            word_phonemes[0] = 0
            first_new_frame = 0
        # The new frames go after those that the vocoder has from earlier plans.
        word_frames = [
            vocoder.planned_frames + max(plan.start_frames[phoneme] - first_new_frame, 0) for phoneme in word_phonemes
        ]
        vocoder.extend(plan.prior[:, :, first_new_frame:])

        if how.joined_after:
            break_frame = word_frames.pop()  # where the next word starts
            chunks = vocoder.to_break(break_frame)
            how.joined_after.carried[self] = _OpenClause(clause_words, phonemes[: word_phonemes[-1]], vocoder)
        else:
            chunks = vocoder.to_end()
        word_starts = tuple((frame - vocoder.voiced_frames) * self._frame_samples / self.rate for frame in word_frames)
        yield from shaped(_as_speech(chunks, word_starts), self.rate, self._speedup, begun=earlier is not None)

    def _plan(self, phonemes: list[str]) -> _Plan:
        durations, prior, *speaker = self._run(phonemes)
        # The ids are a start mark and the phonemes, each followed by a pad. So a phoneme starts where a pad ends.
        start_frames = np.cumsum(durations, dtype=int)[1::2].tolist()
        return _Plan(start_frames, prior, speaker)


def _fixed_inputs(config: PiperConfig, relative_length: float) -> dict[str, Any]:
    """Returns the planner's inputs other than the text, for speech that lasts so many times as long as usual."""
    length_scale = config.length_scale * (relative_length - ROUNDING_SHARE) / (1 - ROUNDING_SHARE)
    inputs = {"scales": np.array([config.noise_scale, length_scale, config.noise_w_scale], np.float32)}
    if config.num_speakers > 1:
        return inputs | {"sid": np.array([config.default_speaker_id], np.int64)}
    return inputs


def _as_speech(chunks: Iterable[Samples], word_starts: tuple[float, ...]) -> Iterator[Speech]:
    """Yields the chunks as speech, and gives all the words' starts with the first."""
    for chunk in chunks:
        yield Speech(chunk, word_starts)
        word_starts = ()
