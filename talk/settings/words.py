"""Settings for the project's own words."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False, eq=False)
class Words:
    pass
