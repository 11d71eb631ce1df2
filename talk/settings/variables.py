"""Finds the environment variables that look like talk's and are not."""

import os
from collections.abc import Iterator

from talk.errors import TalkError
from talk.settings import SPECS

PREFIX = "TALK_"
NOT_SETTINGS = ("TALK_CONFIG", "TALK_RUNTIME_DIR")  # they are needed before any settings file is read
LONGEST_NAME = 100  # characters of an unknown name that are shown and compared


def unknown_variables() -> Iterator[TalkError]:
    """Yields an error for each variable that starts with `TALK_` and is no setting."""
    known = {*NOT_SETTINGS, *(variable for spec in SPECS.values() for variable in spec.env)}
    for name in sorted(os.environ.keys() - known):
        if name.upper().startswith(PREFIX) and os.environ[name]:
            remedy = f"The nearest valid one is {_nearest(name)}."
            yield TalkError(f"the variable {name[:LONGEST_NAME]} is set, but means nothing", remedy)


def _nearest(unknown: str) -> str:
    """Returns the variable that was probably meant.

    People guess a variable from the setting's key or flag, or put the prefix on a name that has none.
    """
    from difflib import get_close_matches

    meant_by_guess = {variable: variable for variable in NOT_SETTINGS}
    for name, spec in SPECS.items():
        meant_by_guess[PREFIX + name.upper()] = spec.env[0]
        for variable in spec.env:
            meant_by_guess[PREFIX + variable.removeprefix(PREFIX)] = variable
    (guess,) = get_close_matches(unknown.upper()[:LONGEST_NAME], meant_by_guess, n=1, cutoff=0)
    return meant_by_guess[guess]
