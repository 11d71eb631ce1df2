"""Puts a host's permission prompt into words, and says whether those words are all that would be allowed."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from talk.hosts.hooks.dictation import can_dictate, dictated
from talk.hosts.hooks.edits import FileChange, file_changes
from talk.hosts.hooks.effects import SHELL_TOOLS
from talk.text.normalize import speakable

LONGEST = 300  # characters of a command or a target
MOST_FILES = 5
MORE = "and more that is on the screen"
TARGET_KEYS = ("file_path", "path", "url", "description")  # what another tool acts on, most telling first
# What else a shell tool may be given without changing what it does. A folder, or leaving the sandbox, does change it.
HARMLESS_KEYS = ("description", "justification", "timeout", "run_in_background")

# Why speech cannot approve a prompt, as the user is told.
TOO_LONG = "it is too long to read out"
UNSAYABLE = "I cannot read all of it out exactly"
HAS_MORE = "it asks for more than the command, such as leaving the sandbox"
OTHER_TOOL = "it is neither a command nor an edit that I can read out"


class Prompt(NamedTuple):
    """A permission prompt, as it is read aloud."""

    text: str
    obstacle: str = ""  # why a voice may not approve it, if there is a reason


def read_back(who: str, tool: str, given: Mapping[str, object], folder: str = "", usual_folder: str = "") -> Prompt:
    """Words an agent's request to use a tool with the `given` input in a folder, which is named if it is unusual."""
    here = Path(os.path.realpath(folder))
    usual = Path(os.path.realpath(usual_folder))
    command_key = "command" if given.get("command") else "cmd"
    command = _command_line(given.get(command_key))
    if tool in SHELL_TOOLS and command:
        place = "" if here == usual else _shown_path(here, usual)
        where = f", in the folder {_dictated_start(place)}" if place else ""
        has_more = any(value for name, value in given.items() if name not in (command_key, *HARMLESS_KEYS))
        obstacle = HAS_MORE if has_more else _obstacle(command) or _obstacle(place)
        return Prompt(f"{who} asks to run{where}: {_dictated_start(command)}.", obstacle)
    if changes := file_changes(tool, given, here):
        return _edit_prompt(who, changes, usual)
    action = f"{who} asks to use {tool.replace('__', ' ')}"
    if command and tool != "apply_patch":
        return Prompt(f"{action}: {_dictated_start(command)}.", OTHER_TOOL)
    for key in TARGET_KEYS:
        if target := given.get(key):
            return Prompt(f"{action}: {str(target)[:LONGEST]}.", OTHER_TOOL)
    return Prompt(f"{action}.", OTHER_TOOL)


def _command_line(command: object) -> str:
    """Returns a command as a shell would be given it, though a host may have sent a list of arguments."""
    if isinstance(command, list):
        return shlex.join(map(str, command))
    return str(command) if command else ""


def _dictated_start(text: str) -> str:
    reading = dictated(text[:LONGEST])
    return f"{reading}, {MORE}" if len(text) > LONGEST else reading


def _obstacle(text: str) -> str:
    """Returns why someone who hears the text dictated could not write it down, if they could not."""
    if len(text) > LONGEST:
        return TOO_LONG
    reading = dictated(text)
    return "" if can_dictate(text) and speakable(reading) == reading else UNSAYABLE


def _edit_prompt(who: str, changes: list[FileChange], folder: Path) -> Prompt:
    clauses = [_described(change, folder) for change in changes[:MOST_FILES]]
    paths = [path for change in changes for path in (change.path, change.moved_to) if path]
    obstacles = [_obstacle(_shown_path(path, folder)) for path in paths]
    text = f"{who} asks to {'; and to '.join(clauses)}"
    if len(changes) > MOST_FILES:
        return Prompt(f"{text}, {MORE}.", TOO_LONG)
    return Prompt(f"{text}.", next(filter(None, obstacles), ""))


def _described(change: FileChange, folder: Path) -> str:
    """Returns a clause such as "edit app dot py, removing 1 line, adding 2 lines"."""
    parts = [f"{change.verb} {_dictated_start(_shown_path(change.path, folder))}"]
    if change.moved_to:
        parts.append(f"moving it to {_dictated_start(_shown_path(change.moved_to, folder))}")
    if change.removed:
        parts.append(f"removing {_lines(change.removed)}")
    if change.verb in ("create", "overwrite"):
        parts.append(f"with {_lines(change.added)}")
    elif change.added:
        parts.append(f"adding {_lines(change.added)}")
    if change.at_every_match:
        parts.append("at every match")
    return ", ".join(parts)


def _shown_path(path: Path, folder: Path) -> str:
    """Returns the path from the folder, or the whole of it if it lies outside."""
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _lines(count: int) -> str:
    return "1 line" if count == 1 else f"{count} lines"
