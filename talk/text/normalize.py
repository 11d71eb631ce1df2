"""Turns a chunk of text into the words that are said for it."""

import re
from collections.abc import Mapping

from talk.text.added_words import added_words
from talk.text.blocks import CODE, REST_LEFT_OUT
from talk.text.code_spans import with_code_said
from talk.text.languages import language_code
from talk.text.lookalikes import Lookalikes
from talk.text.markup import as_one_line, without_markup, without_pictures
from talk.text.operators import with_operators_said
from talk.text.speech_tags import without_tags
from talk.text.status_marks import with_status_said
from talk.text.tables import ROWS_LEFT_OUT, TABLE
from talk.text.technical import TechnicalNormalizer
from talk.text.thinking import WithoutThinking

# fmt: off
_CODE_NAMES = {
    "py": "Python", "python": "Python", "js": "JavaScript", "javascript": "JavaScript", "jsx": "JavaScript",
    "ts": "TypeScript", "typescript": "TypeScript", "tsx": "TypeScript", "sh": "shell", "bash": "shell", "zsh": "shell",
    "shell": "shell", "console": "shell", "rust": "Rust", "go": "Go", "java": "Java", "ruby": "Ruby", "c": "C",
    "cpp": "C++", "json": "JSON", "yaml": "YAML", "yml": "YAML", "toml": "TOML", "sql": "SQL", "css": "CSS",
    "diff": "diff",
}
# fmt: on
_PLAIN_PROSE = re.compile(r"(?:(?:[A-Za-z][a-z]{0,30}+)(?:['’-][a-z]{1,30}+)?[,.;:?!]?(?: (?!$)|$))++")


def speakable(chunk: str, language: str = "en", lookalikes: Lookalikes | None = None) -> str:
    """Returns what to say for the chunk, or "" if no word is left. Added words, such as "dot", are in `language`.

    `lookalikes` knows the rest of the reply. Without it, names are told apart only within the chunk.
    """
    if _PLAIN_PROSE.fullmatch(chunk):  # as most first chunks are, whose sound need not wait for the rules to compile
        return chunk
    added = added_words(language)
    if announcement := _announcement(chunk, language, added):
        return f"{announcement[0].upper()}{announcement[1:]}."
    lookalikes = lookalikes or Lookalikes([chunk])
    technical = TechnicalNormalizer(added, lookalikes)
    thinking = WithoutThinking()
    text = thinking.feed(chunk) + thinking.finish()
    text = as_one_line(without_tags(text))
    text = lookalikes.with_names_told_apart(text, added)
    text = with_code_said(text, added)
    text = without_markup(text, added)
    text = with_status_said(text, added)
    text = without_pictures(text)
    text = technical.say_links_and_keys(text)
    text = with_operators_said(text, added)
    text = technical.say_tokens(text)
    return _tidied(text) if any(letter.isalnum() for letter in text) else ""


def _announcement(chunk: str, language: str, added: Mapping[str, str]) -> str:
    """Returns the words for a placeholder, or "" if the chunk is not one."""
    if chunk == TABLE:
        return added["a table"]
    if chunk == REST_LEFT_OUT:
        return added["the rest is left out"]
    if chunk.startswith(ROWS_LEFT_OUT) and (count := chunk.removeprefix(ROWS_LEFT_OUT)).isdecimal():
        return f"{added['rows left out']}: {count}"
    if code := re.fullmatch(rf"{CODE}([\w+#]*)", chunk):
        name = _CODE_NAMES.get(code[1].lower()) if language_code(language) == "en" else None
        return f"a {name} code block" if name else added["a code block"]
    return ""


def _tidied(text: str) -> str:
    """Removes the spaces and commas that are left over where marks have become words."""
    text = " ".join(text.split())
    text = re.sub(r" (?=[.,;:?!)]+(?: |$))|(?<=\() ", "", text)
    return re.sub(r"^[,;: ]+|(?<=[,;:.?!(])[,;](?= |$)|[,;](?=[.;:?!)](?: |$))", "", text).strip()
