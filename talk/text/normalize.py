"""What is said for a piece of text."""

import re

from talk.text.blocks import CODE, TABLE, UNCLOSED
from talk.text.languages import added_words, language_code
from talk.text.markup import unmarked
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


def speakable(piece: str, language: str = "en") -> str:
    """Empty if no word is left. The `language` is that of the words added, such as "dot"."""
    added = added_words(language)
    if piece == TABLE:
        return _sentence(added["a table"])
    if piece == UNCLOSED:
        return _sentence(added["the rest is left out"])
    if code := re.fullmatch(rf"{CODE}([\w+#]*)", piece):
        name = _CODE_NAMES.get(code[1].lower()) if language_code(language) == "en" else None
        return _sentence(f"a {name} code block" if name else added["a code block"])
    thinking = WithoutThinking()
    text = unmarked(without_tags(thinking.feed(piece) + thinking.finish()))
    return TechnicalNormalizer(added).say(text) if any(letter.isalnum() for letter in text) else ""


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
