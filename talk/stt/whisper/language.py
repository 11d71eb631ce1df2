"""Which language Whisper is asked for. It keeps to the last one unless the speech is plainly in another.

Told the wrong language, Whisper translates. So a guess from a word or two, or from an accent, must not count.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.stt.recognizer import Transcript
from talk.text.languages import listed_languages
from talk.text.words import words

# Less speech than this does not change the language.
SHORTEST_S = 1.2
FEWEST_WORDS = 3
# Another language must be this probable to get a second decoding. One that the user has named is an expected one.
LEAST_PROBABILITY = 0.9
LEAST_PROBABILITY_IF_EXPECTED = 0.7
LEAST_CONFIDENCE = 0.6  # of a transcript in a language that is not expected
REMEMBERED_S = 600


class LanguageTracker:
    """Follows the language of a conversation, and judges the evidence that it has changed."""

    def __init__(self, config: dict[str, Any], language: str, languages: Sequence[str], remembers: bool) -> None:
        """`language` is the usual one. If `languages` lists any, no others are considered."""
        self._config = config
        self._usual = language
        self._remembers = remembers
        special_tokens = config.get("lang_to_id", {"<|en|>": None})  # a model for English alone has none
        known = {name.strip("<|>"): token for name, token in special_tokens.items()}
        listed = listed_languages(languages)
        for code in (language, *listed):
            if code not in known:
                remedy = f"Set --lang to one of: {', '.join(sorted(known))}."
                raise TalkError(f"this Whisper model does not know the language `{code}`", remedy)
        candidates = listed or known
        self._tokens = {code: known[code] for code in (language, *candidates)}
        self._has_list = bool(listed)
        self._last = language
        self._last_at = 0.0

    def prompt(self, language: str) -> list[int]:
        """Returns the special tokens that ask the decoder for a transcript in that language."""
        config = self._config
        tokens = [config["decoder_start_token_id"]]
        if "lang_to_id" in config:
            tokens += [self._tokens[language], config["task_to_id"]["transcribe"]]
        return [*tokens, config["no_timestamps_token_id"]]

    def allows(self, language: str) -> bool:
        """Tells whether the model knows the language, and the user has not left it out."""
        return language in self._tokens

    def expected(self) -> str:
        """Returns the language that was last spoken, or after a long while the usual one."""
        is_recent = time.monotonic() - self._last_at < REMEMBERED_S
        return self._last if is_recent else self._usual

    def remember(self, heard: Transcript) -> None:
        """Expects the transcript's language from now on, if it has enough words to go by."""
        if self._remembers and len(words(heard.text)) >= FEWEST_WORDS:
            self._last = heard.language
            self._last_at = time.monotonic()

    def other_language(self, language: str, logits: Samples, duration_s: float) -> str:
        """Returns another language that the decoder's first logits make worth a second decoding, or ""."""
        if len(self._tokens) < 2 or duration_s < SHORTEST_S:
            return ""
        language_logits = logits[list(self._tokens.values())]
        best = list(self._tokens)[int(language_logits.argmax())]
        probability = 1 / np.exp(language_logits - language_logits.max()).sum()
        least = LEAST_PROBABILITY_IF_EXPECTED if self._is_expected(best) else LEAST_PROBABILITY
        return best if probability >= least and best != language else ""

    def prefers(self, other: Transcript, first: Transcript) -> bool:
        """Tells whether the transcript in the other language should replace the first.

        An accent can mislead the guess, but its speech still reads better in the language that it is in.
        """
        is_expected = self._is_expected(other.language)
        least_confidence = 0 if is_expected else LEAST_CONFIDENCE
        reads_better = other.confidence > max(first.confidence, least_confidence)
        word_count = len(words(other.text))
        if word_count < FEWEST_WORDS:  # "stop talking" must not come out translated, though it changes nothing after it
            return word_count > 1 and is_expected and reads_better
        return is_expected or reads_better

    def _is_expected(self, language: str) -> bool:
        """Tells whether the user has named this language. With a list, every candidate is on it."""
        return self._has_list or language == self._usual
