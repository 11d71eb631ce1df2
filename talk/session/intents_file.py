"""Reads the intents that the end of a turn is judged with: the user's own, then the built-in ones."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from talk.errors import TalkError
from talk.notices import notice_sink
from talk.paths import settings_file, user_path
from talk.settings import Settings
from talk.settings.yaml_file import read_mapping, unknown_key
from talk.text.languages import language_code
from talk.turn.intents import Intent, Intents, Pattern

BUILT_IN = Path(__file__).parent.parent / "turn/intents.yaml"
GENERAL = ("chit-chat", "question", "task")  # the built-in intents that name only a kind of sentence
KEYS = ("when", "needs")
LONGEST_SEARCH_S = 0.25


class _UserPattern:
    """A pattern that is given up if it takes too long. `re` would hold up every agent, and mute too, for hours."""

    def __init__(self, pattern: re.Pattern[str], source: str) -> None:
        import regex

        self._pattern = regex.compile(pattern.pattern, regex.IGNORECASE)
        self._source = source
        self._notice = notice_sink()
        self._is_given_up = False

    def search(self, string: str) -> bool:
        return bool(self.finditer(string))

    def finditer(self, string: str) -> list[re.Match[str]]:
        if self._is_given_up:
            return []
        try:
            return list(self._pattern.finditer(string, timeout=LONGEST_SEARCH_S))
        except TimeoutError:
            self._is_given_up = True
            self._notice(f"{self._source} has a pattern that takes too long, and is passed over. Simplify it.")
            return []


def load_intents(settings: Settings) -> Intents:
    """Returns the user's intents, and the built-in ones that they do not replace. Other languages have none."""
    intents = _users_intents(settings)
    for name, intent in _built_in().items():
        intents.setdefault(name, intent)
    return Intents(list(intents.values()) if language_code(settings.lang) == "en" else [])


def _users_intents(settings: Settings) -> dict[str, Intent]:
    """Reads the file that the settings name, or else the one beside the settings file, if it is there."""
    if settings.intents:
        return _read(user_path(settings.intents))
    usual = Path(settings.settings_folder or settings_file().parent, "intents.yaml")
    return _read(usual) if usual.exists() else {}


@cache  # the service would otherwise parse them for each command
def _built_in() -> dict[str, Intent]:
    return _read(BUILT_IN)


def _read(path: Path) -> dict[str, Intent]:
    return {name: _intent(name, body, path) for name, body in read_mapping(path).items()}


def _intent(name: str, body: object, path: Path) -> Intent:
    """Checks and compiles one entry of an intents file."""
    source = f"the intent `{name}` in {path}"
    if not isinstance(body, dict):
        raise _malformed(source)
    needs = body.get("needs") or {}
    if not isinstance(needs, dict):
        raise _malformed(source)
    if unknown := body.keys() - KEYS:
        raise unknown_key(unknown.pop(), KEYS, path)
    is_built_in = path == BUILT_IN
    when = _patterns(body.get("when"), source, is_built_in)
    details = {detail: _patterns(given, source, is_built_in) for detail, given in needs.items()}
    return Intent(name, when, details, is_general=is_built_in and name in GENERAL)


def _patterns(given: object, source: str, is_built_in: bool) -> list[Pattern]:
    """Compiles one pattern or a list of them. The user's own get a limit on their time."""
    listed = given if isinstance(given, list) else [given]
    if not all(each and isinstance(each, str) for each in listed):
        raise _malformed(source)
    try:
        compiled = [re.compile(unicodedata.normalize("NFC", str(each)), re.IGNORECASE) for each in listed]
        return [pattern if is_built_in else _UserPattern(pattern, source) for pattern in compiled]
    except Exception as error:  # each of the two libraries has errors of its own
        raise TalkError(f"{source} has a bad pattern: {error}", "Correct it.") from None


def _malformed(source: str) -> TalkError:
    return TalkError(
        f"{source} is malformed",
        "It takes `when:` with patterns and, if it needs details, `needs:` with patterns under each detail's name.",
    )
