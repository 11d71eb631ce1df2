"""Turns a chunk of text into the words that are said for it."""

import re

from talk.text.blocks import CODE, TABLE, UNCLOSED
from talk.text.languages import added_words, language_code
from talk.text.markup import without_markup
from talk.text.speech_tags import without_tags
from talk.text.technical import TechnicalNormalizer
from talk.text.thinking import WithoutThinking

# fmt: off
_CODE_NAMES = {
    "py": "Python", "python": "Python", "js": "JavaScript", "javascript": "JavaScript", "jsx": "JavaScript",
    "ts": "TypeScript", "typescript": "TypeScript", "tsx": "TypeScript", "sh": "shell", "bash": "shell", "zsh": "shell",
    "shell": "shell", "console": "shell", "rust": "Rust", "go": "Go", "java": "Java", "ruby": "Ruby", "c": "C",
    "cpp": "C++", "json": "JSON", "yaml": "YAML", "yml": "YAML", "toml": "TOML", "sql": "SQL", "css": "CSS",
}
# fmt: on


def speakable(chunk: str, language: str = "en") -> str:
    """Returns what to say for the chunk, or "" if no word is left. Added words, such as "dot", are in `language`."""
    added = added_words(language)
    if chunk == TABLE:
        return _as_sentence(added["a table"])
    if chunk == UNCLOSED:
        return _as_sentence(added["the rest is left out"])
    if code := re.fullmatch(rf"{CODE}([\w+#]*)", chunk):
        name = _CODE_NAMES.get(code[1].lower()) if language_code(language) == "en" else None
        return _as_sentence(f"a {name} code block" if name else added["a code block"])
    thinking = WithoutThinking()
    text = thinking.feed(chunk) + thinking.finish()
    text = without_markup(without_tags(text))
    if not any(letter.isalnum() for letter in text):
        return ""
    return TechnicalNormalizer(added).say(text)


def _as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
