"""Removes what is not spoken: Markdown's marks, HTML, pictures and control characters."""

import re
import unicodedata
from collections.abc import Mapping

from talk.text.escapes import without_escapes

_HTML = (
    "a|b|i|u|p|br|hr|em|strong|code|pre|kbd|sub|sup|span|div|img|ul|ol|li|h[1-6]|details|summary|blockquote"
    "|table|thead|tbody|tr|td|th|mark|ins|small|center|think|thinking|reasoning"
)
# fmt: off
_SHORTCODES = {
    "white_check_mark": "✅", "heavy_check_mark": "✅", "check": "✅", "ballot_box_with_check": "☑", "x": "❌",
    "heavy_multiplication_x": "❌", "cross_mark": "❌", "negative_squared_cross_mark": "❌", "warning": "⚠",
    "no_entry": "⛔", "no_entry_sign": "🚫", "construction": "🚧", "hourglass": "⌛", "question": "❓",
    "red_circle": "🔴", "yellow_circle": "🟡", "green_circle": "🟢", "+1": "👍", "thumbsup": "👍", "-1": "👎",
    "thumbsdown": "👎",
}
_TICK_BOXES = {" ": "☐", "x": "☑", "X": "☑", "✓": "☑", "✔": "☑", "~": "🚧", "/": "🚧", "-": "⏭", "!": "⚠"}
# fmt: on
_BEGINS_A_LINE = r">+(?:\s|$)|>(?=[^\W\d])|#{1,6}\s|[-*•◦▪](?:\s|$)"  # a quotation, heading or list item
# Each is a character that the text must have, a pattern and its replacement. A chunk may hold one half of a pair, so
# a mark that has no partner is known by its own surroundings.
_MARKS = (
    ("]", r"^\s*\[[^\]^]{1,80}\]: <?https?://\S+(?: \".*\")?$", ""),  # the address for a link elsewhere
    ("", rf"^\s*(?:{_BEGINS_A_LINE}){{1,9}}|\s#{{1,6}}$", ""),
    ("[", r"^\[!([A-Z]+)\]", lambda found: f"{found[1].capitalize()}:"),  # an alert
    ("[", r"(?<!\S)\[([ xX✓✔~/!-])\](?=\s)", lambda found: _TICK_BOXES[found[1]]),
    # A link or image keeps its text, and loses its address. Footnote marks go too.
    ("[", r"(?<!\w)!?\[([^\[\]]{0,240})\](?=\([^()\s]{0,999}+(?:[()]| \"|$)|\[[a-zA-Z][\w -]{0,40}\])", r"\1]]"),
    (
        "]",
        r"(?:\]\]\(|\]\((?=[^()\s]{0,999}[./#]))(?:[^()\s]|\([^()\s]{0,80}\)){0,999}+(?:\s\"[^\"]{0,200}\")?(?:\)|$)",
        "",
    ),
    ("[", r"\]\]\[[\w -]{0,40}\]|\[\^\w{1,20}\]:?|(?<!\S)!?\[(?=[^\[\]]*+$)", ""),
    ("<", rf"(?i)(?<!\w)<(/?)({_HTML}|s|del|strike)>(?=[\s.,;:?!)]|$)", lambda found: _named_if_mentioned(found)),
    ("<", r"<sup>(-?\w{1,9})</sup>", r"^\1"),
    ("<", r"(?i)</?(?:s|del|strike)>", "~~"),
    ("<", rf"(?i)</(?:{_HTML})>|(?<!\w)<(?:{_HTML})(?:\s[\w-]+=[^<>]{{0,240}})?>|<[bh]r ?/?>", " "),
    (":", r"(?<![\w:]):([a-z][a-z_]{2,30}|x|[+-]1):(?![\w:])", lambda found: _emoji(found[1])),
    ("", r"(?<!\S)[:;]-?[()DP](?!\S)|(?:(?<=[.!] )|^)<3$", " "),  # :) and its like
    # A rule, or the trim of a heading such as pytest's.
    ("", r"([-=*_~#])\1{3,}+|^([-=*_~])\2\2(?!\S)|(?<!\S)([-=*_~])\3\3$", " "),
    # Emphasis in pairs, but not `__init__` or the stars of `*.py`.
    ("*", r"(?<![\w/*\\])(\*\*\*?+(?![\s/])|\*(?![\s*./]))(.{1,240}?)(?<![\s\\])\1(?![\d*])", r"\2"),
    ("_", r"(?<![\w/.\\])(?!__[a-z_]+__)(_{1,3}+)(?=\S)(.{1,240}?)(?<![\s_\\])\1(?!\w|\.\w)", r"\2"),
    # Emphasis that goes on in another chunk.
    ("*", r"(?<![\w/*.)\\])\*++(?!(?:kw)?args\b)(?=[^\s./=,)])|(?<=[^\s/*_\\(-])(?<!\d\.)\*++(?![\w(=]|\.\w)", ""),
    ("*", r"(?<=[^\W\d]{2})\*\*(?=[^\W\d]{2})", ""),
    ("_", r"(?<![\w/.\\])_++(?=[A-Z](?![A-Z_])|[^\w\s])|(?<=[^\s_\\])(?<!\\_)_(?![\w*]|\.\w)", ""),
    ("`", r"`+", ""),
    ("\\", r"\\(?=[-+*_`#\[\]()|~!<>])", ""),  # it escapes a mark
)
# The invisible parts of emoji, soft hyphens, zero-width spaces, and marks that reorder words on a screen.
_INVISIBLE = r"(?<![^\W\d_])\u200d|(?<=[\d#*])\ufe0f?\u20e3|[\xad\u200b\u2060\ufe0e\ufe0f]|[\u202a-\u202e\u2066-\u2069]"
# Pictures that the test of category in `_is_picture` would let through.
_LOOK_LIKE_TEXT = "‼⁉ℹ↕↖↙↩↪⤴⤵〰〽™®◻◼◽◾•"
# The marks in a code span are moved to a private range, where no pattern takes them for Markdown.
_MASKS = {ord(mark): 0xE000 + ord(mark) for mark in "*_`~[]<>:;#\\=-&"}
_UNMASKS = {mask: mark for mark, mask in _MASKS.items()}


def as_one_line(text: str) -> str:
    """Returns the text with single spaces, and without escape sequences or characters that cannot be seen."""
    composed = unicodedata.normalize("NFC", without_escapes(text))
    text = "".join(map(_visible_form, composed))
    return " ".join((text if text.isascii() else re.sub(_INVISIBLE, "", text)).split())


def masked(code: str) -> str:
    """Protects the marks in a piece of code from `without_markup`, which puts them back."""
    return code.translate(_MASKS)


def without_markup(text: str, added: Mapping[str, str]) -> str:
    """Removes the markup from one line. Tick boxes become status marks, and what is struck out is said to be."""
    for needed, pattern, replacement in _MARKS:
        if needed in text:
            text = re.sub(pattern, replacement, text)
    if "~~" in text:
        text = _with_strikes_said(text, added)
    return re.sub(r"&#?\w{2,8};", _decode_entity, text).translate(_UNMASKS)


def without_pictures(text: str) -> str:
    return text if text.isascii() else "".join(" " if _is_picture(letter) else letter for letter in text)


def escaped_in_line(word: str) -> str:
    """Returns a word from within a line in a form that keeps its meaning at the start of a chunk."""
    is_mark = word[0] in ">#-*" and re.match(_BEGINS_A_LINE, f"{word} ")
    return f"\\{word}" if is_mark else word


def _named_if_mentioned(tag: re.Match[str]) -> str:
    """Returns an HTML tag's bare name if it is a word of the sentence, as in "a <div> element", and else the tag."""
    is_closing, name = tag.groups()
    before = tag.string[: tag.start()]
    after = tag.string[tag.end() :]
    if name.lower() in ("br", "hr"):  # these do stand between words
        return name if re.search(r"(?i)\b(?:an?|the) $", before) else tag[0]
    has_partner = f"<{name}" in before if is_closing else f"</{name}>" in after
    is_among_words = re.search(r"\w $", before) or (not is_closing and re.match(r" \w", after))
    return name if is_among_words and not has_partner else tag[0]


def _emoji(shortcode: str) -> str:
    """Returns the picture for a code such as `:tada:`. One that names none, such as SQLite's `:memory:`, is a word."""
    from rich.emoji import Emoji

    if shortcode in _SHORTCODES:
        return _SHORTCODES[shortcode]
    written = f":{shortcode}:"
    return shortcode if Emoji.replace(written) == written else " "


def _with_strikes_said(text: str, added: Mapping[str, str]) -> str:
    opening = f", {added['crossed out']}: "
    text = re.sub(r"~~(?=\S)(.{1,240}?)(?<=\S)~~", rf"{opening}\1~~ ", text)
    text = re.sub(r"(?<!\S)~~(?=\S)", opening, text)
    text = re.sub(r"[.,;:]?~~\s*(?:(?:->|=>|[→⇒])\s*)?(?=[^\s.,;:?!)])", f"; {added['now']}: ", text)
    return re.sub(r"~~\s*", "", text)


def _decode_entity(found: re.Match[str]) -> str:
    import html

    return "".join(letter if letter.isprintable() else " " for letter in html.unescape(found[0]))


def _visible_form(letter: str) -> str:
    """Returns the character in the form that the rules know, which is a space if it cannot be shown."""
    is_unit = "\u3371" <= letter <= "\u33df"  # such as ㎏, which Unicode counts among the pictures
    is_styled = "\U0001d400" <= letter <= "\U0001d7ff" or "\u2460" <= letter <= "\u2473"  # bold, or in a circle
    if is_unit or is_styled or letter in "＋－＜＞＝％":
        return unicodedata.normalize("NFKC", letter)
    is_unprintable = unicodedata.category(letter) in ("Cc", "Cs", "Co", "Cn") or letter >= "\U000e0000"
    return " " if is_unprintable or letter == "\ufeff" else letter


def _is_picture(letter: str) -> bool:
    return (unicodedata.category(letter) in ("So", "Sk") and letter >= "\u2300") or letter in _LOOK_LIKE_TEXT
