from dataclasses import dataclass

from click import BOOL

from talk.settings.lists import NAMES
from talk.settings.spec import setting


# fmt: off
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Words:
    """Settings for the project's own words."""

    words: str = setting("", NAMES, "TALK_WORDS", "--words",
        "Terms to recognize and spell your way, between commas or `|`. `k8s=kates` also says how one sounds.")
    repository_words: bool = setting(True, BOOL, "TALK_REPOSITORY_WORDS", None,
        "Also recognize the names of the repository's files, branches and dependencies.")
# fmt: on
