"""Gathers the guesses of every source of terms about one transcript, and writes in those that pass."""

from collections.abc import Callable, Sequence
from copy import copy

from talk.settings.engines import TermSettings
from talk.stt.recognizer import Decoding
from talk.stt.terms.dictionary import real_words
from talk.stt.terms.file_names import with_file_names
from talk.stt.terms.guess import NO_EVIDENCE, Guess, respelled
from talk.stt.terms.lexicon import lexicon
from talk.stt.terms.lexicon_search import LexiconSearch
from talk.stt.terms.reply import excerpt, reply_terms
from talk.stt.terms.term import Term
from talk.stt.terms.trials import ASSUMED_ODDS, TrialScores, accepted_guesses
from talk.stt.terms.vocabulary import Vocabulary
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.text.words import WORD

# Where a recognizer tells nothing of its doubts, these log probabilities stand in for each word.
ASSUMED_SCORE = -0.7
ASSUMED_SCORE_OF_REAL_WORDS = -0.1  # for real words and acronyms, which often resemble some term of the lexicon
LEAST_SHARE_OF_ENGLISH = 0.5  # among the words of a text whose language cannot be told otherwise


class Corrector:
    """One command's terms. The project's go first, then the reply's, and the lexicon's last."""

    def __init__(self, terms: Sequence[Term], has_word: Callable[[str], bool | None], settings: TermSettings) -> None:
        """`has_word` is the recognizer's."""
        self._settings = settings
        self._has_word = has_word
        self._usual_language = language_code(settings.lang)
        self._vocabularies = self._vocabulary_of(terms)
        self._mentioned: frozenset[str] = frozenset()
        self.names_to_share: tuple[str, ...] = ()  # those in the reply, if a server may be told them

    def after(self, reply: str) -> Corrector:
        """Returns a corrector that also knows what the agent has just mentioned."""
        prose = excerpt(reply)
        terms = reply_terms(prose, real_words(self._usual_language), self._usual_language)
        corrector = copy(self)
        corrector._vocabularies = self._vocabularies + self._vocabulary_of(terms)
        corrector._mentioned = frozenset(WORD.findall(prose.lower()))
        if self._settings.share_repository_words:
            corrector.names_to_share = tuple(term.spelling for term in terms)
        return corrector

    def corrected(self, decoding: Decoding, language: str, known: TrialScores, new_trials: int) -> str:
        """Returns the text with the terms put in. The `language` is that of the speech, or "" if nobody has told."""
        text = decoding.transcript.text
        guesses = self._project_guesses(decoding)
        uses_lexicon = self._settings.programming_words and self._is_english(text, language)
        if uses_lexicon:
            scores = decoding.scores or _assumed_scores(
                text, is_trusted=lambda word: word.isupper() or lexicon().word(word).is_real
            )
            guesses += LexiconSearch(lexicon(), text, scores, self._mentioned).guesses()
        text = respelled(text, accepted_guesses(guesses, decoding, known, new_trials))
        return with_file_names(text) if uses_lexicon else text

    def _project_guesses(self, decoding: Decoding) -> list[Guess]:
        """Returns the guesses at the project's terms and the reply's.

        A recognizer that takes no hint cannot be taught a new name: Parakeet is sure of "Daxter", and would never write
        "Dagster". So what is alike enough by sound passes, as for a server, and only the rest is put to it.
        """
        text = decoding.transcript.text
        scores = decoding.scores if decoding.can_be_prompted else _assumed_scores(text, is_trusted=lambda word: False)
        guesses = [guess for vocabulary in self._vocabularies for guess in vocabulary.guesses(text, scores)]
        if decoding.can_be_prompted:
            return guesses
        return [
            guess._replace(needed_odds=NO_EVIDENCE) if guess.needed_odds < ASSUMED_ODDS else guess for guess in guesses
        ]

    def _vocabulary_of(self, terms: Sequence[Term]) -> list[Vocabulary]:
        """Returns a vocabulary of the terms, or none for no terms."""
        if not terms:
            return []
        dictionary = real_words(self._usual_language)

        def is_plain(word: str) -> bool:
            has_word = self._has_word(word)
            return dictionary.is_common(word) if has_word is None else has_word

        return [Vocabulary(terms, is_plain, dictionary)]

    def _is_english(self, text: str, language: str) -> bool:
        language = language or language_of(text, self._settings.languages)
        if language or self._usual_language != "en":
            return language == "en"
        words = WORD.findall(text.lower())
        return sum(map(real_words("en").is_common, words)) >= LEAST_SHARE_OF_ENGLISH * len(words)


def _assumed_scores(text: str, is_trusted: Callable[[str], bool]) -> list[float]:
    """Returns scores as in a `Decoding`. A word's last letter gets half of its score, as doubt of its spelling."""
    scores = [0.0] * len(text)
    for word in WORD.finditer(text):
        score = ASSUMED_SCORE_OF_REAL_WORDS if is_trusted(word[0]) else ASSUMED_SCORE
        scores[word.start()] += score / 2
        scores[word.end() - 1] += score / 2
    return scores
