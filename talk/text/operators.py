"""Says signs and operators, which a voice would skip or misread: `numpy<2`, `a || b`, `+42 -17`, `O(n^2)`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

MOST_NESTED_TYPES = 3


class Rule(NamedTuple):
    """A symbol, the added words that are said for it, and patterns for what must stand on either side."""

    symbol: str
    words: str  # phrases are joined by "+"
    before: str = ""
    after: str = ""


OPERAND_BEFORE = r"(?:(?<=[\w)\]'\"%])|(?<=[\w)\]'\"%] ))"
OPERAND_AFTER = r"(?= ?[-+$]?[\w('\"])"
_LETTER_BEFORE = r"(?:(?<=(?<![\w'’-])[a-zA-Z])|(?<=(?<![\w'’-])[a-zA-Z] ))"  # a variable
_LETTER_AFTER = r"(?= ?[b-z](?![\w'’-]))"
_NUMBER_AFTER = r"(?=[$€£]?\.?\d)"
_FILTER_AFTER = r"(?= (?:grep|rg|wc|head|tail|sort|uniq|xargs|jq|tee|sed|awk|less|sh|bash|null|None|undefined)\b)"
# In order: a longer symbol comes before its parts, and a special case before the usual one.
_RULES = (
    Rule("<=>", "double+arrow"),
    Rule("<->", "to and from"),
    Rule("↔", "to and from"),
    Rule("==>", "arrow"),
    Rule("=>", "arrow"),
    Rule("⇒", "arrow"),
    Rule("-->", "to"),
    Rule("->", "returns", before=r"(?:(?<=\))|(?<=\) ))", after=r"(?= ?[^\W\d])"),
    Rule("->", "to"),
    Rule("→", "to"),
    Rule("⟶", "to"),
    Rule("<-", "from", after=r"(?![\d.])"),
    Rule("←", "from"),
    Rule("!==", "strictly+not equal to"),
    Rule("===", "triple+equals"),
    Rule("!=", "not equal to"),
    Rule("<>", "not equal to", before=OPERAND_BEFORE, after=OPERAND_AFTER),
    Rule("≠", "not equal to"),
    Rule("==", "double+equals"),
    Rule("<<", "double+less than"),
    Rule(">>", "double+greater than"),
    Rule("<=", "at most"),
    Rule("≤", "at most"),
    Rule(">=", "at least"),
    Rule("≥", "at least"),
    Rule("<", "less than"),
    Rule(">", "greater than"),
    Rule("≈", "about"),
    Rule("+/-", "plus+or+minus"),
    Rule("±", "plus+or+minus"),
    Rule("-=", "minus+equals"),
    Rule("*=", "times+equals"),
    Rule("/=", "divided by+equals"),
    Rule(":=", "colon+equals"),
    Rule("&&", "and"),
    Rule("||", "or"),
    Rule("??", "double+question mark", before=r"(?<=[\w)\]] )"),
    Rule("?.", "question mark+dot", before=r"(?<=[\w)\]])", after=r"(?=[a-zA-Z_\[(])"),
    Rule("|", "pipe", before=r"(?<=\w)", after=r"(?=\w)"),
    Rule("|", "pipe", after=f"(?:{_FILTER_AFTER}|{_LETTER_AFTER})", before=r"(?<= )"),
    Rule("!!", "double+bang", before=r"(?<![^\s(\[])", after=r"(?=[a-zA-Z_(])"),
    Rule("!", "bang", before=r"(?<![\w!?])", after=r"(?=important\b)"),
    Rule("!", "not", before=r"(?<![^\s(\[=])", after=r"(?=[a-zA-Z_($])"),
    Rule("¬", "not"),
    Rule("**", "to the power of", before=OPERAND_BEFORE, after=r"(?= |-?\d|\w\b)"),
    Rule("**", "double+star", before=r"(?<!/)", after=r"(?!/)"),
    Rule("^2", "squared", before=r"(?<=[\w)])", after=r"(?!\w|\.\d)"),
    Rule("^3", "cubed", before=r"(?<=[\w)])", after=r"(?!\w|\.\d)"),
    Rule("^", "to the power of", before=r"(?<=[\w)])(?<!HEAD)", after=r"(?=-?[\w(])(?!\d+\.\d+\.)"),
    Rule("^", "caret"),
    Rule("*", "times", before=r"(?:(?<=[\d)])|(?<=[\d)] ))", after=OPERAND_AFTER),
    Rule("*", "times", before=OPERAND_BEFORE, after=r"(?= ?-?[\d(])"),
    Rule("*", "times", before=_LETTER_BEFORE, after=OPERAND_AFTER),
    Rule("*", "times", before=r"(?<=[a-z])", after=r"(?=[a-z])"),
    Rule("×", "times"),
    Rule("·", "times", before=r"(?<=[\w)])(?<!\wl)", after=r"(?=[\w(])"),  # but not the Catalan l·l
    Rule("÷", "divided by"),
    Rule("/", "divided by", before=rf"(?<= ){_LETTER_BEFORE}", after=r"(?= \w)"),
    Rule("~", "about", before=r"(?<![\w@])", after=r"(?= ?[-$€£]?\d)(?!\d+\.\d+\.)"),
    Rule("~", "tilde", after=r"(?![/\\])"),
    Rule("/-", "minus", before=r"(?<=\d)", after=r"(?=\d)"),  # +42/-17
    Rule("/−", "minus", before=r"(?<=\d)"),
    Rule("−", "minus"),
    Rule("-", "minus", before=r"(?<=\()", after=r"(?=\))"),
    Rule("--", "minus+minus", before=r"(?<=\w)", after=r"(?![\w-]| \w\w)"),
    Rule("-", "minus", before=r"(?<![\w)\]%.…'’\"/-])", after=_NUMBER_AFTER),
    Rule("–", "minus", before=r"(?<![^\s(])", after=_NUMBER_AFTER),
    Rule("-", "minus", before=r"(?:(?<=\b[a-z])(?<![-'’].)|(?<=\bUTC|\bGMT)|(?<=\)))", after=r"(?=\d)"),
    Rule("-", "minus", before=r"(?<=(?<![\w'’-])[a-z] )", after=r"(?= [\w(])"),
    Rule("-", "minus", before=r"(?<=[\w)] )", after=r"(?= [b-z](?![\w'’-])| \d[\d.]* ?=)"),
    Rule("-", "minus", before=r"(?<=\) )", after=r"(?= \d+(?! ?\w))"),
    Rule("-", "dash", before=r"(?:^|(?<=[\d,:] ))", after=r"(?= \d)"),  # it may be a range, a sign or a pause
    Rule("..", "dot+dot", before=r"(?:(?<=\bcd )|(?<=/))", after=r"(?![\w./\\])"),
    Rule("+", "plus"),
    Rule("=", "equals"),
    Rule("$", "dollar", before=r"(?<!\w)", after=r"(?=[a-zA-Z_{(])(?!\w+/)"),
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", "0123456789-n")
_TYPE_ARGUMENTS = r"(\w?)<(?=[A-Za-z_'/])((?:(?!&&|\|\|| and | or )[\w ,.:\[\]|&?'/-]){1,80})(?<![ -])>(?![\w=])"
_MENU = r"\b(?:Settings|Preferences|File|Edit|View|Tools|Help|Options|Security)(?: > [A-Z]\w*(?: [\w&]+(?= >))?)+"
_POWER_OF_TEN = r"(?<![\w.-])(\d+(?:\.\d+)?)[eE](?:\+|(-))?0?(\d\d?)(?![\w-])"


def with_operators_said(text: str, added: Mapping[str, str]) -> str:
    """Puts words in place of the operators that mean the same in prose and in code."""
    if not text.isascii():
        text = re.sub(r"(?<=[\w)])[⁰¹²³⁴-⁹⁻ⁿ]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}", text)
    if ">" in text:
        text = re.sub(_MENU, lambda found: found[0].replace(" >", f", {added['then']}"), text)
        text = _with_types_said(text, added)
    text = re.sub(_POWER_OF_TEN, r"\1 × 10^\2\3", text)
    text = re.sub(r"\b([OΘΩ])\((?=[\w(])", rf"\1 {added['of']} (", text)
    text = re.sub(r"(?<![\w.])\d{1,3}(?:_\d{3})+\b", lambda found: found[0].replace("_", ","), text)
    text = re.sub(r"(?<![\w.])(\+[\d,]+)-(?=\d+(?![\d-]))", r"\1 -", text)  # +42-17
    text = with_variable_marked(text)
    text = apply_rules(_RULES, text, added)
    text = re.sub(r"(?<=\w)\(\)", "", text)
    text = re.sub(r"\s[|·](?=\s)", ",", text)
    return text if text.isascii() else "".join(map(_named_if_operator, text))


def apply_rules(rules: Iterable[Rule], text: str, added: Mapping[str, str]) -> str:
    for symbol, words, before, after in rules:
        if symbol in text:
            said = " ".join(added[phrase] for phrase in words.split("+"))
            spaced = re.sub(f"{before}{re.escape(symbol)}{after}", f" {said} ", text)
            text = " ".join(spaced.split())
    return text


def with_variable_marked(text: str) -> str:
    """Writes the `a` of `a + b` as a capital, so that it is not read as the article."""
    return re.sub(r"(?<![\w'’./-])a(?= ?(?:[+*/%^|&<>=≠≤≥×÷−]|[!?:-]=|- |\?\?)+ ?[a-z\d]\b)", "A", text)


def is_inside_type(text: str) -> bool:
    """Returns whether the text ends among a type's arguments, as "Map<String," does."""
    return "<" in text and bool(re.search(r"\w<[A-Za-z][^<>]*,$", text))


def _named_if_operator(letter: str) -> str:
    """Says a mathematical symbol that has no rule, such as ∉, by its name in Unicode."""
    is_operator = not letter.isascii() and unicodedata.category(letter) == "Sm"
    return f" {unicodedata.name(letter).lower().replace('-', ' ')} " if is_operator else letter


def _with_types_said(text: str, added: Mapping[str, str]) -> str:
    """Says `List<User>` as "List of User", and a placeholder such as `<name>` without its brackets."""

    def say(found: re.Match[str]) -> str:
        return f"{found[1]} {added['of']} {found[2]}" if found[1] else found[2]

    for _ in range(MOST_NESTED_TYPES):
        text = re.sub(_TYPE_ARGUMENTS, say, text)
    return text
