"""Has the second pass's model transcribe again what the first pass has heard."""

import time
from collections.abc import Iterable
from copy import replace
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

from talk.cancel import Cancel
from talk.errors import TalkError
from talk.log import trace
from talk.models.cache import EngineCache
from talk.notices import notice
from talk.once import once
from talk.settings import Settings
from talk.stt.parts import Part, transcribe_again
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.second_pass import download
from talk.stt.second_pass.candidates import Candidate, candidates, in_use, why_not
from talk.text.language_detection import language_of
from talk.text.languages import listed_languages
from talk.text.scripts import fits_language, has_foreign_script
from talk.text.words import WORD, words

ROLE = "second pass"  # in the cache, which keeps one such model
LEAST_SHARE_OF_WORDS = 0.5  # of the first pass's. A text with fewer has lost a part of the speech
GUESSING_CONFIDENCE = 0.5
SURE_CONFIDENCE = 0.8
FEWEST_WORDS_OF_A_LANGUAGE = 3  # for which another model is loaded
CHOICE_LASTS_S = 10  # after which the disk is read again, as a better model may have arrived


class _ResidentModel:
    """The cache's one model. Each command's view of it is kept here too, so that all go when it is replaced."""

    def __init__(self, candidate: Candidate) -> None:
        self.load = once(candidate.load)
        self.with_terms: WeakKeyDictionary[SecondPass, Recognizer] = WeakKeyDictionary()


class _Choice(NamedTuple):
    """The best model that was on the disk, at one time and for those languages."""

    best: Candidate | None
    heard_languages: frozenset[str]
    made_at: float


class SecondPass:
    """One command's second pass. Wherever that cannot be made, the first pass's text stands."""

    def __init__(self, settings: Settings, cache: EngineCache) -> None:
        self._settings = settings
        self._cache = cache
        self._heard_languages: frozenset[str] = frozenset()
        self._choice: _Choice | None = None
        self._loaded: Candidate | None = None
        self._has_failed = False
        self._loading = Lock()

    def expect(self, parts: Iterable[Part]) -> None:
        """Notes the languages of these parts, as one of them may call for another model."""
        heard = [part.transcript for part in parts]
        self._heard_languages |= {
            each.language for each in heard if each.language and len(words(each.text)) >= FEWEST_WORDS_OF_A_LANGUAGE
        }

    def load(self) -> None:
        """Loads the best model that has passed its check. It is cheap to call again."""
        with self._loading:
            best = self._best()
            if not best or self._has_failed:
                self._loaded = None
                return
            resident = self._resident(best)
            try:
                if self not in resident.with_terms:
                    resident.with_terms[self] = resident.load().with_terms(self._settings)
                self._loaded = best
            except TalkError as error:
                self._give_up(error)

    def _best(self) -> Candidate | None:
        """Returns the best model that has passed its check, and has a better one fetched if there is one."""
        heard = self._heard_languages
        last = self._choice
        if last and last.heard_languages == heard and time.monotonic() - last.made_at < CHOICE_LASTS_S:
            return last.best
        listed = candidates(self._settings, heard)
        download.fetch_if_due(self._settings, listed, [*listed_languages(self._settings.languages), *heard])
        best = in_use(listed) or in_use(candidates(self._settings))
        self._choice = _Choice(best, heard, time.monotonic())
        return best

    def can_revise(self, parts: Iterable[Part]) -> bool:
        """Tells whether a model is loaded that may improve any of these parts."""
        return any(self._recognizer_for(part) for part in parts)

    def revise(self, parts: list[Part], cancel: Cancel, reply: str = "") -> list[Part]:
        """Returns the parts with the better text. `reply` is what the agent said last. It never waits for a model."""
        return [self._revised(part, cancel, reply) for part in parts]

    def _revised(self, part: Part, cancel: Cancel, reply: str) -> Part:
        recognizer = self._recognizer_for(part)
        if not recognizer:
            return part
        first = part.transcript
        try:
            second = transcribe_again(part, recognizer.after(reply), cancel)
        except Exception as error:
            if not cancel.requested:  # which onnxruntime reports as a failure
                self._give_up(TalkError(f"the second pass failed: {error!r:.200}", "Run `talk models pull`."))
            return part
        language = self._language(first, second)
        has_enough_words = len(words(second.text)) >= LEAST_SHARE_OF_WORDS * len(words(first.text))
        is_better = has_enough_words and fits_language(second.text, language)
        second = replace(second, text=_with_ends_of(first.text, second.text))
        trace("second pass, %s: %r", "taken" if is_better else "discarded", second.text)
        return part._replace(transcript=replace(second, language=language)) if is_better else part

    def _language(self, first: Transcript, second: Transcript) -> str:
        """Returns the part's language. The first pass decides it, unless that was guessing and the second is sure.

        Another script is no such evidence, since Parakeet writes a strong accent in Cyrillic with confidence.
        """
        was_guessing = first.confidence < GUESSING_CONFIDENCE and second.confidence >= SURE_CONFIDENCE
        if not was_guessing or has_foreign_script(second.text, first.language):
            return first.language
        return language_of(second.text, self._settings.languages) or first.language

    def _recognizer_for(self, part: Part) -> Recognizer | None:
        loaded = self._loaded
        if not (loaded and loaded.can_improve(part.transcript)):
            return None
        return self._resident(loaded).with_terms.get(self)

    def _resident(self, candidate: Candidate) -> _ResidentModel:
        """Returns the cache's place for that model, which pushes out any other."""
        return self._cache.kept(ROLE, (candidate.model.folder, candidate.settings), lambda: _ResidentModel(candidate))

    def _give_up(self, error: TalkError) -> None:
        self._has_failed = True
        self._loaded = None
        notice(f"{error} Meanwhile the first recognizer's text stands.")


def second_pass_for(settings: Settings, cache: EngineCache) -> SecondPass | None:
    """Returns a command's second pass, if it is to have one. Call it before the first pass's model is fetched."""
    if why_not(settings):
        return None
    if download.is_new_install(settings):
        download.note_wanted(settings)
    return SecondPass(settings, cache)


def _with_ends_of(first: str, second: str) -> str:
    """Returns the second text with the first one's capital and closing mark, where it lacks them as Parakeet's may."""
    first_word = WORD.search(first)
    second_word = WORD.match(second)
    if first_word and second_word and first_word[0].istitle() and second_word[0] == first_word[0].lower():
        second = first_word[0] + second[second_word.end() :]
    bare = second.removesuffix(",")
    if first.endswith((".", "?", "!")) and not first.endswith("...") and bare[-1:].isalnum():
        return bare + first[-1]
    return second
