"""Links, paths, hashes, versions, flags and names, as a colleague would say them. Prose is left as it is."""

import re
from collections.abc import Mapping

from talk.text.names import name_parts

HASH_CHARACTERS = 4
LONGEST_TOKEN = 240
LONGEST_WORD = 70  # letters: more than in any dictionary

_TOKEN = r"[^\s()\[\]{}<>\"“”«»,;|=\u2e80-\uffef—–…]"
# A link may hold the marks that end any other token.
_TOKENS = rf"(?<![a-z])[a-z]{{2,10}}://[!#-;=?-~]+|{_TOKEN}+(?:(?<=\d),(?=\d){_TOKEN}+)*"
_URL = r"(?:[a-z]+://(?:[^/@]*@)?|(?=www\.|localhost\b|[\w.-]+\.(?:com|org|net|io|dev|ai)/)|git@)(?:www\.)?"
_VERSION = r"([vV]?)(\d+(?:\.(?:\d+|x))*)(?:[-+.]?((?:a|b|rc|alpha|beta|dev|pre|post)[\w.]*))?"
_DATE_OR_AMOUNT = r"\d\d?\.\d\d?\.(?:19|20)\d\d|[1-9]\d{0,2}(?:\.\d{3})+"  # as much of Europe writes them
_FILE = r"[\w.*@-]*[\w*]?\.[a-zA-Z][a-zA-Z\d]{0,7}"
_ABBREVIATION = r"(?:[^\W\d]{1,2}\.)+[^\W\d]|p\.ej"
_BRANDS = r"[ie][A-Z][a-z]+|[a-z]{1,5}OS|[a-z][A-Z]\w?|mRNA|(?:Java|Type)Script|PowerPoint|WordPress|WhatsApp|LaTeX"
_SPELLED = r"[b-df-hj-np-tv-xz]{2,4}|io|ai|yml|cli|usr"


class TechnicalNormalizer:
    def __init__(self, added: Mapping[str, str]) -> None:
        self._word = added

    def say(self, text: str) -> str:
        text = re.sub(r"(?<![-=<])(?:--?>|=>|[→⇒⟶])", f" {self._word['to']} ", text)
        text = re.sub(r"(?<=\w)\(\)|<(\w+://[^<>\s]+)>", r"\1", text)
        text = re.sub(r"(?<=\w)(?=[=<>!~]=|=[^\s=])|(?<==)(?=\w)", " ", re.sub(_TOKENS, self._token, text))
        return " ".join(re.sub(r"\s\|(?=\s)", ",", text).split())

    def _token(self, found: re.Match[str]) -> str:
        token = found[0].lstrip("'‘¿¡")
        core = token.rstrip(".:!?'’),;]")
        if not core or (core.isalpha() and core[1:].islower() and len(core) < LONGEST_WORD):
            return found[0]
        before = found.string[max(found.start() - 12, 0) : found.start()].lower().split() or [""]
        said = self._link(core) or self._code(core[:LONGEST_TOKEN], before[-1]) or self._prose(core)
        return found[0].removesuffix(token) + said + token[len(core) :]

    def _prose(self, token: str) -> str:
        return token if len(token) > LONGEST_TOKEN else "/".join(map(self._name, token.split("/")))

    def _link(self, token: str) -> str:
        if token.startswith("file://"):
            return self._code(token.removeprefix("file://")[:LONGEST_TOKEN], "")
        link = re.fullmatch(rf"{_URL}([\w.-]+)(?::(\d+))?([/?#:].*)?", token[:LONGEST_TOKEN])
        if not link:
            return ""
        host, port, rest = link.groups("")
        place = self._dotted(host) + (f" {self._word['port']} {port}" if port else "")
        return f"{self._word['a link to']} {place}" if rest.strip("/") else place

    def _code(self, token: str, before: str) -> str:
        if len(token) >= LONGEST_WORD and re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", token):
            return self._word["a long string"]
        if flag := re.fullmatch(r"(--?)([a-zA-Z][\w-]*)", token):
            letters = flag[1] == "-" and len(flag[2]) <= 3 + (not re.search("[aeiou]", flag[2]))
            name = " ".join(flag[2].upper()) if letters else self._parts(flag[2])
            return f"{self._word['dash']} " * len(flag[1]) + name
        if place := re.fullmatch(rf"(.*{_FILE})(?::|#L)(\d+)(?:-L?(\d+)|:\d+)?", token):
            lines = place[2] + (f" {self._word['to']} {place[3]}" if place[3] else "")
            return f"{self._path(place[1]) or self._name(place[1])}, {self._word['line']} {lines}"
        if host := re.fullmatch(r"(\d+(?:\.\d+){3}):(\d+)", token):
            return f"{self._dotted(host[1])} {self._word['port']} {host[2]}"
        if re.fullmatch(r"#\d{1,5}", token):
            return token[1:] if before in ("issue", "pr", "number") else f"{self._word['number']} {token[1:]}"
        if pair := re.fullmatch(r"(@?[^@]+)@([\w.^~-]+)", token):
            owner = self._path(pair[1].lstrip("@")) or self._name(pair[1])
            return f"{owner} {self._word['at']} {self._code(pair[2], '') or self._name(pair[2])}"
        return self._hash(token, before) or self._version(token, before) or self._path(token)

    def _hash(self, token: str, before: str) -> str:
        is_named = before.rstrip(":") in ("commit", "hash", "sha", "id", "uuid", "digest", "checksum", "revision")
        if re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", token):
            return "ID " * (not is_named) + _spelled(token)
        if found := re.fullmatch(r"(?i)(?:sha\d+[:-]|0x|#)?([\da-f]{7,})(?:\.{2,3}([\da-f]{7,}))?", token):
            is_mixed = not (found[1].isdigit() or found[1].isalpha() or found[1].lower() == "ed25519")
            if is_mixed or token.startswith("0x") or (before == "commit" and found[1].isdigit()):
                upto = f" {self._word['to']} {_spelled(found[2])}" if found[2] else ""
                return "hash " * (not is_named) + _spelled(found[1]) + upto
        changes = re.findall(r"[a-z][A-Z\d]|\d[a-zA-Z]|[A-Z]\d", token)  # many in a key, and few in a long name
        is_random = len(token) >= 20 and len(changes) > len(token) / 5 and re.search(r"\d", token)
        return self._word["a long string"] if is_random and re.fullmatch(r"[\w+/-]+", token) else ""

    def _version(self, token: str, before: str) -> str:
        found = re.fullmatch(rf"[\^~]?{_VERSION}", token)
        if not found or re.fullmatch(_DATE_OR_AMOUNT, token):
            return ""
        numbers, is_named = found[2].split("."), before in ("version", self._word["version"].lower())
        if not (found[1] or len(numbers) > 2 or (len(numbers) == 2 and (is_named or found[3] or "x" in numbers))):
            return ""
        said = f" {self._word['dot' if len(numbers) == 4 else 'point']} ".join(numbers)
        stage = self._parts(re.sub(r"(?<=[a-z])(?=\d)", " ", found[3] or ""))
        return f"{self._word['version']} " * bool(found[1] and not is_named) + f"{said} {stage}".strip()

    def _path(self, token: str) -> str:
        """A file by its name and folder, and a folder by its last steps."""
        steps = [step for step in re.split(r"[/\\]", token) if re.search(r"\w", step) and step[1:] != ":"]
        if not steps or not re.search(r"[/\\]", token) or not re.search(r"[^\W\d]", token):
            return ""
        if re.fullmatch(_FILE, steps[-1]) and not re.fullmatch(_ABBREVIATION, steps[-1].upper() * (len(steps) == 2)):
            return f" {self._word['in']} ".join(map(self._step, steps[:-3:-1]))
        # "and/or" and "read/write" are prose.
        if not re.search(
            r"^[.~]*/|^[$@]|^\w:|\\|/$|_|/\w+-|\b(?:src|lib|bin|usr|etc|origin|feature|feat|tests)/", token
        ):
            return ""
        slash = f" {self._word['slash']} "
        return slash.lstrip() * (token[0] == "/" and len(steps) <= 3) + slash.join(map(self._step, steps[-3:]))

    def _step(self, step: str) -> str:
        return self._hash(step, "") or self._version(step, "") or self._dotted(step)

    def _name(self, token: str) -> str:
        if re.fullmatch(_ABBREVIATION, token) and not re.fullmatch(r"[a-z]{2}\.[ch]", token):
            return token
        if re.fullmatch(rf"(?:{_FILE}|[\w.$-]*\.[^\W\d]\w*)(?:['’]s)?", token) and ".." not in token:
            return self._dotted(token)
        if pinned := re.fullmatch(r"([a-zA-Z][\w-]*)[-:](v?\d+\.\d+\.\d+\S*)", token):
            return f"{self._name(pinned[1])} {self._version(pinned[2], '') or pinned[2]}"
        if "::" in token:
            return " ".join(map(self._name, token.split("::")))
        parts = name_parts(token)
        is_camel = token.isalnum() and len(parts) > 1 and not re.fullmatch(_BRANDS, token)
        # "GitHub", "McDonald" and "PhD" are not names in a program.
        is_name = is_camel and (token[0].islower() or len(parts) > 2 or min(map(len, parts)) > 3)
        return self._parts(token) if "_" in token or (is_name and not token.isupper()) else token

    def _dotted(self, token: str) -> str:
        pieces = [self._word["star"] if each == "*" else self._parts(each) for each in token.split(".")]
        return f" {self._word['dot']} ".join(pieces).strip()

    def _parts(self, name: str) -> str:
        name, own = re.subn(r"['’]s$", "", name)
        parts = [" ".join(part.upper()) if re.fullmatch(_SPELLED, part) else part for part in name_parts(name)]
        return " ".join(parts) + "'s" * own


def _spelled(digits: str) -> str:
    return " ".join(digits[:HASH_CHARACTERS].upper())
