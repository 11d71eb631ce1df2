"""Whisper on a window cut to the utterance, with an earlier transcript as the decoder's draft."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from copy import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from talk.audio.mel import HOP
from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.log import trace
from talk.models.onnx_runtime import stoppable
from talk.settings.engines import TermSettings
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.terms.sources import gather
from talk.stt.whisper import search
from talk.stt.whisper.language import LanguageTracker
from talk.stt.whisper.model import Feed, Run, WhisperModel
from talk.stt.whisper.repetition import endless_repetition, suspect_repetition
from talk.stt.whisper.rescoring import score_readings
from talk.stt.whisper.search import DecodedToken
from talk.stt.whisper.sentence_end import can_judge_sentence_end, sentence_end

FULL_WINDOW_FRAMES = 3000  # of 10 ms each
TRAILING_FRAMES = 40  # of silence that are computed. The graph supplies the rest
ENCODED_FRAME_S = 0.02


class Decoding(NamedTuple):
    """A transcript, with what it takes to weigh other readings of the same audio."""

    transcript: Transcript
    scores: list[float]  # for each character of the text, the log probability of the token that starts there, or 0
    score_readings: Callable[[str, Sequence[str], bool], list[float]]  # `rescoring.score_readings`, on this audio


class Whisper(Recognizer):
    """Chooses the language and the window for a segment, and makes a transcript of the tokens that are found."""

    def __init__(
        self, folder: Path, language: str, threads: int, beam_search: bool = False, languages: Sequence[str] = ()
    ) -> None:
        self._uses_beam_search = beam_search
        self._usual_language = language
        config = json.loads((folder / "generation_config.json").read_bytes())
        # The beam search is for files, and one file's language says nothing of the next one's.
        self._language_tracker = LanguageTracker(config, language, languages, remembers=not beam_search)
        prompt_length = len(self._language_tracker.prompt(language))
        self._model = WhisperModel(folder, config, prompt_length, threads)

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.decode(audio, draft, cancel).transcript

    def with_terms(self, settings: TermSettings) -> Recognizer:
        terms = gather(settings)
        if not terms:
            return self
        from talk.stt.terms.dictionary import real_words
        from talk.stt.whisper.biasing import BiasedWhisper

        return BiasedWhisper(self, terms, real_words(self._usual_language))

    def has_word(self, word: str) -> bool:
        """Tells whether the word is common enough to have a token to itself."""
        return self._model.has_word(word)

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        """Decodes the audio in the expected language, and in another too if it sounds like that. Returns the better."""
        tracker = self._language_tracker
        language = draft.language if tracker.allows(draft.language) else tracker.expected()
        decoding, language_logits = self._decode_in(language, audio, draft, cancel)
        if draft.is_language_fixed:
            return decoding
        other_language = tracker.other_language(language, language_logits, len(audio) / RATE)
        if other_language:
            other, _ = self._decode_in(other_language, audio, Transcript(), cancel)
            if tracker.prefers(other.transcript, decoding.transcript):
                decoding = other
        tracker.remember(decoding.transcript)
        return decoding

    def _decode_in(self, language: str, audio: Samples, draft: Transcript, cancel: Cancel) -> tuple[Decoding, Samples]:
        """Decodes the audio as that language. Also returns the logits that say which language it sounds like."""
        run = Run(stoppable(cancel), self._language_tracker.prompt(language))
        short_window_frames = len(audio) // HOP + TRAILING_FRAMES
        window_frames = min(short_window_frames, FULL_WINDOW_FRAMES)
        feed = self._model.encode_audio(audio, window_frames, run)
        decoded, repeats = self._decode_window(feed, window_frames, draft, run)
        if repeats and window_frames < FULL_WINDOW_FRAMES:
            feed = self._model.encode_audio(audio, FULL_WINDOW_FRAMES, run)
            decoded, _ = self._decode_window(feed, FULL_WINDOW_FRAMES, draft, run)

        written = [each for each in decoded if each.token != self._model.end_token]
        transcript = replace(self._transcript(written), language=language)
        if can_judge_sentence_end(transcript):
            transcript = replace(transcript, sentence_end=sentence_end(self._model, decoded, language))
        scores = self._scores_by_character(written)
        assert run.language_logits is not None
        return Decoding(transcript, scores, partial(score_readings, self._model, feed, run)), run.language_logits

    def _decode_window(
        self, feed: Feed, window_frames: int, draft: Transcript, run: Run
    ) -> tuple[list[DecodedToken], bool]:
        """Returns the tokens, and whether they ran into a repetition. In that case they stop where it begins."""
        # On a short window any repetition is suspect. On the full one it is believed, unless it never ends.
        count_repeated = endless_repetition if window_frames == FULL_WINDOW_FRAMES else suspect_repetition
        decoded: list[DecodedToken] = []
        tokens: list[int] = []
        for latest in self._search(feed, draft, run):
            decoded.append(latest)
            tokens.append(latest.token)
            if repeated := count_repeated(tokens):
                trace("whisper repeats itself on a window of %d frames", window_frames)
                return decoded[:-repeated], True
        return decoded, False

    def _search(self, feed: Feed, draft: Transcript, run: Run) -> Iterable[DecodedToken]:
        if self._uses_beam_search:
            return search.beam_search(self._model, feed, run)
        return search.greedy_search(self._model, feed, draft.tokens, run)

    def _transcript(self, decoded: list[DecodedToken]) -> Transcript:
        tokens = [each.token for each in decoded]
        text = self._model.text_of(tokens).strip()
        mean_score = sum(each.score for each in decoded) / max(len(decoded), 1)
        times = tuple(each.frame * ENCODED_FRAME_S for each in decoded if self._model.is_spoken(each.token))
        return Transcript(text, math.exp(mean_score), tuple(tokens), token_times=times)

    def _scores_by_character(self, decoded: list[DecodedToken]) -> list[float]:
        """Puts each token's log probability at the place in the transcript's text where that token starts."""
        tokens = [each.token for each in decoded]
        text_length = len(self._model.text_of(tokens))
        scores = [0.0] * (text_length + 1)
        for index, each in enumerate(decoded):
            start = len(self._model.text_of(tokens[:index]).lstrip())
            if index > 0 and self._starts_word(each.token):
                start += 1  # past its space
            scores[min(start, text_length)] += each.score
        return scores

    def _starts_word(self, token: int) -> bool:
        return self._model.text_of([token]).startswith(" ")
