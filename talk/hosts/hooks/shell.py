"""Splits a shell's command line into its simple commands, if it is plain enough to be sure what it runs."""

import re
from typing import NamedTuple

_WORD_PART = r"""
    '(?P<single>[^']*)'
  | "(?P<double>(?:[^"\\`$]|\\.|\$(?=["\s|)])|\$[A-Za-z_]\w*(?![\w\[]))*)"
  | \\(?P<escaped>[^\n])
  | (?P<variable>\$[A-Za-z_]\w*(?![\w\[]))
  | (?P<bare>[^\s'"\\`$|&;<>(){}\#]+)
"""
_PART = re.compile(_WORD_PART, re.VERBOSE)
_SEPARATOR = re.compile(r"&&|\|\||[|;\n]")
# Those that write no file: to another stream, to nowhere, or from a file with a plain name.
_HARMLESS_REDIRECTION = re.compile(r"(?:[12]?>&[12]|[12]?>[ \t]*/dev/null|<[ \t]*(?!/dev/)[\w./-]+)(?=[ \t\n|;]|&&|$)")
_VARIABLE = re.compile(r"\$\w")
_WILDCARD = re.compile(r"[*?\[^]")
_PATH_START = re.compile(r"[\w./~]")
TALK_PROGRAMS = ("talk", "talk-voice")


class Word(NamedTuple):
    text: str
    may_hide_option: bool = False  # the shell expands it, and could make an option of it


def simple_commands(line: str) -> list[list[Word]] | None:
    """Returns each command's words, or None if the line has more than words, pipes, lists and harmless redirections.

    That rules out substitutions, groups, here-documents, background jobs and output to a file.
    """
    commands: list[list[Word]] = [[]]
    position = 0
    while position < len(line):
        if line[position] in " \t":
            position += 1
        elif separator := _SEPARATOR.match(line, position):
            commands.append([])
            position = separator.end()
        elif redirection := _HARMLESS_REDIRECTION.match(line, position):
            position = redirection.end()
        elif parts := _parts_of_word(line, position):
            commands[-1].append(_word(parts))
            position = parts[-1].end()
        else:
            return None
    return [command for command in commands if command]


def _parts_of_word(line: str, position: int) -> list[re.Match[str]]:
    parts = []
    while part := _PART.match(line, position):
        parts.append(part)
        position = part.end()
    return parts


def _word(parts: list[re.Match[str]]) -> Word:
    text = "".join(part[str(part.lastgroup)] for part in parts)
    if any(part["variable"] for part in parts):  # without quotes it may come to several words
        return Word(text, may_hide_option=True)
    has_wildcard = any(_WILDCARD.search(part["bare"] or "") for part in parts)
    has_variable = any(_VARIABLE.search(part["double"] or "") for part in parts)
    # A word that starts like a path cannot expand to an option, which starts with a dash.
    return Word(text, (has_wildcard or has_variable) and not _PATH_START.match(text))
