"""Which language Whisper is asked for. It keeps to the last one unless the evidence is for another.

Told the wrong language, Whisper translates. There are two kinds of evidence: the odds that it gives each language by
the sound, and how much better the speech reads in one than in the other. An accent misleads the first, but seldom both.
"""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.stt.logits import log_softmax
from talk.stt.recognizer import Transcript
from talk.text.languages import listed_languages
from talk.text.scripts import fits_language
from talk.text.words import words

# Evidence is in log odds. A language that the user has named, or usually speaks, is an expected one and needs less.
LEAST_EVIDENCE = 3.0
LEAST_EVIDENCE_IF_EXPECTED = 1.0
MORE_EVIDENCE_BY_WORD_COUNT = {0: math.inf, 1: 3.0, 2: 1.5}  # a word or two may sound like any language
CONFIDENCE_WEIGHT = 3.0  # of the log ratio of the two transcripts' confidences
# A second decoding is not worth its time for a language that is less probable, or further short of the evidence.
LEAST_PROBABILITY = 0.4
MOST_EVIDENCE_FROM_DECODING = 1.5
# Whisper can spell any sounds in these, and writes their real speech well. So a poor transcript points to an accent.
EASILY_MISTAKEN = ("ja", "ko", "ru", "zh")
LEAST_CONFIDENCE = 0.6  # in one of those, unless it is expected or certain
CERTAIN_PROBABILITY = 0.98
FEWEST_REMEMBERED_WORDS = 3
REMEMBERED_S = 600


class Rival(NamedTuple):
    """The language that some speech sounds most like, other than the one that it was taken for."""

    language: str
    probability: float
    log_odds: float  # against the one that it was taken for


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
        self.has_list = bool(listed)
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

    @property
    def has_choice(self) -> bool:
        return len(self._tokens) > 1

    def expected(self) -> str:
        """Returns the language that was last spoken, or after a long while the usual one."""
        is_recent = time.monotonic() - self._last_at < REMEMBERED_S
        return self._last if is_recent else self._usual

    def remember(self, heard: Transcript) -> None:
        """Expects the transcript's language from now on, if it has enough words to go by."""
        if self._remembers and len(words(heard.text)) >= FEWEST_REMEMBERED_WORDS:
            self._last = heard.language
            self._last_at = time.monotonic()

    def rival(self, language: str, logits: Samples) -> Rival:
        """Returns the likeliest other language, by the decoder's first logits. There must be a choice."""
        scores = dict(zip(self._tokens, log_softmax(logits[list(self._tokens.values())]).tolist(), strict=True))
        own_score = scores.pop(language)
        best = max(scores, key=scores.__getitem__)
        return Rival(best, math.exp(scores[best]), scores[best] - own_score)

    def is_worth_decoding(self, rival: Rival) -> bool:
        """Tells whether a transcript in the rival language would stand a chance."""
        least_log_odds = self.least_evidence(rival.language) - MOST_EVIDENCE_FROM_DECODING
        return rival.probability >= LEAST_PROBABILITY and rival.log_odds >= least_log_odds

    def prefers(self, rival: Rival, other: Transcript, first: Transcript) -> bool:
        """Tells whether the `other` transcript, in the rival language, should replace the first."""
        if not fits_language(other.text, rival.language):  # asked for another language, Whisper may write what it hears
            return False
        is_open_to_doubt = rival.probability < CERTAIN_PROBABILITY and not self._is_expected(rival.language)
        if rival.language in EASILY_MISTAKEN and is_open_to_doubt and other.confidence < LEAST_CONFIDENCE:
            return False
        evidence = rival.log_odds + CONFIDENCE_WEIGHT * math.log(other.confidence / first.confidence)
        more_evidence = MORE_EVIDENCE_BY_WORD_COUNT.get(len(words(other.text)), 0)
        return evidence >= self.least_evidence(rival.language) + more_evidence

    def least_evidence(self, language: str) -> float:
        return LEAST_EVIDENCE_IF_EXPECTED if self._is_expected(language) else LEAST_EVIDENCE

    def _is_expected(self, language: str) -> bool:
        """Tells whether the user has named this language. With a list, every candidate is on it."""
        return self.has_list or language == self._usual
