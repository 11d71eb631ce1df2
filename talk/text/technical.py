"""Rewrites links, paths, hashes, versions, flags and names as a colleague would say them, and leaves prose alone."""

import re
from collections.abc import Iterable, Mapping

from talk.text.file_paths import ABBREVIATION, FILE, ends_in_file, is_folder_path, is_root, telling_end
from talk.text.lookalikes import Lookalikes, path_components
from talk.text.names import name_parts

LONGEST_TOKEN_CHARACTERS = 240
LONGEST_WORD_LETTERS = 70  # more than in any dictionary
LOOK_BACK_CHARACTERS = 12  # for the word before a token
MOST_SHORT_FLAGS = 3  # after one dash; one more if they have no vowel, and so cannot be a word
SHORTEST_KEY_CHARACTERS = 20
KEY_CHARACTERS_PER_CHANGE = 5  # a random key changes case, or between letter and digit, more often than this
SHORT_PART_LETTERS = 3  # as in "GitHub" and "McDonald"


_TOKEN = r"[^\s()\[\]{}<>\"“”«»,;|=\u2e80-\uffef—–…]"
_ROUTE = r"(?<=/)[\[({][\w.]{1,30}[\])}]"  # a folder such as `[id]`
_TOKENS = rf"(?:{_TOKEN}|{_ROUTE}|(?<=\d),(?=\d))+"
# A link or a key may hold the marks that are operators anywhere else.
_LINKS_AND_KEYS = (
    r"<?(?<![a-z])([a-z]{2,10}://[!#-;=?-~]+)>?"
    r"|(?<![\w./-])((?:www\.|localhost\b|git@|[\w.-]{1,80}\.(?:com|org|net|io|dev|ai)/)[!#-;=?-~]*)"
    rf"|(?<![\w+/.-])([\w+/-]{{{SHORTEST_KEY_CHARACTERS},}}+=?=?)(?!\.?\w)"
)
_URL = r"(?:[a-z]+://(?:[^/@]*@)?|(?=www\.|localhost\b|[\w.-]+\.(?:com|org|net|io|dev|ai)/)|git@)(?:www\.)?"
_VERSION = r"([vV]?)(\d+(?:\.(?:\d+|x))*)(?:[-+.]?((?:a|b|rc|alpha|beta|dev|pre|post)[\w.]*))?"
_DATE_OR_AMOUNT = r"\d\d?\.\d\d?\.(?:19|20)\d\d|[1-9]\d{0,2}(?:\.\d{3})+"  # as much of Europe writes them
# Words in mixed case that are not names in a program.
_BRANDS = r"[ie][A-Z][a-z]+|[a-z]{1,5}OS|[a-z][A-Z]\w?|mRNA|(?:Java|Type)Script|PowerPoint|WordPress|WhatsApp|LaTeX"
# Parts of a name that are said letter by letter.
_SPELLED = r"[b-df-hj-np-tv-xz]{2,4}|io|ai|yml|cli|usr"
_CLOSING_MARKS = ".:!?'’),;]"
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_HASH_OR_RANGE = r"(?:sha\d+[:-]|0x|#)?([\da-f]{7,})(?:\.{2,3}([\da-f]{7,}))?"
_HASH_LABELS = ("commit", "hash", "sha", "id", "uuid", "digest", "checksum", "revision")
# Names that a version follows, which makes 3.10 no decimal.
_VERSIONED = ("version", "python", "node", "go", "ruby", "rust", "php", "java", "typescript", "django", "macos", "ios")
_NUMBERED_PAGE = r"/(pull|issue|merge_request|run|discussion)s?/(\d+)"
_SIGNS = {"*": "star", "@": "at", "$": "dollar", "\\": "backslash", "_": "underscore", "~": "tilde"}


class TechnicalNormalizer:
    """Rewrites the technical tokens of a text.

    A method that is named for a kind of token returns its spoken form, or "" if the token is not of that kind.
    `before` is the word before the token, in lower case.
    """

    def __init__(self, added: Mapping[str, str], lookalikes: Lookalikes) -> None:
        """`added` has words such as "dot" and "slash" in the language that is spoken."""
        self._added = added
        self._lookalikes = lookalikes

    def say_links_and_keys(self, text: str) -> str:
        """Rewrites what is only summed up. That comes first, as the marks in it are no operators."""
        return re.sub(_LINKS_AND_KEYS, self._say_link_or_key, text)

    def say_tokens(self, text: str) -> str:
        return re.sub(_TOKENS, self._say_token, text)

    def _say_link_or_key(self, found: re.Match[str]) -> str:
        if key := found[3]:
            is_key = _is_random_key(key.rstrip("=")) and not re.fullmatch(f"{_UUID}|{_HASH_OR_RANGE}", key.lower())
            return self._added["a long string"] if is_key else key
        token = found[1] or found[2]
        core = token.rstrip(_CLOSING_MARKS)
        said = self._link(core)
        return said + token.removeprefix(core) if said else found[0]

    def _say_token(self, found: re.Match[str]) -> str:
        """Rewrites one token, and keeps the punctuation around it."""
        token = found[0].lstrip("'‘¿¡")
        core = token.rstrip(".:!?'’")
        is_plain_word = core.isalpha() and core[1:].islower() and len(core) < LONGEST_WORD_LETTERS
        if not core or is_plain_word:
            return found[0]
        opening = found[0].removesuffix(token)
        closing = token.removeprefix(core)
        said = self._code(core[:LONGEST_TOKEN_CHARACTERS], _word_before(found)) or self._say_names(core)
        return opening + said + closing

    def _link(self, token: str) -> str:
        """Says a link by its host, and by its number if it leads to a pull request or the like."""
        if token.startswith("file://"):
            return self._code(token.removeprefix("file://")[:LONGEST_TOKEN_CHARACTERS])
        link = re.fullmatch(rf"{_URL}([\w.-]+)(?::(\d+))?([/?#:].*)?", token[:LONGEST_TOKEN_CHARACTERS])
        if not link:
            return ""
        host, port, rest = link.groups("")
        said = self._say_host(host, port)
        if page := re.search(_NUMBERED_PAGE, rest):
            said += f", {page[1].replace('_', ' ')} {page[2]}"
        return f"{self._added['a link to']} {said}" if rest.strip("/") else said

    def _code(self, token: str, before: str = "") -> str:
        """Says any kind of technical token but a link or a bare name."""
        if len(token) >= LONGEST_WORD_LETTERS and re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", token):
            return self._added["a long string"]
        return (
            self._flag(token)
            or self._file_and_line(token)
            or self._ip_address_and_port(token)
            or self._numbered_item(token, before)
            or self._at_pair(token)
            or self._hash(token, before)
            or self._version(token, before)
            or self._path(token)
        )

    def _flag(self, token: str) -> str:
        """Says `-rf` by its letters, and `--dry-run` by its words."""
        flag = re.fullmatch(r"(--?)([a-zA-Z][\w-]*)", token)
        if not flag:
            return ""
        dashes, name = flag.groups()
        most_letters = MOST_SHORT_FLAGS if re.search("[aeiou]", name) else MOST_SHORT_FLAGS + 1
        is_spelled = dashes == "-" and len(name) <= most_letters
        said_dashes = [self._added["dash"]] * len(dashes)
        said_name = _spelled(name) if is_spelled else _say_parts(name)
        return " ".join([*said_dashes, said_name])

    def _file_and_line(self, token: str) -> str:
        """Says `app.py:42`, `app.py:42:7` or `app.py#L4-L9`."""
        found = re.fullmatch(rf"(.*{FILE})(?::|#L)(\d+)(?:-L?(\d+)|:(\d+))?", token)
        if not found:
            return ""
        file, first_line, last_line, column = found.groups()
        lines = f"{first_line} {self._added['to']} {last_line}" if last_line else first_line
        said_file = self._path(file) or self._say_name(file)
        said = f"{said_file}, {self._added['line']} {lines}"
        return f"{said}, {self._added['column']} {column}" if column else said

    def _ip_address_and_port(self, token: str) -> str:
        found = re.fullmatch(r"(\d+(?:\.\d+){3}):(\d+)", token)
        return self._say_host(found[1], found[2]) if found else ""

    def _numbered_item(self, token: str, before: str) -> str:
        """Says a number after a hash sign."""
        if not re.fullmatch(r"#\d{1,5}", token):
            return ""
        number = token.removeprefix("#")
        return number if before in ("issue", "pr", "number") else f"{self._added['number']} {number}"

    def _at_pair(self, token: str) -> str:
        """Says an e-mail address, or a package at a version."""
        pair = re.fullmatch(r"(@?[^@]+)@([\w.-]*)", token)
        if not pair:
            return ""
        left, right = pair.groups()
        said_left = self._path(left) or self._say_name(left)
        said_right = self._code(right) or self._say_name(right)
        return f"{said_left} {self._added['at']} {said_right}"

    def _hash(self, token: str, before: str = "") -> str:
        """Says a UUID or a hash by its first characters, and a random key as "a long string"."""
        is_labelled = before.rstrip(":") in _HASH_LABELS
        if re.fullmatch(_UUID, token, re.IGNORECASE):
            return self._say_hash_start(token) if is_labelled else f"ID {self._say_hash_start(token)}"
        found = re.fullmatch(_HASH_OR_RANGE, token, re.IGNORECASE)
        if found and (token.startswith("0x") or _is_hash(found[1], before)):
            said = self._say_hash_start(found[1])
            if found[2]:
                said += f" {self._added['to']} {self._say_hash_start(found[2])}"
            return said if is_labelled else f"hash {said}"
        return self._added["a long string"] if _is_random_key(token) else ""

    def _version(self, token: str, before: str = "") -> str:
        """Says a version number by number. One such as 2.10 counts only if something shows that it is no decimal."""
        found = re.fullmatch(_VERSION, token)
        if not found or re.fullmatch(_DATE_OR_AMOUNT, token):
            return ""
        prefix, dotted, stage = found.groups("")
        numbers = dotted.split(".")
        is_labelled = before in ("version", self._added["version"].lower())
        is_no_decimal = len(numbers) == 2 and (is_labelled or before in _VERSIONED or stage or "x" in numbers)
        if not (prefix or len(numbers) > 2 or is_no_decimal):
            return ""
        is_ip_address = len(numbers) == 4
        said_numbers = self._join("dot" if is_ip_address else "point", numbers)
        said_stage = _say_parts(re.sub(r"(?<=[a-z])(?=\d)", " ", stage))
        said = f"{said_numbers} {said_stage}".strip()
        return f"{self._added['version']} {said}" if prefix and not is_labelled else said

    def _path(self, token: str) -> str:
        """Says a file by its name and folder, and a folder by the last components of its path."""
        has_separator = "/" in token or "\\" in token
        if not has_separator or not re.search(r"[^\W\d]|[*~]|\./", token):
            return ""
        components = path_components(token)
        is_file = ends_in_file(components)
        if not (is_file or is_folder_path(token)):
            return ""
        telling = telling_end(components, self._lookalikes.paths_like(components))
        *folders, last = telling
        is_in_order = not is_file or all(map(is_root, folders)) or "*" in token
        if is_in_order:
            return self._say_in_order(telling)
        return f"{self._say_component(last)} {self._added['in']} {self._say_in_order(folders)}"

    def _say_in_order(self, components: list[str]) -> str:
        return self._join("slash", map(self._say_component, components)).strip() or self._added["slash"]

    def _say_component(self, component: str) -> str:
        if component == "/":
            return ""  # the slash after it says it
        if component == "~":
            return self._added["home"]
        return self._hash(component) or self._version(component) or self._say_dotted(component)

    def _say_hash_start(self, digits: str) -> str:
        return _spelled(self._lookalikes.telling_start(digits))

    def _say_host(self, host: str, port: str) -> str:
        said = self._say_dotted(host)
        return f"{said} {self._added['port']} {port}" if port else said

    def _say_names(self, token: str) -> str:
        """Says each of the names that slashes separate, in a token that is no path."""
        if len(token) > LONGEST_TOKEN_CHARACTERS:
            return token
        return "/".join(map(self._say_name, token.split("/")))

    def _say_name(self, token: str) -> str:
        """Says the name of a file, a package or something in a program. Any other token is returned as it is."""
        is_c_file = re.fullmatch(r"[a-z]{2}\.[ch]", token)
        if re.fullmatch(ABBREVIATION, token) and not is_c_file:
            return token
        if re.fullmatch(rf"(?:{FILE}|[\w.$-]*\.[^\W\d]\w*)(?:['’]s)?", token) and ".." not in token:
            return self._say_dotted(token)
        if pinned := re.fullmatch(r"([a-zA-Z][\w-]*)[-:](v?\d+\.\d+\.\d+\S*)", token):
            package, version = pinned.groups()
            return f"{self._say_name(package)} {self._version(version) or version}"
        if "::" in token:
            return " ".join(map(self._say_name, token.split("::")))
        if any(sign in token for sign in "_*@\\") or _is_camel_case_name(token):
            return self._say_dotted(token)
        return token

    def _say_dotted(self, token: str) -> str:
        return self._join("dot", map(self._say_with_signs, token.split("."))).strip()

    def _say_with_signs(self, name: str) -> str:
        """Says a name with its stars and other signs. An underscore is said only at either end."""
        if dunder := re.fullmatch(r"__([^_].*)__", name):
            return f"dunder {self._say_with_signs(dunder[1])}"
        said = []
        for part in re.findall(r"(?:[^\W_]|_++(?=[^\W_])(?<=[^\W_]_)|['’-])++|[^\[\](){}]", name):
            if part in _SIGNS:
                said.append(self._added[_SIGNS[part]])
            else:
                said.append(_say_parts(part) or part.strip("-"))
        return " ".join(said)

    def _join(self, word: str, items: Iterable[str]) -> str:
        """Joins the items with one of the added words."""
        return f" {self._added[word]} ".join(items)


def _word_before(found: re.Match[str]) -> str:
    start = max(found.start() - LOOK_BACK_CHARACTERS, 0)
    earlier = found.string[start : found.start()].lower().split()
    return earlier[-1] if earlier else ""


def _is_hash(digits: str, before: str) -> bool:
    """Returns whether hexadecimal digits are a hash, and not a number or a word such as "defaced"."""
    if digits.isdigit():
        return before == "commit"
    return not digits.isalpha() and digits.lower() != "ed25519"


def _is_random_key(token: str) -> bool:
    if len(token) < SHORTEST_KEY_CHARACTERS or not re.search(r"\d", token) or not re.fullmatch(r"[\w+/-]+", token):
        return False
    changes = re.findall(r"[a-z][A-Z\d]|\d[a-zA-Z]|[A-Z]\d", token)  # many in a key, and few in a long name
    return len(changes) > len(token) / KEY_CHARACTERS_PER_CHANGE


def _is_camel_case_name(token: str) -> bool:
    """Returns whether the token is a name in a program, which "GitHub", "McDonald" and "PhD" are not."""
    parts = name_parts(token)
    if len(parts) < 2 or not token.isalnum() or token[0].isdigit() or token.isupper() or re.fullmatch(_BRANDS, token):
        return False
    return token[0].islower() or len(parts) > 2 or min(map(len, parts)) > SHORT_PART_LETTERS


def _say_parts(name: str) -> str:
    """Says a name word by word, and spells out the words that cannot be pronounced."""
    name, is_possessive = re.subn(r"['’]s$", "", name)
    parts = [_spelled(part) if re.fullmatch(_SPELLED, part) else part for part in name_parts(name)]
    said = " ".join(parts)
    return f"{said}'s" if is_possessive else said


def _spelled(letters: str) -> str:
    return " ".join(letters.upper())
