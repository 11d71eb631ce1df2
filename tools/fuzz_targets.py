"""What `fuzz.py` can fuzz. A check is given bytes and a folder to write in, and raises only if it finds a fault."""

import io
import json
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from talk.archive.ogg import join_opus
from talk.archive.ogg_pages import Packet, read_packets, write_packets
from talk.bus.message import Broken, load, passes_for_user
from talk.errors import TalkError
from talk.hosts.install.document import Document
from talk.hosts.install.json_document import JsoncDocument, JsonDocument
from talk.hosts.install.yaml_document import YamlDocument
from talk.service import protocol
from talk.text.readable import for_alphabet, for_espeak
from talk.text.sentences import LONGEST_CHARACTERS, Splitter, split
from talk.text.speech_tags import SOUNDS, STYLES, SpeechTagParser, runs
from talk.tts.plan import SynthesisPlan
from talk.tts.xai_tags import with_tags

PACKET_SEPARATOR = b"\xff\xfe"
REPLIES = Path(__file__).parents[1] / "benchmarks/replies.yaml"


class Target(NamedTuple):
    check: Callable[[bytes, Path], None]
    examples: Sequence[bytes]  # from which the fuzzer starts
    tokens: Sequence[str]  # which it inserts, since it cannot see into a regular expression or a parser in C


def speakable_text(data: bytes, _: Path) -> None:
    text = data.decode(errors="ignore")
    chunks = split(text)
    assert all(0 < len(chunk) <= LONGEST_CHARACTERS for chunk in chunks)
    splitter = Splitter()
    size = len(text) // 4 + 1
    streamed = [chunk for at in range(0, len(text), size) for chunk in splitter.feed(text[at : at + size])]
    assert streamed + splitter.finish() == chunks
    plan = SynthesisPlan(chunks, "en", ())
    for index in range(len(chunks)):
        said = plan[index].text
        assert said == " ".join(said.split())
        assert not any(unicodedata.category(letter) in ("Cc", "Co") for letter in said)
        assert "[[" not in for_espeak(said, "en")
        for_alphabet(said, "uk", "")


def speech_tags(data: bytes, _: Path) -> None:
    parser = SpeechTagParser()
    for chunk in data.decode(errors="ignore").split("\n"):
        said, tags = parser.read(chunk)
        assert all(0 <= tag.at <= (tag.until or tag.at) <= len(said.split()) for tag in tags)
        assert " ".join(words for _, _, words in runs(said, tags)).split() == said.split()
        with_tags(said, tags)


def settings_editor(kind: type[Document], data: bytes, folder: Path) -> None:
    with suppress(TalkError):
        document = kind(folder / "settings", data)
        if "allow" not in document.value:
            document.add((), "allow", [])
        if isinstance(items := document.get(("allow",)), list):
            document.add(("allow",), None, "talk")
            document.remove(("allow",), len(items))
        document.remove((), "allow")


def ogg(data: bytes, folder: Path) -> None:
    """Reads the bytes as a file, and as the packets of a sound file, since few mutations pass a page's checksum."""
    packets = data.split(PACKET_SEPARATOR)
    whole = _ogg_file(packets)
    assert list(read_packets(io.BytesIO(whole))) == packets
    (folder / "raw.opus").write_bytes(data)
    (folder / "whole.opus").write_bytes(whole)
    (folder / "cut.opus").write_bytes(whole[: len(data)])
    sources = [folder / f"{name}.opus" for name in ("raw", "whole", "cut")]
    if join_opus(sources, folder / "joined.opus", on_unusable=lambda _: None):
        assert all(read_packets(io.BytesIO((folder / "joined.opus").read_bytes())))


def bus_file(data: bytes, folder: Path) -> None:
    path = folder / "20270101T000000Z-agent.json"
    path.write_bytes(data)
    with suppress(Broken):
        message = load(path)
        passes_for_user(message.agent)
        assert all(isinstance(field, str | bool) for field in message)


def service_message(data: bytes, _: Path) -> None:
    try:
        message = json.loads(data)
    except ValueError, RecursionError:  # as in `Channel.receive`
        return
    if not isinstance(message, dict):
        return
    for read in (protocol.read_envelope, protocol.read_action, protocol.read_response, protocol.read_follow_up):
        with suppress(TalkError):
            read(message)


def _ogg_file(packets: Sequence[bytes]) -> bytes:
    file = io.BytesIO()
    write_packets(file, (Packet(packet, 0) for packet in packets))
    return file.getvalue()


def _replies() -> list[bytes]:
    kinds = yaml.safe_load(REPLIES.read_bytes()).values()
    return [text.encode() for kind in kinds for text, _ in kind]


# fmt: off
_MARKDOWN = [
    *"`*_~|<>[]()=+-^/\\.:@#$%&!?\n", "```", "~~", "**", "|-|", "|+|", "- [x] ", "<think>", "</think>", "<!--", "-->",
    "https://", "file://", "&#10;", "&lt;", "\x1b[", "\x1b]", "✅", "❌", "⚠️", "→", "²", "−", "×", "設定", "я", "٣",
    "1999", "9:00", "2027-01-22", "1s", "v1.2.3", ".py", "../", "a3f9c21", "fooBar", " II", "[laugh]", "1" * 80,
    "①",
]
_TAGS = [*"[]<>/\n", *(form.format(name) for name in (*SOUNDS, *STYLES) for form in ("[{}]", "<{}>", "</{}>"))]
_JSON = [*"{}[],:", '"a"', "null", "true", "1e999", "NaN", "\\u0000", "\\ud800", "\ufeff", "\r\n"]
_JSON_SETTINGS = [b'{\n  "allow": ["a", "b"],\n  "env": {}\n}\n', b'{"a": 1}', b'{// a\n"allow": [/* b */ "c",],}']
_YAML = ["- ", ": ", "&a ", "*a", "<<: ", "!!set ", "? ", "---\n", "...\n", "|\n", "# ", "allow", *_JSON]
_YAML_SETTINGS = [b"allow:\n  - a\n  - b # c\nmodel: x\n", b"allow: [a, b]\n", b""]
_OPUS = [b"OpusHead\x01\x01" + bytes(9), b"OpusTags" + bytes(8), b"\x78abc", b"\x7b\x02" + bytes(300)]
_BUS_FILES = [b'{"ts": "1", "agent": "a", "lang": "en", "voice": "", "spoken": true, "text": "Hi"}']
_CONVERSE = protocol.Converse(text="Hi", wants="turn", conversation="a", is_aside=False, began=0.0)
_REQUEST = protocol.write_request(_CONVERSE, protocol.Envelope({"speed": 1}))
_MESSAGES = [json.dumps(_REQUEST).encode(), b'{"outcome": {"outcome": "turn"}, "turns": [1]}', b'{"taken": "all"}']
# fmt: on

TARGETS = {
    "speakable": Target(speakable_text, _replies(), _MARKDOWN),
    "speech-tags": Target(speech_tags, [b"[warmly] Hi.<soft>So [sigh], no.\nYes</soft> a[b] `[pause]`"], _TAGS),
    "json-settings": Target(partial(settings_editor, JsonDocument), _JSON_SETTINGS, _JSON),
    "jsonc-settings": Target(partial(settings_editor, JsoncDocument), _JSON_SETTINGS, [*_JSON, "//", "/*", "*/"]),
    "yaml-settings": Target(partial(settings_editor, YamlDocument), _YAML_SETTINGS, _YAML),
    "ogg": Target(ogg, [_ogg_file(_OPUS), PACKET_SEPARATOR.join(_OPUS)], ["OggS\0", "OpusHead"]),
    "bus": Target(bus_file, _BUS_FILES, _JSON),
    "protocol": Target(service_message, _MESSAGES, [*_JSON, *map(json.dumps, protocol.ACTION_NAMES.values())]),
}
