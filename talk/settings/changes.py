"""Carries a change of the settings file over to settings that a command has already read."""

from copy import replace

from talk.settings import SPECS, Settings

OF_THE_COMMAND = ("agent", "stay", "wait_s", "push_to_talk")  # they say which session it is, and how it was begun


def following_change(own: Settings, before: Settings, after: Settings) -> Settings:
    """Returns `own` with the values that the file gives `after` its change.

    A value that differs from what the file gave `before` came from a flag or a variable, and so it stands.
    """
    if own.settings_folder != after.settings_folder:  # it has read another file
        return own
    from_file = [name for name in SPECS if getattr(own, name) == getattr(before, name)]
    return replace(own, **{name: getattr(after, name) for name in from_file if name not in OF_THE_COMMAND})
