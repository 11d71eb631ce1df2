"""Finds words in the archive's transcripts, and the clip in which they were said."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from talk.archive.store import TRANSCRIPT, clips
from talk.errors import TalkError
from talk.paths import stamp_order
from talk.text.words import words

SECOND_DIGITS = 14  # of a stamp, down to the second
_ENTRY = re.compile(r"^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) (.+?): (.*(?:\n    .*)*)", re.MULTILINE)


class Utterance(NamedTuple):
    """One entry of a transcript."""

    began: datetime
    session: str
    speaker: str
    text: str
    clip: Path | None  # None if it has been deleted


def search(folders: Sequence[Path], query: str) -> list[Utterance]:
    """Returns the utterances that have all the query's words, oldest first. A word also finds those that it begins."""
    wanted = words(query)
    if not wanted:
        raise TalkError("there is no word to search for", "Give one or more words.")
    hits = [each for folder in folders for each in _utterances(folder) if _has_all(each.text, wanted)]
    return sorted(hits, key=lambda hit: hit.began)


def _has_all(text: str, wanted: list[str]) -> bool:
    spaced = " " + " ".join(words(text))
    return all(f" {word}" in spaced for word in wanted)


def _utterances(folder: Path) -> Iterator[Utterance]:
    """Reads a session's transcript. An entry has the second in which its clip began, which that clip's name has too."""
    unmatched_clips = defaultdict(list)
    for clip in clips(folder):
        unmatched_clips[_second(clip.name), "-heard-user" in clip.name].append(clip)
    for stamp, speaker, text in _ENTRY.findall(_read_transcript(folder)):
        try:
            began = datetime.fromisoformat(stamp)
        except ValueError:  # the user has edited the line
            continue
        candidates = unmatched_clips[_second(stamp), speaker == "user"]
        own_clip = candidates.pop(0) if candidates else None
        yield Utterance(began, folder.name, speaker, text.replace("\n    ", "\n"), own_clip)


def _second(stamped: str) -> str:
    return stamp_order(stamped)[:SECOND_DIGITS]


def _read_transcript(folder: Path) -> str:
    try:
        return (folder / TRANSCRIPT).read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise TalkError(f"cannot read {error.filename}: {error.strerror}", "Check its permissions.") from None
