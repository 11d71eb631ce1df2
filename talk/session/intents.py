"""Reads the intents that the word judge knows: the user's own, then the built-in ones."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from talk.errors import TalkError
from talk.settings import Settings, settings_file, user_path
from talk.text.languages import language_code
from talk.turn import judge
from talk.yaml_file import read_mapping, unknown_key

BUILT_IN = Path(judge.__file__).with_name("intents.yaml")
KEYS = ("when", "needs")


def load_judge(settings: Settings) -> judge.WordJudge:
    own = user_path(settings.intents) if settings.intents else settings_file().with_name("intents.yaml")
    intents = _read(own) if settings.intents or own.exists() else {}
    intents |= {name: intent for name, intent in _built_in().items() if name not in intents}
    return judge.WordJudge(list(intents.values()), language_code(settings.lang))


@cache  # the service would otherwise parse them for each command
def _built_in() -> dict[str, judge.Intent]:
    return _read(BUILT_IN)


def _read(path: Path) -> dict[str, judge.Intent]:
    return {name: _intent(name, body, path) for name, body in read_mapping(path).items()}


def _intent(name: str, body: object, path: Path) -> judge.Intent:
    malformed = TalkError(
        f"the intent `{name}` in {path} is malformed",
        "It takes `when:` with patterns and, if it needs details, `needs:` with patterns under each detail's name.",
    )

    def patterns(given: object) -> list[re.Pattern[str]]:
        listed = given if isinstance(given, list) else [given]
        if not all(each and isinstance(each, str) for each in listed):
            raise malformed
        try:
            return [re.compile(unicodedata.normalize("NFC", str(each)), re.IGNORECASE) for each in listed]
        except (re.error, OverflowError, RecursionError) as error:
            raise TalkError(f"the intent `{name}` in {path} has a bad pattern: {error}", "Correct it.") from None

    if not isinstance(body, dict) or not isinstance(needs := body.get("needs") or {}, dict):
        raise malformed
    if unknown := body.keys() - KEYS:
        raise unknown_key(unknown.pop(), KEYS, path)
    return judge.Intent(name, patterns(body.get("when")), {detail: patterns(each) for detail, each in needs.items()})
