"""Takes off what is only for the eye: Markdown's marks, HTML, emoji and control characters."""

import re
import unicodedata

from talk.text.escapes import without_escapes

_HTML = (
    "a|b|i|u|s|p|br|hr|em|strong|code|pre|kbd|sub|sup|span|div|img|ul|ol|li|h[1-6]|details|summary|blockquote"
    "|table|thead|tbody|tr|td|th|mark|del|ins|small|center|think|thinking|reasoning"
)
# A piece may hold one half of a pair, so each mark is known by its own surroundings.
_MARKS = (
    (r"^\s*\[[^\]^]{1,80}\]: \S+[./]\S+.*", ""),  # the address for a link elsewhere
    (r"^\s*(?:>+\s|>(?=[^\W\d])|#{1,6}\s|[-*+•◦▪]\s|\[[ xX]\]\s|\[![A-Z]+\]){1,9}|\s#{1,6}$", ""),
    (r"(?<!\w)!?\[([^\[\]]{0,240})\](?=\(|\[[\w -]{0,40}\])", r"\1]"),
    (r"\]\((?:[^()\s]|\([^()\s]{0,80}\)){0,999}+(?:\s\"[^\"]{0,200}\")?(?:\)|$)", ""),
    (r"\]\[[\w -]{0,40}\]|\[\^\w{1,20}\]:?|(?<!\S)!?\[(?=[^\[\]]*+$)", ""),
    (rf"(?i)(?<!`)(?:</(?:{_HTML})>|(?<!\w)<(?:{_HTML})(?:\s[\w-]+=[^<>]{{0,240}})?>|<[bh]r ?/?>)", " "),
    (r"(?<![\w:]):(?:[a-z][a-z_]{2,30}|[+-]1):(?![\w:])|(?<!\S)(?:[:;]-?[()DP]|<3)(?!\S)", " "),  # :tada: and :)
    (r"\\(?=[*_`#\[\]()|~!<>])", ""),
    (r"(?<![\w/*])\*(?=\.[a-z])", "\0"),  # the star of *.py is put back afterwards
    (r"(?<!\*)(?:(?<!\w)\*++(?=\S)|(?<=\S)\*++(?!\w)|(?<=[^\W\d])\*\*+(?=[^\W\d]))|`+|~~+", ""),
    (r"(?<!\w)_+|(?<!_)_++(?!\w)", ""),
    (r"(?<![^\W\d_])\u200d|(?<=[\d#*])\ufe0f?\u20e3|[\xad\u200b\u2060\ufe0e\ufe0f]", ""),
    (r"[\u202a-\u202e\u2066-\u2069]", ""),  # they would make a screen show words in another order
    (r"\s(?=[.,](?:\s|$))", ""),
)
_LOOK_LIKE_TEXT = "‼⁉ℹ↔↕↖↗↘↙↩↪⤴⤵〰〽™®◻◼◽◾•\ufeff"


def unmarked(text: str) -> str:
    text = " ".join("".join(map(_for_the_ear, unicodedata.normalize("NFC", without_escapes(text)))).split())
    for mark, left in _MARKS:
        text = re.sub(mark, left, text)
    return re.sub(r"&#?\w{2,8};", _entity, text.replace("\0", "*"))


def _entity(found: re.Match[str]) -> str:
    import html

    return "".join(letter if letter.isprintable() else " " for letter in html.unescape(found[0]))


def _for_the_ear(letter: str) -> str:
    if "\u3371" <= letter <= "\u33df":  # units such as ㎏, which Unicode counts among the pictures
        return unicodedata.normalize("NFKC", letter)
    return " " if _is_silent(letter) else letter


def _is_silent(letter: str) -> bool:
    kind = unicodedata.category(letter)
    is_picture = kind in ("So", "Sk") and letter >= "\u2300"
    return kind in ("Cc", "Cs", "Co", "Cn") or is_picture or letter in _LOOK_LIKE_TEXT or letter >= "\U000e0000"
