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

SHORTEST_S, FEWEST_WORDS = 1.2, 3
SURE, SURE_OF_LISTED = 0.9, 0.7
READS_WELL = 0.6
REMEMBERED_S = 600


class LanguageTracker:
    def __init__(self, config: dict[str, Any], language: str, languages: Sequence[str], remembers: bool) -> None:
        self._config, self._usual, self._remembers = config, language, remembers
        known = {name.strip("<|>"): token for name, token in config.get("lang_to_id", {"<|en|>": None}).items()}
        listed = listed_languages(languages)
        for each in (language, *listed):
            if each not in known:
                remedy = f"Set --lang to one of: {', '.join(sorted(known))}."
                raise TalkError(f"this Whisper model does not know the language `{each}`", remedy)
        self._tokens = {each: known[each] for each in (language, *(listed or known))}
        self._is_listed = bool(listed)
        self._last, self._last_at = language, 0.0

    def prompt(self, language: str) -> list[int]:
        config = self._config
        task = [self._tokens[language], config["task_to_id"]["transcribe"]] if "lang_to_id" in config else []
        return [config["decoder_start_token_id"], *task, config["no_timestamps_token_id"]]

    def expected(self) -> str:
        return self._last if time.monotonic() - self._last_at < REMEMBERED_S else self._usual

    def remember(self, heard: Transcript) -> None:
        if self._remembers and len(words(heard.text)) >= FEWEST_WORDS:
            self._last, self._last_at = heard.language, time.monotonic()

    def rival(self, language: str, logits: Samples, seconds: float) -> str:
        """Another language that is worth a second decoding."""
        if len(self._tokens) < 2 or seconds < SHORTEST_S:
            return ""
        among = logits[list(self._tokens.values())]
        best, odds = list(self._tokens)[int(among.argmax())], 1 / np.exp(among - among.max()).sum()
        is_sure = odds >= (SURE_OF_LISTED if self._is_listed or best == self._usual else SURE)
        return best if is_sure and best != language else ""

    def prefers(self, other: Transcript, first: Transcript) -> bool:
        """An accent can mislead the guess, but its speech still reads better in the language that it is in."""
        is_expected = self._is_listed or other.language == self._usual
        reads_better = other.confidence > max(first.confidence, 0 if is_expected else READS_WELL)
        count = len(words(other.text))
        if count < FEWEST_WORDS:  # "stop talking" must not come out translated, though it changes nothing after it
            return count > 1 and is_expected and reads_better
        return is_expected or reads_better
