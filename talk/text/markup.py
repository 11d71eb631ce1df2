"""Removes what cannot be spoken: Markdown's marks, HTML, emoji and control characters."""

import re
import unicodedata

from talk.text.escapes import without_escapes

_HTML = (
    "a|b|i|u|s|p|br|hr|em|strong|code|pre|kbd|sub|sup|span|div|img|ul|ol|li|h[1-6]|details|summary|blockquote"
    "|table|thead|tbody|tr|td|th|mark|del|ins|small|center|think|thinking|reasoning"
)
# Each pattern with its replacement. A chunk may hold one half of a pair, so a mark is known by its own surroundings.
_MARKS = (
    (r"^\s*\[[^\]^]{1,80}\]: \S+[./]\S+.*", ""),  # the address for a link elsewhere
    # The marks of quotations, headings, lists, tick boxes and alerts.
    (r"^\s*(?:>+\s|>(?=[^\W\d])|#{1,6}\s|[-*+•◦▪]\s|\[[ xX]\]\s|\[![A-Z]+\]){1,9}|\s#{1,6}$", ""),
    # A link or image keeps its text, and loses its address. Footnote marks go too.
    (r"(?<!\w)!?\[([^\[\]]{0,240})\](?=\(|\[[\w -]{0,40}\])", r"\1]"),
    (r"\]\((?:[^()\s]|\([^()\s]{0,80}\)){0,999}+(?:\s\"[^\"]{0,200}\")?(?:\)|$)", ""),
    (r"\]\[[\w -]{0,40}\]|\[\^\w{1,20}\]:?|(?<!\S)!?\[(?=[^\[\]]*+$)", ""),
    (rf"(?i)(?<!`)(?:</(?:{_HTML})>|(?<!\w)<(?:{_HTML})(?:\s[\w-]+=[^<>]{{0,240}})?>|<[bh]r ?/?>)", " "),
    (r"(?<![\w:]):(?:[a-z][a-z_]{2,30}|[+-]1):(?![\w:])|(?<!\S)(?:[:;]-?[()DP]|<3)(?!\S)", " "),  # :tada: and :)
    # A backslash that escapes a mark.
    (r"\\(?=[*_`#\[\]()|~!<>])", ""),
    (r"(?<![\w/*])\*(?=\.[a-z])", "\0"),  # the star of *.py is put back afterwards
    # Emphasis, code spans and strikethrough.
    (r"(?<!\*)(?:(?<!\w)\*++(?=\S)|(?<=\S)\*++(?!\w)|(?<=[^\W\d])\*\*+(?=[^\W\d]))|`+|~~+", ""),
    (r"(?<!\w)_+|(?<!_)_++(?!\w)", ""),
    # The invisible parts of emoji, soft hyphens and zero-width spaces.
    (r"(?<![^\W\d_])\u200d|(?<=[\d#*])\ufe0f?\u20e3|[\xad\u200b\u2060\ufe0e\ufe0f]", ""),
    (r"[\u202a-\u202e\u2066-\u2069]", ""),  # they would make a screen show words in another order
    # A space that was left before a full stop or a comma.
    (r"\s(?=[.,](?:\s|$))", ""),
)
# Pictures and marks that the tests of category in `_is_silent` would let through.
_LOOK_LIKE_TEXT = "‼⁉ℹ↔↕↖↗↘↙↩↪⤴⤵〰〽™®◻◼◽◾•\ufeff"


def without_markup(text: str) -> str:
    """Returns the text as one line, with only what can be read aloud."""
    composed = unicodedata.normalize("NFC", without_escapes(text))
    text = "".join(map(_spoken_form, composed))
    text = " ".join(text.split())
    for mark, replacement in _MARKS:
        text = re.sub(mark, replacement, text)
    text = text.replace("\0", "*")
    return re.sub(r"&#?\w{2,8};", _decode_entity, text)


def _decode_entity(found: re.Match[str]) -> str:
    import html

    return "".join(letter if letter.isprintable() else " " for letter in html.unescape(found[0]))


def _spoken_form(letter: str) -> str:
    """Returns the character as a voice should get it, which is a space if it has no sound."""
    if "\u3371" <= letter <= "\u33df":  # units such as ㎏, which Unicode counts among the pictures
        return unicodedata.normalize("NFKC", letter)
    return " " if _is_silent(letter) else letter


def _is_silent(letter: str) -> bool:
    kind = unicodedata.category(letter)
    is_picture = kind in ("So", "Sk") and letter >= "\u2300"
    is_unprintable = kind in ("Cc", "Cs", "Co", "Cn") or letter >= "\U000e0000"
    return is_picture or is_unprintable or letter in _LOOK_LIKE_TEXT
