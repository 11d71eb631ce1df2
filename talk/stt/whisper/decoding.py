"""Whisper on a window cut to the utterance, with an earlier transcript as the decoder's draft."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from talk.audio.mel import HOP, log_mel
from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.log import trace
from talk.models.onnx_runtime import open_graph, stoppable
from talk.settings.engines import TermSettings
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.terms.sources import gather
from talk.stt.whisper.language import LanguageTracker

FULL_WINDOW = 3000  # frames, of 10 ms each
TRAILING_FRAMES = 40  # of silence that are computed. The graph supplies the rest
BEAMS, BEAM_WIDTH = 5, 2.5  # one whose log probability falls that far behind is dropped
ENCODED_FRAME_S = 0.02
DRAFT_TOKENS = 24  # checked in one pass; more would be wasted on every mismatch
RIVAL_SCORE = math.log(0.005)
STUCK_TOKENS = 48  # nobody really repeats a phrase for this long
TOKEN_SPACE = "Ġ"

Feed = dict[str, Samples]


class DecodedToken(NamedTuple):
    token: int
    score: float  # its log probability
    frame: int  # of the encoder, that the decoder was attending to
    alternatives: tuple[tuple[int, float], ...] = ()


@dataclass
class _Run:
    options: Any
    prompt: list[int]
    opening: Samples | None = None  # the logits after the first token, which say what language this is


class Decoding(NamedTuple):
    """A transcript, with what it takes to weigh other readings of the same audio."""

    result: Transcript
    scores: list[float]  # for each character of the text, the log probability of the token that starts there, or 0
    odds: Callable[[str, Sequence[str], bool], list[float]]  # `Whisper._odds`, on this audio


class Whisper(Recognizer):
    def __init__(
        self, folder: Path, language: str, threads: int, beam_search: bool = False, languages: Sequence[str] = ()
    ) -> None:
        self._beam_search = beam_search
        self._usual_language = language
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._language_tracker = LanguageTracker(
            config, language, languages, remembers=not beam_search
        )  # a file says nothing of the next
        self._hint_start: int = config.get("prev_sot_token_id", config["no_timestamps_token_id"] - 2)
        self._end: int = config["eos_token_id"]
        self._most_tokens: int = config["max_length"] - len(self._language_tracker.prompt(language))
        self._suppressed = [token for token in config["suppress_tokens"] if token < self._end]
        self._suppressed_first = [token for token in config["begin_suppress_tokens"] if token < self._end]
        self._encoder = open_graph(folder / "encoder.onnx", threads)
        self._decoder = open_graph(folder / "decoder.onnx", threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._bands: int = self._encoder.get_inputs()[0].shape[1]
        self._audio_names = [each.name for each in self._encoder.get_outputs()]
        self._no_past = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past")
        }

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.hear(audio, draft, cancel).result

    def with_terms(self, settings: TermSettings) -> Recognizer:
        terms = gather(settings)
        if not terms:
            return self
        from talk.stt.terms.dictionary import real_words
        from talk.stt.whisper.biasing import BiasedWhisper

        return BiasedWhisper(self, terms, real_words(self._usual_language))

    def hear(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        language = draft.language or self._language_tracker.expected()
        hearing, opening = self._hear_in(language, audio, draft, cancel)
        if rival := self._language_tracker.rival(language, opening, len(audio) / RATE):
            other, _ = self._hear_in(rival, audio, Transcript(), cancel)
            hearing = other if self._language_tracker.prefers(other.result, hearing.result) else hearing
        self._language_tracker.remember(hearing.result)
        return hearing

    def _hear_in(self, language: str, audio: Samples, draft: Transcript, cancel: Cancel) -> tuple[Decoding, Samples]:
        run = _Run(stoppable(cancel), self._language_tracker.prompt(language))
        for window in sorted({min(len(audio) // HOP + TRAILING_FRAMES, FULL_WINDOW), FULL_WINDOW}):
            heard = self._encoder.run(None, {"mel": log_mel(audio, window, self._bands)}, run.options)
            feed = dict(zip(self._audio_names, heard, strict=True)) | self._no_past
            # On a short window any repetition is suspect. On the full one it is believed, unless it never ends.
            repeats = _stuck if window == FULL_WINDOW else partial(repeated_tail, shortest=4, times=2)
            steps: list[DecodedToken] = []
            tokens: list[int] = []
            surplus = 0
            for step in self._search(feed, run) if self._beam_search else self._follow(feed, draft.tokens, run):
                steps.append(step)
                tokens.append(step.token)
                if surplus := repeats(tokens):
                    trace("whisper repeats itself on a window of %d frames", window)
                    break
            if not surplus:
                break
        del steps[len(steps) - surplus :]
        result = replace(self._result(steps), language=language)
        assert run.opening is not None
        return Decoding(result, self._by_character(steps), partial(self._odds, feed, run)), run.opening

    def has_word(self, word: str) -> bool:
        """Whether the word is common enough to have a token to itself."""
        if word.isascii():  # each encoding lets go of the GIL for a moment, and a run of those starves the speaker
            return self._tokenizer.token_to_id(f"{TOKEN_SPACE}{word}") is not None
        return len(self._encode(word)) == 1

    def _encode(self, text: str) -> list[int]:
        """Text that spells a special token is not obeyed."""
        return [
            token for token in self._tokenizer.encode(f" {text}", add_special_tokens=False).ids if token < self._end
        ]

    def _odds(self, feed: Feed, run: _Run, hint: str, readings: Sequence[str], whole: bool) -> list[float]:
        """How likely each reading is, as a log, after the `hint`. Unless they are `whole`, the speech goes on."""
        prompt = [self._hint_start, *self._encode(hint), *run.prompt]
        rows = [[*prompt, *self._encode(reading), *[self._end] * whole] for reading in readings]
        if max(map(len, rows)) > self._most_tokens:
            return [0.0, *[-math.inf] * (len(rows) - 1)]
        differ = (n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
        shared = next(differ, min(map(len, rows)) - 1) - 1
        odds, cached = [], 0
        for row in rows:  # only the first pays for the start that they share
            logits, _, cache = self._step(feed, [row[cached:-1]], cached, run)
            wanted = row[shared + 1 :]
            odds.append(float(_log_softmax(logits[0, shared - cached :])[range(len(wanted)), wanted].sum()))
            feed, cached = feed | {name: layer[:, :, :shared] for name, layer in cache.items()}, shared
        return odds

    def _by_character(self, steps: list[DecodedToken]) -> list[float]:
        tokens = [step.token for step in steps]
        scores = [0.0] * (len(self._tokenizer.decode(tokens)) + 1)
        for n, step in enumerate(steps):
            before = self._tokenizer.decode(tokens[:n]).lstrip()
            has_space = n > 0 and self._tokenizer.decode([step.token]).startswith(" ")
            scores[min(len(before) + has_space, len(scores) - 1)] += step.score
        return scores

    def _result(self, steps: list[DecodedToken]) -> Transcript:
        decode, tokens = self._tokenizer.decode, [step.token for step in steps]
        last_word = next((n for n in reversed(range(len(tokens))) if decode(tokens[n : n + 1]).startswith(" ")), 0)
        alternatives = tuple(
            (decode([*tokens[:n], token]).strip(), probability)
            for n in range(last_word, len(steps))[:4]
            for token, probability in steps[n].alternatives
        )
        confidence = math.exp(sum(step.score for step in steps) / max(len(steps), 1))
        times = tuple(step.frame * ENCODED_FRAME_S for step in steps if any(map(str.isalnum, decode([step.token]))))
        return Transcript(decode(tokens).strip(), confidence, tuple(tokens), alternatives, token_times=times)

    def _step(self, feed: Feed, tokens: list[list[int]], cached: int, run: _Run) -> tuple[Samples, Any, Feed]:
        """After each new token, the logits and the frame that is heeded; and the longer cache."""
        new = {"tokens": np.array(tokens, np.int64), "positions": cached + np.arange(len(tokens[0]), dtype=np.int64)}
        logits, attended_frames, *present = self._decoder.run(None, feed | new, run.options)
        if run.opening is None:
            run.opening = logits[0, 0].copy()
        return (
            logits[:, :, : self._end + 1],
            attended_frames.reshape(len(tokens), -1),
            dict(zip(self._no_past, present, strict=True)),
        )

    def _scores(self, logits: Samples, first: bool) -> Samples:
        """Log probabilities, among the tokens that may be said."""
        logits[..., self._suppressed + self._suppressed_first if first else self._suppressed] = -np.inf
        return _log_softmax(logits)

    def _follow(self, feed: Feed, draft: Sequence[int], run: _Run) -> Iterator[DecodedToken]:
        """Greedy decoding, which takes one pass for each stretch on which the draft was right."""
        tokens: list[int] = []
        unfed, cached = run.prompt, 0
        while len(tokens) < self._most_tokens:
            guesses = continuation(draft, tokens)[: min(DRAFT_TOKENS, self._most_tokens - len(tokens) - 1)]
            logits, attended_frames, cache = self._step(feed, [[*unfed, *guesses]], cached, run)
            cached += len(unfed)
            first = len(unfed) - 1
            for row, frame, guess in zip(logits[0, first:], attended_frames[0, first:], [*guesses, None], strict=True):
                scores = self._scores(row, first=not tokens)
                if (token := int(scores.argmax())) == self._end:
                    return
                tokens.append(token)
                close = (int(n) for n in np.flatnonzero(scores > RIVAL_SCORE) if n != token)
                yield DecodedToken(
                    token, float(scores[token]), int(frame), tuple((n, math.exp(scores[n])) for n in close)
                )
                if token != guess:
                    break
                cached += 1
            unfed = tokens[-1:]
            feed = feed | {name: layer[:, :, :cached] for name, layer in cache.items()}

    def _search(self, feed: Feed, run: _Run) -> Iterator[DecodedToken]:
        """Beam search: slower, and more often right."""
        beams: list[list[DecodedToken]] = [[]]
        totals = np.zeros(1, np.float32)
        finished: list[tuple[float, list[DecodedToken]]] = []
        while beams and len(finished) < BEAMS and (length := len(beams[0])) < self._most_tokens:
            unfed = [[beam[-1].token] if beam else run.prompt for beam in beams]
            logits, attended_frames, cache = self._step(feed, unfed, len(run.prompt) + length - len(unfed[0]), run)
            latest = self._scores(logits[:, -1], first=not length)
            scores = totals[:, None] + latest
            best = np.flatnonzero(scores > scores.max() - BEAM_WIDTH)
            by_ending: dict[tuple[int, int], tuple[int, int]] = {}  # of two that end alike, the worse would only follow
            for parent, token in sorted((divmod(int(n), scores.shape[1]) for n in best), key=lambda at: -scores[at]):
                if len(by_ending) < BEAMS and token == self._end:
                    finished.append((self._by_letter(beams[parent], float(scores[parent, token])), beams[parent]))
                elif len(by_ending) < BEAMS:
                    by_ending.setdefault((unfed[parent][-1], token), (parent, token))
            going = list(by_ending.values())
            beams = [
                [*beams[row], DecodedToken(token, float(latest[row, token]), int(attended_frames[row, -1]))]
                for row, token in going
            ]
            totals = np.array([scores[at] for at in going])
            feed = feed | {name: layer[[parent for parent, _ in going]] for name, layer in cache.items()}
            if beams and _stuck([step.token for step in beams[0]]):
                break
        return iter(max(finished)[1] if finished else beams[0])

    def _by_letter(self, steps: list[DecodedToken], total: float) -> float:
        """The total alone would favour stopping short, and a mean over the tokens would favour commas."""
        return total / (1 + sum(map(str.isalnum, self._tokenizer.decode([step.token for step in steps]))))


def _log_softmax(logits: Samples) -> Samples:
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
    return logits


def _stuck(tokens: list[int]) -> int:
    return repeated_tail(tokens, STUCK_TOKENS, times=4)


def continuation(draft: Sequence[int], tokens: list[int]) -> Sequence[int]:
    """What the draft says next, from the nearest place where it agrees with the last token."""
    if not tokens:
        return draft
    places = [n + 1 for n, token in enumerate(draft) if token == tokens[-1] and abs(n + 1 - len(tokens)) <= 4]
    return draft[min(places, key=lambda place: abs(place - len(tokens))) :] if places else ()


def repeated_tail(tokens: list[int], shortest: int, times: int) -> int:
    """How many final tokens only repeat a phrase said `times` times over `shortest` tokens or more; else 0."""
    for period in range(1, len(tokens) // times + 1):
        count = max(times, math.ceil(shortest / period))
        if tokens[-1] == tokens[-1 - period] and tokens[-period * count :] == tokens[-period:] * count:
            return period * (count - 1)
    return 0
