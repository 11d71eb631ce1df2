"""A command's text, from its arguments or its standard input."""

import sys

from talk.errors import TalkError

MOST_CHARACTERS = 1_000_000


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
    return text
