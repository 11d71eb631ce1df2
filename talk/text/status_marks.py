"""Says the ticks, crosses and other pictures that carry a result: "✅ lint" is "lint passed"."""

import re
from collections.abc import Mapping

# A tick or a cross in a table of features, where it reports no result.
YES = "|yes|"
NO = "|no|"

TICKS = "✅✔✓🗸"
CROSSES = "❌✗✘✖✕❎⨯🗙☒"
WARNINGS = "⚠🚨"
# fmt: off
_MARKS_BY_WORD = {
    "passed": TICKS, "failed": CROSSES, "warning": WARNINGS, "done": "☑🗹", "to do": "☐⬜🔲◻□",
    "in progress": "🚧🔄", "pending": "⏳⌛⏸", "skipped": "⏭⏩", "blocked": "🚫⛔🛑", "unknown": "❓❔",
    "important": "❗‼", "red": "🔴🟥", "orange": "🟠🟧", "yellow": "🟡🟨", "green": "🟢🟩", "thumbs up": "👍",
    "thumbs down": "👎",
}
# Pictures that are read where they stand, as a word of the sentence.
_WORDS_IN_PLACE = {
    **dict.fromkeys("↑⬆↗🔺📈▲", "up"), **dict.fromkeys("↓⬇↘🔻📉▼", "down"), "➕": "plus", "➖": "minus",
}
# fmt: on
_SYMBOLS = str.maketrans({"➡": "→", "➔": "→", "➜": "→", "⬅": "←", "⌘": " Command ", "⌥": " Option ", "⇧": " Shift "})
_WORD_BY_MARK = {mark: word for word, marks in _MARKS_BY_WORD.items() for mark in marks}
_MARK = f"([{''.join(_WORD_BY_MARK)}])"
_CLAUSE_END = r"((?:[,;.?!]|\s[|·/])(?:\s|$))"
# Things that pass or fail. Anything else with a tick is done, or OK.
_CHECK = (
    r"(?i)(?<![a-z])(?:tests?|specs?|suites?|lint(?:er|ing)?|builds?|checks?|types|type-?check\w*|format(?:ting)?|ci"
    r"|e2e|unit|integration|pytest|jest|mypy|ruff|eslint|tsc|clippy|status|results?|should)(?![a-z])"
)
_DEED = r"(?i)\W*(?:\w{2,}ed|wrote|made|ran|built|set|add|fix|write|run|update)\b"
_FEATURE = r"(?i)\b(?:support\w*|availab\w*|required|enabled|allowed|compatib\w*)\b"
_ADVICE = r"(?i)\W*(?:do|don['’]t|never|avoid|use|prefer|bad|good|wrong|right|(?:in)?correct)\b"
# What the text itself may say, so that the mark adds nothing.
_SAYS_SO = {
    "passed": r"(?i)\b(?:pass(?:e[ds]|ing)?|succe\w+|done|complete|ok)\b",
    "failed": r"(?i)\bfail(?:s|ed|ing|ures?)?\b",
    "skipped": r"(?i)\bskipped\b",
    "warning": r"(?i)\bwarnings?\b",
}
_DOUBT = r"(?i)\b(?:no|not|none|never|0|zero|without|if|should)\b|n['’]t\b"


def with_status_said(text: str, added: Mapping[str, str]) -> str:
    """Puts words in place of the marks that carry a meaning, and leaves other pictures as they are."""
    text = text.replace(YES, added["yes"]).replace(NO, added["no"])
    if text.isascii():
        return text
    text = text.translate(_SYMBOLS)
    text = re.sub(r"^×(?= )|(?<=[,;:] )×(?= \D|$)", "✗", text)  # as some test runners mark a failure
    text = re.sub(r"[⭐★]{2,}☆*|[⭐★]☆+", lambda found: _rating(found[0], added), text)
    for picture, word in _WORDS_IN_PLACE.items():
        text = text.replace(picture, f" {added[word]} ")
    return "".join(_say_clause(clause, added) for clause in re.split(_CLAUSE_END, text))


def is_status_mark(picture: str) -> bool:
    return picture in _WORD_BY_MARK or picture in _WORDS_IN_PLACE


def names_a_check(text: str) -> bool:
    """Returns whether the text names something that passes or fails, such as a test or a build."""
    return bool(re.search(_CHECK, text))


def _rating(stars: str, added: Mapping[str, str]) -> str:
    return f" {len(stars.rstrip('☆'))} {added['stars']} "


def _say_clause(clause: str, added: Mapping[str, str]) -> str:
    """Says each mark with its own label, which is the text after it, or before it in "lint ✅ tests ❌"."""
    parts = re.split(_MARK, clause)
    texts = parts[::2]
    marks = parts[1::2]
    if not marks:
        return clause
    opens_with_mark = not _has_words(texts[0]) or texts[0].rstrip().endswith((":", "("))
    ends_with_label = _has_words(re.sub(r"^ ?\([^()]*\)", "", texts[-1]))  # and not just a remark in parentheses
    if opens_with_mark and ends_with_label:
        said = [_say_before(label, mark, added) for mark, label in zip(marks, texts[1:], strict=True)]
        return texts[0] + ", ".join(said)
    said = [_say_after(label, mark, added) for mark, label in zip(marks, texts, strict=False)]
    rest = f", {texts[-1]}" if ends_with_label else texts[-1]
    return ", ".join(said) + rest


def _say_before(label: str, mark: str, added: Mapping[str, str]) -> str:
    word = _word_for(mark, label, tick="done")
    if not word or _makes_a_phrase(label, word):
        return _say_after(label, mark, added).strip()
    return f"{added[word]}: {label.strip()}"


def _say_after(label: str, mark: str, added: Mapping[str, str]) -> str:
    word = _word_for(mark, label, tick="OK")
    if not word:
        return label
    subject = label.rstrip(" :-–—") if _has_words(label) else label
    needs_pause = _has_words(label) and not _makes_a_phrase(subject, word)
    return f"{subject}{':' if needs_pause else ''} {added[word]}"


def _makes_a_phrase(label: str, word: str) -> bool:
    """Returns whether the two can be said as one, as "lint passed". In a list, a pause would blur which is whose."""
    is_result = word in ("passed", "failed", "OK")
    is_name = re.fullmatch(r"[^\W\d]\w*(?: [^\W\d]\w*)?", label.strip())
    return is_result and bool(is_name) and not re.search(_DOUBT, label) and not _results_in(label)


def _results_in(label: str) -> list[str]:
    return [word for word, pattern in _SAYS_SO.items() if re.search(pattern, label)]


def _word_for(mark: str, label: str, tick: str) -> str:
    """Returns the English for the mark beside this label, or "" if the label says it already.

    `tick` is the word for a tick where nothing has been tested.
    """
    word = _WORD_BY_MARK[mark]
    if _results_in(label) == [word] and not re.search(_DOUBT, label):
        return ""
    if word not in ("passed", "failed"):
        return word
    if re.search(_FEATURE, label) or re.match(_ADVICE, label):
        return "yes" if word == "passed" else "no"
    if word == "passed" and (re.match(_DEED, label) or not names_a_check(label)):
        return tick
    return word


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
