"""Says the marks that mean more between backticks than in prose, such as the minus of `end - start`."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import groupby

from talk.text.markup import masked
from talk.text.operators import OPERAND_AFTER, Rule, apply_rules, with_variable_marked

MOST_REPEATS = 3  # of a mark that is named each time; more are counted

_SPAN = r"(?<![`\\])(`++)(.+?)(?<!`)\1(?!`)"
_QUOTED_MARKS = r"""(?<![^\s(])(["'])(?!\1)([!-&(-/:-@\[-_{-~]{1,3})\1(?=[\s.,;:?!)]|$)"""  # as in: split it at "_"
_LINK = r"(\w{2,10}://\S+|git@\S+)"
_SPACED_OPERAND = r"(?<=[\w)\]'\"] )"
_FILE_AFTER = r"(?= ?(?:[~.]*/\w|[\w-]+\.(?:txt|log|json|md|csv|sql|ya?ml|out|env)\b|\.[a-z]))"
_RULES = (
    Rule(">&", "into+ampersand"),
    Rule(">>", "appended to", before=r"(?<=[ \d])", after=_FILE_AFTER),
    Rule(">", "into", before=r"(?<=[ \d&])", after=_FILE_AFTER),
    Rule("[]", "empty brackets"),
    Rule("{}", "empty braces"),
    Rule('""', "empty string", before=r'(?<![\w"])', after=r'(?![\w"])'),
    Rule("''", "empty string", before=r"(?<![\w'])", after=r"(?![\w'])"),
    Rule("...", "dot+dot+dot", before=r"(?<![\w.])", after=r"(?=\w)"),
    Rule("...", "dot+dot+dot", before=r"(?<=[\w/])", after=r"(?=\w|$)"),
    Rule("..", "dot+dot", before=r"(?<![./])", after=r"(?![./\\])(?![\da-f]{7})"),
    Rule(".", "dot", before=r"(?<= )", after=r"(?= |$)"),
    Rule("/", "slash", before=r"(?<= )", after=r"$"),
    Rule("--", "dash+dash", before=r"(?<= )", after=r"(?= |$)"),
    Rule("--", "minus+minus", before=r"(?<=\w)", after=r"(?![\w>-])"),
    Rule("-", "minus", before=_SPACED_OPERAND, after=r"(?= )"),
    Rule("-", "minus", before=r"(?<=(?<![\w-])[a-zA-Z])", after=r"(?=[a-z](?![\w-]))"),
    Rule("-", "minus", before=r"(?:(?<=[(\[=*/+])|(?<=[=*/+<>] )|(?<=return ))", after=r"(?=[a-zA-Z_(])"),
    Rule("-", "minus", before=r"(?<=[\w)\]])", after=r"(?=\d+[\])]|\w+\])"),
    Rule("-", "minus", before=r"^", after=r"(?= \d)"),
    Rule("-", "dash", before=r"(?<=[a-z]{2})", after=r"(?=\d(?![\w.-]))"),  # `count-1` or `us-east-1`
    Rule("-", "dash", before=r"(?<= )", after=r"$"),
    Rule("*", "times", before=rf"{_SPACED_OPERAND}(?<![A-Z]{{4}} )(?<!import )(?<!select )", after=r"(?= [\w(])"),
    Rule("//", "double+slash", before=r"(?<![:/])"),
    Rule("/", "divided by", before=_SPACED_OPERAND, after=r"(?= [\w(-])"),
    Rule("/", "divided by", before=r"(?<=\))", after=OPERAND_AFTER),
    Rule("%", "modulo", before=_SPACED_OPERAND, after=r"(?= [\w(])"),
    Rule("$", "dollar", after=r"(?=\d(?!\w|[.,]\d))"),  # an argument, and no price
    Rule("|", "pipe", before=r"(?<!\|)", after=r"(?!\|)"),
    Rule("&", "ampersand", before=r"(?<!&)", after=r"(?!&)"),
    Rule("?", "question mark", before=r"(?<!\?)", after=r"(?!\?|\.[a-zA-Z_\[(])"),
    Rule("!", "bang", before=r"(?<=[\w)\]#])", after=r"(?!=)"),
    Rule("!", "not", before=r"(?<![^ (])", after=r"(?= )"),
    Rule(":", "colon", before=r"(?<=\[)"),
    Rule(":", "colon", after=r"(?=\])"),
    Rule(":", "colon", before=r"(?<= )", after=r"(?= )"),
    Rule("\\", "backslash", before=r"(?<![\w:.\\])", after=r"(?!\w+\\)"),
)
# Parentheses that group operands, as they hold an operator and stand beside another.
_GROUPED = r"\((?=[^()]*?(?:[-+*/%]|\|\||&&| and | or ))([^()]{1,80})\)"
_GROUPS = (rf"(?:(?<=[!*/-])|(?<=[*/&|-] )|(?<=not )|(?<=and )){_GROUPED}", rf"(?<![\w)\]$]){_GROUPED}(?= ?[*/%^&|])")
# fmt: off
_NAMES = {
    ".": "dot", "/": "slash", "\\": "backslash", "-": "dash", "_": "underscore", "@": "at", "*": "star", "|": "pipe",
    "^": "caret", "~": "tilde", "$": "dollar", "!": "bang", "<": "less than", ">": "greater than", "=": "equals",
    "+": "plus", "(": "open paren", ")": "close paren", ":": "colon", "&": "ampersand", "?": "question mark",
}
# fmt: on
_SAID_AS_OPERATORS = ("==", "===", "!=", "!==", "=>", "[]", "{}", '""', "''")


def with_code_said(text: str, added: Mapping[str, str]) -> str:
    """Takes the backticks off each code span, says its own marks, and masks the rest against `without_markup`.

    Marks that stand alone between quotes are named too.
    """
    if "`" in text:
        text = re.sub(_SPAN, lambda found: masked(_say_code(found[2].strip(), added)), text)
    return re.sub(_QUOTED_MARKS, lambda found: masked(_say_code(found[2], added)), text)


def is_inside_code_span(text: str) -> bool:
    """Returns whether the text ends within backticks."""
    return "`" in text and "`" in re.sub(rf"{_SPAN}|\\`", "", text)


def _say_code(code: str, added: Mapping[str, str]) -> str:
    if code.isascii() and not any(map(str.isalnum, code)) and code not in _SAID_AS_OPERATORS:
        return " ".join(_name_run(mark, len(list(run)), added) for mark, run in groupby(code) if mark != " ")
    parts = re.split(_LINK, code)
    is_command = " " in code
    parts[::2] = [_say_marks(part, is_command, added) for part in parts[::2]]
    return " ".join(filter(None, parts))


def _say_marks(code: str, is_command: bool, added: Mapping[str, str]) -> str:
    code = with_variable_marked(code)
    for group in _GROUPS:
        code = re.sub(group, rf" {added['open paren']} \1 {added['close paren']} ", code)
    code = apply_rules(_RULES, " ".join(code.split()), added)
    # What a command acts on is said whole and in order. So is a pair, which may be a branch or a division.
    if is_command or re.fullmatch(r"[\w-]+/[\w-]+", code):
        code = re.sub(r"(?<![^ ])~(?=/)", added["home"], code)
        code = re.sub(r"(?<![^ /])\.\.(?=/)", f"{added['dot']} {added['dot']}", code)
        code = re.sub(r"(?<![^ ])\.(?=/)", added["dot"], code)
        code = re.sub(r"(?<!<)/(?![>=])", f" {added['slash']} ", code)
    return code


def _name_run(mark: str, count: int, added: Mapping[str, str]) -> str:
    name = added[_NAMES[mark]] if mark in _NAMES else unicodedata.name(mark).lower()
    return " ".join([name] * count) if count <= MOST_REPEATS else f"{count} {added['times']} {name}"
