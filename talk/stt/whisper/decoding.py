"""Whisper on a window cut to the utterance, with an earlier transcript as the decoder's draft."""

import json
import math
from collections.abc import Iterable, Sequence
from copy import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from talk.audio.comfort_noise import with_comfort_noise
from talk.audio.mel import HOP
from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.log import trace
from talk.models.onnx_runtime import stoppable
from talk.stt.logits import moved_scores, scores_by_character
from talk.stt.recognizer import Decoding, Recognizer, TimeSpan, Transcript
from talk.stt.whisper import numerals, search
from talk.stt.whisper.foreign_spans import foreign_spans
from talk.stt.whisper.language import LanguageTracker, Rival
from talk.stt.whisper.model import ENCODED_FRAME_S, Feed, Run, WhisperModel
from talk.stt.whisper.repetition import endless_repetition, suspect_repetition
from talk.stt.whisper.rescoring import score_readings
from talk.stt.whisper.search import DecodedToken
from talk.stt.whisper.sentence_end import can_judge_sentence_end, sentence_end
from talk.text.scripts import has_foreign_script, in_regional_script, without_foreign_script

FULL_WINDOW_FRAMES = 3000  # of 10 ms each
TRAILING_FRAMES = 40  # of silence that are computed. The graph supplies the rest


class _Window(NamedTuple):
    """Some audio, with what the encoder made of it."""

    audio: Samples
    frames: int  # of the spectrogram
    feed: Feed


class _Attempt(NamedTuple):
    """The tokens that were found for some audio in one language."""

    transcript: Transcript
    decoded: list[DecodedToken]
    window: _Window
    run: Run


class Whisper(Recognizer):
    """Chooses the language and the window for a segment, and makes a transcript of the tokens that are found."""

    def __init__(
        self, folder: Path, language: str, threads: int, beam_search: bool = False, languages: Sequence[str] = ()
    ) -> None:
        self._uses_beam_search = beam_search
        self._languages = languages
        config = json.loads((folder / "generation_config.json").read_bytes())
        # The beam search is for files, and one file's language says nothing of the next one's.
        self._language_tracker = LanguageTracker(config, language, languages, remembers=not beam_search)
        prompt_length = len(self._language_tracker.prompt(language))
        self._model = WhisperModel(folder, config, prompt_length, threads)

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.decode(audio, draft, cancel).transcript

    def has_word(self, word: str) -> bool:
        """Tells whether the word is common enough to have a token to itself."""
        return self._model.has_word(word)

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        """Decodes the audio in the expected language, and in another too if it sounds like that. Returns the better."""
        tracker = self._language_tracker
        language = draft.language if tracker.allows(draft.language) else tracker.expected()
        run = Run(stoppable(cancel), tracker.prompt(language))
        window = self._encode(audio, run)
        attempt = self._decode_in(language, window, draft, run)
        if tracker.has_choice and not draft.is_language_fixed:
            attempt = self._in_better_language(attempt, window)
            tracker.remember(attempt.transcript)
        attempt = self._in_own_script(attempt)

        _, decoded, window, run = attempt
        transcript = attempt.transcript
        text = without_foreign_script(transcript.text, transcript.language)
        if transcript.language == "en":
            text = numerals.mended(text, partial(self._spelled_out, attempt))
        transcript = replace(transcript, text=in_regional_script(text, transcript.language, self._languages))
        if can_judge_sentence_end(transcript):
            transcript = replace(transcript, sentence_end=sentence_end(self._model, decoded, transcript.language))
        if draft.seeks_foreign_spans:
            transcript = replace(transcript, foreign_spans=self._foreign_spans(attempt))
        token_scores = [each.score for each in self._written(decoded)]
        scores = scores_by_character(list(transcript.tokens), token_scores, self._model.text_of)
        scores = moved_scores(scores, attempt.transcript.text, transcript.text)
        return Decoding(transcript, scores, partial(score_readings, self._model, window.feed, run))

    def _encode(self, audio: Samples, run: Run, least_frames: int = 0) -> _Window:
        # Speech that runs into digital silence sounds to Whisper like a sentence that the window has cut short.
        # Background noise shows it a pause, so that it judges the end of a live sentence by the speech alone.
        heard = audio if self._uses_beam_search else with_comfort_noise(audio)
        frames = min(max(len(heard) // HOP + TRAILING_FRAMES, least_frames), FULL_WINDOW_FRAMES)
        return _Window(audio, frames, self._model.encode_audio(heard, frames, run))

    def _in_better_language(self, first: _Attempt, window: _Window) -> _Attempt:
        """Decodes the audio in a second language if it sounds like one, and returns the better of the two attempts."""
        tracker = self._language_tracker
        assert first.run.language_logits is not None
        rival = tracker.rival(first.transcript.language, first.run.language_logits)
        if not tracker.is_worth_decoding(rival):
            return first
        run = Run(first.run.options, tracker.prompt(rival.language))
        other = self._decode_in(rival.language, window, Transcript(), run)
        return other if tracker.prefers(rival, other.transcript, first.transcript) else first

    def _in_own_script(self, attempt: _Attempt) -> _Attempt:
        """If the text strays into another language's script, decodes the audio again without those tokens."""
        heard = attempt.transcript
        if not has_foreign_script(heard.text, heard.language):
            return attempt
        run = replace(attempt.run, banned=self._model.foreign_tokens(heard.language))
        return self._decode_in(heard.language, attempt.window, heard, run)

    def _spelled_out(self, attempt: _Attempt) -> list[numerals.HeardWord]:
        """Decodes the audio again without the tokens for digits, and returns its words."""
        model = self._model
        run = replace(attempt.run, banned=model.numeral_tokens)
        duration_s = len(attempt.window.audio) / RATE
        tokens: list[int] = []
        heard: list[numerals.HeardWord] = []
        for each in search.greedy_search(model, attempt.window.feed, attempt.transcript.tokens, run):
            tokens.append(each.token)
            if endless_repetition(tokens):
                break
            if model.is_spoken(each.token):
                at = each.frame * ENCODED_FRAME_S
                word = model.text_of([each.token]).strip().lower()
                heard.append(numerals.HeardWord(word, at if at < duration_s else None))
        return heard

    def _foreign_spans(self, attempt: _Attempt) -> tuple[TimeSpan, ...]:
        tracker = self._language_tracker
        window = attempt.window

        def rival_in(span: TimeSpan) -> Rival:
            logits = self._model.language_logits_in(span, window.feed, window.frames, attempt.run)
            return tracker.rival(attempt.transcript.language, logits)

        spoken = [each for each in attempt.decoded if self._model.is_spoken(each.token)]
        return foreign_spans(spoken, len(window.audio) / RATE, tracker, rival_in)

    def _decode_in(self, language: str, window: _Window, draft: Transcript, run: Run) -> _Attempt:
        """Decodes the audio as that language, on the full window if it repeats itself on this one."""
        decoded, repeats = self._decode_window(window, draft, run)
        if repeats and window.frames < FULL_WINDOW_FRAMES:
            window = self._encode(window.audio, run, least_frames=FULL_WINDOW_FRAMES)
            decoded, _ = self._decode_window(window, draft, run)
        transcript = replace(self._transcript(self._written(decoded)), language=language)
        return _Attempt(transcript, decoded, window, run)

    def _decode_window(self, window: _Window, draft: Transcript, run: Run) -> tuple[list[DecodedToken], bool]:
        """Returns the tokens, and whether they ran into a repetition. In that case they stop where it begins."""
        # On a short window any repetition is suspect. On the full one it is believed, unless it never ends.
        count_repeated = endless_repetition if window.frames == FULL_WINDOW_FRAMES else suspect_repetition
        decoded: list[DecodedToken] = []
        tokens: list[int] = []
        for latest in self._search(window.feed, draft, run):
            decoded.append(latest)
            tokens.append(latest.token)
            if repeated := count_repeated(tokens):
                trace("whisper repeats itself on a window of %d frames", window.frames)
                return decoded[:-repeated], True
        return decoded, False

    def _written(self, decoded: list[DecodedToken]) -> list[DecodedToken]:
        return [each for each in decoded if each.token != self._model.end_token]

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
