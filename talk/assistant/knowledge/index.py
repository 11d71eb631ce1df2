"""The passages of one file or folder with their embeddings, kept in SQLite so that only what changed is done again."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from talk.assistant.knowledge.documents import documents, passages
from talk.assistant.knowledge.embedder import Embedder
from talk.errors import TalkError
from talk.fs import private_folder
from talk.notices import notice
from talk.paths import user_folder

LAYOUT = 2  # raise it when the tables or the cutting into passages change
MOST_FILES, MOST_PASSAGES = 20_000, 100_000
TABLES = """
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT);
    CREATE TABLE IF NOT EXISTS passages (name BLOB, line INTEGER, text TEXT, vector BLOB);
    CREATE INDEX IF NOT EXISTS by_name ON passages (name);
"""
Row = tuple[str, int, str, bytes]  # file, line, text, vector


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
    path.touch(0o600)
    with closing(sqlite3.connect(path, timeout=30)) as db:
        db.executescript(TABLES)
        known = dict(db.execute("SELECT name, stamp FROM files"))
        found = dict(_stamps(root))
        with db:
            for name in known.keys() - found.keys():
                db.execute("DELETE FROM files WHERE name = ?", [name])
                db.execute("DELETE FROM passages WHERE name = ?", [name])
        _update(db, root, {name: stamp for name, stamp in found.items() if known.get(name) != stamp}, embedder)
        rows = db.execute("SELECT name, line, text, vector FROM passages ORDER BY name, rowid")
        return [(name.decode(errors="replace"), *rest) for name, *rest in rows]


def _stamps(root: Path) -> Iterator[tuple[bytes, str]]:
    for count, file in enumerate(documents(root)):
        if count == MOST_FILES:
            raise _too_much(root, f"{MOST_FILES:,} files")
        status = file.stat()
        name = file.relative_to(_folder(root)).as_posix()
        yield os.fsencode(name), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _update(db: sqlite3.Connection, root: Path, changed: dict[bytes, str], embedder: Embedder) -> None:
    room = MOST_PASSAGES - sum(
        count for name, count in db.execute("SELECT name, COUNT(*) FROM passages GROUP BY name") if name not in changed
    )
    cut: dict[bytes, list[tuple[int, str]]] = {}
    vectors: dict[str, bytes] = {}
    for name in changed:
        vectors |= db.execute("SELECT text, vector FROM passages WHERE name = ?", [name])
        try:
            cut[name] = list(passages(_folder(root) / os.fsdecode(name)))
        except TalkError as error:
            if not root.is_dir():
                raise
            notice(f"{error.cause}, so it is left out. {error.remedy}")
            with db:
                db.execute("DELETE FROM passages WHERE name = ?", [name])
            continue
        if (room := room - len(cut[name])) < 0:
            raise _too_much(root, f"{MOST_PASSAGES:,} passages")
    with _progress(len({text for each in cut.values() for _, text in each} - vectors.keys()), root) as advance:
        for name, each in cut.items():
            for _, text in each:
                if text not in vectors:
                    vectors[text] = embedder.embed(text).astype("<f4").tobytes()
                    advance()
            with db:
                db.execute("DELETE FROM passages WHERE name = ?", [name])
                db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", [(name, *p, vectors[p[1]]) for p in each])
                db.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", [name, changed[name]])


@contextmanager
def _progress(count: int, root: Path) -> Iterator[Callable[[], None]]:
    if count:
        notice(f"indexing {count:,} new passage{'s' * (count != 1)} of {root}")
    with Progress(console=Console(stderr=True), transient=True, disable=not (count and sys.stderr.isatty())) as bar:
        yield partial(bar.advance, bar.add_task("Indexing", total=count))


def _folder(root: Path) -> Path:
    return root if root.is_dir() else root.parent


def _too_much(root: Path, limit: str) -> TalkError:
    return TalkError(f"{root} has more than {limit}", "Name a part of it, or list the rest in a .gitignore file.")
