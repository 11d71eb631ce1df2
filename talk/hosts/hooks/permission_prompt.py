"""Puts a host's permission prompt into words, and says whether those words are all that would be allowed."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from talk.text.normalize import speakable

LONGEST = 200  # characters of a command or a target
SHELL_TOOLS = ("Bash", "PowerShell", "shell", "exec_command")
# What else a shell tool may be given without changing what it does. A folder, or leaving the sandbox, does change it.
HARMLESS_KEYS = ("description", "justification", "timeout")
# The voice would drop these or shorten a path by them, and in a command any one can change everything.
# fmt: off
MARKS = {
    "-": "dash", ".": "dot", "_": "underscore", "/": "slash", "\\": "backslash", "*": "star", "~": "tilde",
    "$": "dollar", "|": "pipe", "&": "ampersand", ";": "semicolon", ">": "greater than", "<": "less than",
    "=": "equals", "`": "backtick", "\n": "new line",
}
# fmt: on
_PART = r"(?:[a-z]{1,20}[0-9]{0,2}|[0-9]{1,4})"  # no capital, since -d and -D sound alike
_PLAIN_ARGUMENT = re.compile(rf"-{{0,2}}{_PART}(?:-{_PART})*")


class Prompt(NamedTuple):
    text: str
    is_exact: bool  # a listener could write the command down, so their voice may approve it


def read_back(who: str, tool: str, given: Mapping[str, object]) -> Prompt:
    key = "command" if given.get("command") else "cmd"
    command = given.get(key) or ""
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    if tool in SHELL_TOOLS and command:
        has_more = any(value for name, value in given.items() if name not in (key, *HARMLESS_KEYS))
        return Prompt(f"{who} asks to run: {_read_command(str(command))}.", _is_plain(str(command)) and not has_more)
    action = f"{who} asks to use {tool.replace('__', ' ')}"
    if command and tool != "apply_patch":
        return Prompt(f"{action}: {_read_command(str(command))}.", is_exact=False)
    target = next((str(given[key]) for key in ("file_path", "path", "url", "description") if given.get(key)), "")
    return Prompt(f"{action}: {target[:LONGEST]}." if target else f"{action}.", is_exact=False)


def _read_command(command: str) -> str:
    """With every mark by its name, and short flags letter by letter."""
    start = re.sub(r"(?<!\S)-([a-zA-Z]{1,4})(?!\S)", lambda flag: "-" + " ".join(flag[1].upper()), command[:LONGEST])
    named = "".join(f" {MARKS[each]} " if each in MARKS else each for each in start.strip())
    more = ", and more that is on the screen" if len(command) > LONGEST else ""
    return " ".join(named.split()) + more


def _is_plain(command: str) -> bool:
    arguments = command.strip(" ").split(" ")
    if len(command) > LONGEST or not all(map(_PLAIN_ARGUMENT.fullmatch, arguments)):
        return False
    if "dash" in re.split("[ -]", command):  # it could not be told from the mark
        return False
    reading = _read_command(command)
    return speakable(reading) == reading  # a hash, for one, is cut short
