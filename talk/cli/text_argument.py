"""A command's text, from its arguments or its standard input."""

import re
import sys

import click

from talk.agents.request import MOST_CHARACTERS
from talk.errors import TalkError


class TakesText(click.Command):
    """Its text may start with a dash, as in `- first item`. One word that looks like a flag is still taken for one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option)]
        with_value = {name for each in options if not each.is_flag for name in each.opts}
        # No real argument holds a NUL, which hides the dash from the parser.
        hidden = [
            "\0" * (before not in with_value and _is_dashed_text(each, with_value)) + each
            for before, each in zip(["", *args], args, strict=False)
        ]
        rest = super().parse_args(ctx, hidden)
        if isinstance(text := ctx.params.get("text"), tuple):
            ctx.params["text"] = tuple(each.removeprefix("\0") for each in text)
        elif text:
            ctx.params["text"] = text.removeprefix("\0")
        return rest


def _is_dashed_text(argument: str, with_value: set[str]) -> bool:
    is_flag = re.fullmatch(r"--?(?:[A-Za-z]\S*)?", argument) or argument.partition("=")[0] in with_value
    return argument.startswith("-") and not is_flag


def given_text(arguments: tuple[str, ...]) -> str:
    text = " ".join(arguments)
    if sys.stdin and (text == "-" or not (arguments or sys.stdin.isatty())):
        try:
            text = sys.stdin.read(MOST_CHARACTERS + 1)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:  # as in UTF-16
            raise TalkError("standard input is not UTF-8 text", "Convert it to UTF-8.")
    if len(text) > MOST_CHARACTERS:
        raise TalkError(f"the text is over {MOST_CHARACTERS:,} characters long", "Give it in parts.")
    if not text.strip():
        raise TalkError("there are no words to say", "Give them as an argument, or `-` to read standard input.")
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text
