"""The passages of one file or folder with their embeddings, kept in SQLite so that only what changed is done again."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import Progress

from talk.assistant.knowledge.documents import documents
from talk.assistant.knowledge.embedder import Embedder
from talk.assistant.knowledge.passages import Excerpt, passages
from talk.errors import TalkError
from talk.fs import PRIVATE, private_folder
from talk.notices import notice
from talk.paths import user_folder

LAYOUT = 2  # raise it when the tables or the cutting into passages change
MOST_FILES = 20_000
MOST_PASSAGES = 100_000
LOCK_TIMEOUT_S = 30
VECTOR_TYPE = "<f4"
TABLES = """
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT);
    CREATE TABLE IF NOT EXISTS passages (name BLOB, line INTEGER, text TEXT, vector BLOB);
    CREATE INDEX IF NOT EXISTS by_name ON passages (name);
"""


class Row(NamedTuple):
    """One passage of the index."""

    file: str  # relative to the folder that is indexed
    line: int
    text: str
    vector: bytes


def indexed(root: Path, embedder: Embedder, model: str) -> list[Row]:
    """Brings the index up to date and returns all of it. Each finished file survives Ctrl-C."""
    key = hashlib.sha256(os.fsencode(f"{LAYOUT} {model} {root}")).hexdigest()[:16]
    path = user_folder("state") / "knowledge" / f"{key}.sqlite"
    try:
        private_folder(path.parent)
        try:
            return _refreshed(path, root, embedder)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            path.unlink()  # it is damaged, and holds nothing that cannot be made again
            return _refreshed(path, root, embedder)
    except (OSError, sqlite3.Error) as error:
        raise TalkError(f"cannot keep the index {path}: {error}", "Check the folder and its free space.") from None


def _refreshed(path: Path, root: Path, embedder: Embedder) -> list[Row]:
    """Updates the database at `path` from the files under `root`, and returns its rows."""
    path.touch(PRIVATE)
    with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_S)) as db:
        db.executescript(TABLES)
        known = dict(db.execute("SELECT name, stamp FROM files"))
        found = dict(_stamps(root))
        with db:
            for name in known.keys() - found.keys():
                db.execute("DELETE FROM files WHERE name = ?", [name])
                db.execute("DELETE FROM passages WHERE name = ?", [name])
        changed = {name: stamp for name, stamp in found.items() if known.get(name) != stamp}
        _update(db, root, changed, embedder)
        rows = db.execute("SELECT name, line, text, vector FROM passages ORDER BY name, rowid")
        return [Row(name.decode(errors="replace"), line, text, vector) for name, line, text, vector in rows]


def _stamps(root: Path) -> Iterator[tuple[bytes, str]]:
    """Yields each document's name with its stamp: its size and times, which change whenever it does."""
    for count, file in enumerate(documents(root)):
        if count == MOST_FILES:
            raise _too_much(root, f"{MOST_FILES:,} files")
        status = file.stat()
        name = file.relative_to(_base_folder(root)).as_posix()
        yield os.fsencode(name), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _update(db: sqlite3.Connection, root: Path, changed: dict[bytes, str], embedder: Embedder) -> None:
    """Indexes the changed files again, given their new stamps. A passage that one had before keeps its vector."""
    vectors: dict[str, bytes] = {}
    for name in changed:
        vectors.update(db.execute("SELECT text, vector FROM passages WHERE name = ?", [name]))
    passages_by_file = _read_passages(db, root, changed)
    texts = {passage.text for file_passages in passages_by_file.values() for passage in file_passages}
    with _progress(len(texts - vectors.keys()), root) as advance:
        for name, file_passages in passages_by_file.items():
            rows = []
            for line, text in file_passages:
                if text not in vectors:
                    vectors[text] = embedder.embed(text).astype(VECTOR_TYPE).tobytes()
                    advance()
                rows.append((name, line, text, vectors[text]))
            with db:
                db.execute("DELETE FROM passages WHERE name = ?", [name])
                db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
                db.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", [name, changed[name]])


def _read_passages(db: sqlite3.Connection, root: Path, changed: dict[bytes, str]) -> dict[bytes, list[Excerpt]]:
    """Cuts the changed files into passages. In a folder, a file that cannot be read is dropped from the index."""
    stored_counts = db.execute("SELECT name, COUNT(*) FROM passages GROUP BY name")
    total = sum(count for name, count in stored_counts if name not in changed)
    passages_by_file = {}
    for name in changed:
        try:
            file_passages = list(passages(_base_folder(root) / os.fsdecode(name)))
        except TalkError as error:
            if not root.is_dir():
                raise
            notice(f"{error.cause}, so it is left out. {error.remedy}")
            with db:
                db.execute("DELETE FROM passages WHERE name = ?", [name])
            continue
        total += len(file_passages)
        if total > MOST_PASSAGES:
            raise _too_much(root, f"{MOST_PASSAGES:,} passages")
        passages_by_file[name] = file_passages
    return passages_by_file


@contextmanager
def _progress(count: int, root: Path) -> Iterator[Callable[[], None]]:
    """Announces so many new passages, with a bar on a terminal, and gives a function to call after each."""
    if count:
        noun = "passage" if count == 1 else "passages"
        notice(f"indexing {count:,} new {noun} of {root}")
    show_bar = count > 0 and sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=not show_bar) as bar:
        task = bar.add_task("Indexing", total=count)
        yield partial(bar.advance, task)


def _base_folder(root: Path) -> Path:
    """Returns the folder that the names in the index are relative to."""
    return root if root.is_dir() else root.parent


def _too_much(root: Path, limit: str) -> TalkError:
    return TalkError(f"{root} has more than {limit}", "Name a part of it, or list the rest in a .gitignore file.")
