"""Takes a command's text from its arguments or its standard input."""

import re
import sys
from contextlib import suppress

import click

from talk.agents.request import MOST_CHARACTERS
from talk.errors import TalkError

HIDDEN = "\0"  # put before a dash to hide it from the parser; no real argument holds a NUL


class TakesText(click.Command):
    """A command whose text may start with a dash, as in `- first item`. A word that looks like a flag is still one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, self._hide_dashes(args))
        text = ctx.params.get("text")
        if isinstance(text, tuple):
            ctx.params["text"] = tuple(word.removeprefix(HIDDEN) for word in text)
        elif text:
            ctx.params["text"] = text.removeprefix(HIDDEN)
        return rest

    def _hide_dashes(self, arguments: list[str]) -> list[str]:
        """Marks each argument that starts with a dash, and is neither an option nor an option's value."""
        options = [param for param in self.params if isinstance(param, click.Option)]
        options_with_value = {name for option in options if not option.is_flag for name in option.opts}
        marked = []
        previous = ""
        for argument in arguments:
            if previous not in options_with_value and _is_dashed_text(argument, options_with_value):
                marked.append(HIDDEN + argument)
            else:
                marked.append(argument)
            previous = argument
        return marked


def _is_dashed_text(argument: str, options_with_value: set[str]) -> bool:
    looks_like_flag = re.fullmatch(r"--?(?:[A-Za-z]\S*)?", argument)
    sets_option = argument.partition("=")[0] in options_with_value
    return argument.startswith("-") and not (looks_like_flag or sets_option)


def given_text(arguments: tuple[str, ...]) -> str:
    """Joins the arguments, or reads standard input if they are `-` or it is piped. Refuses a blank or huge text."""
    text = " ".join(arguments)
    if sys.stdin:
        is_only_piped = not arguments and not sys.stdin.isatty()
        if text == "-" or is_only_piped:
            text = _read_standard_input()
    if not text.strip():
        raise TalkError("there are no words to say", "Give them as an argument, or `-` to read standard input.")
    return checked_text(text)


def checked_text(text: str) -> str:
    """Returns the text with plain line ends. Refuses a huge one."""
    if len(text) > MOST_CHARACTERS:
        raise TalkError(f"the text is over {MOST_CHARACTERS:,} characters long", "Give it in parts.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_standard_input() -> str:
    """Reads at most one character more than a text may have."""
    with suppress(UnicodeDecodeError):
        text = sys.stdin.read(MOST_CHARACTERS + 1)
        if "\0" not in text:  # as there is in UTF-16
            return text
    raise TalkError("standard input is not UTF-8 text", "Convert it to UTF-8.")
