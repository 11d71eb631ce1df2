"""Puts a host's permission prompt into words, and says whether those words are all that would be allowed."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from talk.hosts.hooks.effects import SHELL_TOOLS
from talk.text.normalize import speakable

LONGEST = 200  # characters of a command or a target
TARGET_KEYS = ("file_path", "path", "url", "description")  # what another tool acts on, most telling first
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
    """A permission prompt, as it is read aloud."""

    text: str
    is_exact: bool  # a listener could write the command down, so their voice may approve it


def read_back(who: str, tool: str, given: Mapping[str, object]) -> Prompt:
    """Words an agent's request to use a tool with the `given` input. Only a plain shell command is ever exact."""
    command_key = "command" if given.get("command") else "cmd"
    command = _command_line(given.get(command_key))
    if tool in SHELL_TOOLS and command:
        has_more = any(value for name, value in given.items() if name not in (command_key, *HARMLESS_KEYS))
        is_exact = _is_plain(command) and not has_more
        return Prompt(f"{who} asks to run: {_spoken_command(command)}.", is_exact)
    action = f"{who} asks to use {tool.replace('__', ' ')}"
    if command and tool != "apply_patch":
        return Prompt(f"{action}: {_spoken_command(command)}.", is_exact=False)
    for key in TARGET_KEYS:
        if target := given.get(key):
            return Prompt(f"{action}: {str(target)[:LONGEST]}.", is_exact=False)
    return Prompt(f"{action}.", is_exact=False)


def _command_line(command: object) -> str:
    """Returns a command as a shell would be given it, though a host may have sent a list of arguments."""
    if isinstance(command, list):
        return shlex.join(map(str, command))
    return str(command) if command else ""


def _spoken_command(command: str) -> str:
    """Words a command's start, with every mark by its name, and short flags letter by letter."""
    start = re.sub(r"(?<!\S)-([a-zA-Z]{1,4})(?!\S)", _spelled_flag, command[:LONGEST])
    named = "".join(f" {MARKS[each]} " if each in MARKS else each for each in start.strip())
    more = ", and more that is on the screen" if len(command) > LONGEST else ""
    return " ".join(named.split()) + more


def _spelled_flag(flag: re.Match[str]) -> str:
    return "-" + " ".join(flag[1].upper())


def _is_plain(command: str) -> bool:
    """Whether someone who hears the command read aloud could write it down in only one way."""
    arguments = command.strip(" ").split(" ")
    if len(command) > LONGEST or not all(map(_PLAIN_ARGUMENT.fullmatch, arguments)):
        return False
    if "dash" in re.split("[ -]", command):  # it could not be told from the mark
        return False
    reading = _spoken_command(command)
    return speakable(reading) == reading  # a hash, for one, is cut short
