"""The models that may make the second pass, and what is known of each on this machine."""

import json
from collections.abc import Iterable
from copy import replace
from pathlib import Path
from typing import Literal, NamedTuple

from talk import memory_limit
from talk.fs import private_folder, write_atomic
from talk.models.store import CHECKSUMS, Model, loading
from talk.paths import user_folder
from talk.settings import Settings
from talk.settings.engines import LocalRecognizerSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs, Transcript
from talk.stt.registry import chosen_recognizers
from talk.text.languages import language_code, listed_languages
from talk.text.words import words

LEAST_MEMORY = 3.5 * memory_limit.GB  # what a machine that is sold with 4 GB reports

State = Literal["missing", "refused", "unchecked", "failed", "passed"]


class Candidate(NamedTuple):
    """A model that may make the second pass, with the engine that runs it."""

    model: Model
    engine: RecognizerEngine[LocalRecognizerSettings]
    settings: LocalRecognizerSettings
    download: str  # its size, for people to read
    guessed_languages: frozenset[str] | None  # those that it tells apart by itself, or None if it is told which

    def knows(self, language: str) -> bool:
        return self.guessed_languages is None or language in self.guessed_languages

    def can_improve(self, first: Transcript) -> bool:
        """Tells whether the model may do better than the first pass did.

        Parakeet cannot be told the language, and from a lone word it often guesses wrong: "nein" for "nine".
        """
        fewest_words = 2 if self.guessed_languages else 1
        return self.knows(first.language) and len(words(first.text)) >= fewest_words

    def load(self) -> Recognizer:
        with loading(self.model):
            return self.engine.create(self.settings, RecognizerInputs([self.model.folder]))

    @property
    def state(self) -> State:
        if not self.model.ready:
            return "refused" if self.model.refused else "missing"
        match self.fault:
            case None:
                return "unchecked"
            case "":
                return "passed"
        return "failed"

    @property
    def fault(self) -> str | None:
        """Returns why the model failed its check, "" if it passed, and None if these files have not been checked."""
        try:
            fault: str | None = json.loads(self._check_file.read_bytes()).get(self._identity)
        except OSError, ValueError:
            return None
        return fault

    def record_check(self, fault: str) -> None:
        private_folder(self._check_file.parent)
        write_atomic(self._check_file, json.dumps({self._identity: fault}).encode())

    @property
    def _identity(self) -> str:
        """Changes when the model is prepared anew."""
        return str((self.model.folder / CHECKSUMS).stat().st_mtime_ns)

    @property
    def _check_file(self) -> Path:
        return machine_folder() / f"{self.model.folder.name}.json"


def machine_folder() -> Path:
    """Returns the folder for what holds on this machine alone. The models' own folder may be copied to another."""
    return user_folder("cache") / "second-pass"


def why_not(settings: Settings) -> str:
    """Returns why these settings, or this machine's memory, leave no room for a second pass. Otherwise it is ""."""
    if not settings.second_pass:
        return "it is turned off"
    if settings.stt_model or [choice.name for choice in chosen_recognizers(settings)] != ["whisper"]:
        return "the settings name the recognizer"
    if memory_limit.installed() < LEAST_MEMORY:
        return "this machine has less than 4 GB of memory"
    if memory_limit.allowed() < memory_limit.FOR_THE_SECOND_PASS:
        return "a limit on memory (`ulimit`) leaves too little for it"
    return ""


def candidates(settings: Settings, heard_languages: Iterable[str] = ()) -> list[Candidate]:
    """Returns the models that know the settings' languages and those that were heard, the best first."""
    from talk.stt import parakeet, whisper

    languages = {language_code(settings.lang), *listed_languages(settings.languages), *heard_languages}
    offers = [
        (parakeet.ENGINE, parakeet.DEFAULT_NAME, "2.5 GB", parakeet.LANGUAGES),
        (whisper.ENGINE, "small", "970 MB", None),
    ]
    found = []
    for engine, name, download, guessed_languages in offers:
        own_settings = replace(settings.part(LocalRecognizerSettings), stt_model=name)
        (model,) = engine.models(own_settings)
        found.append(Candidate(model, engine, own_settings, download, guessed_languages))
    return [each for each in found if all(map(each.knows, languages))]


def in_use(listed: Iterable[Candidate]) -> Candidate | None:
    """Returns the best model that has passed its check."""
    return next((each for each in listed if each.state == "passed"), None)


def next_to_try(listed: Iterable[Candidate]) -> Candidate | None:
    """Returns the best model that has yet to be fetched or checked, unless a better one has passed."""
    best = next((each for each in listed if each.state not in ("refused", "failed")), None)
    return best if best and best.state != "passed" else None
