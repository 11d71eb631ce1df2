"""`talk archive` lists, searches, plays and deletes recorded sessions."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from talk.cli import output
from talk.cli.options import with_settings
from talk.errors import TalkError
from talk.notices import notice, printable
from talk.paths import user_path
from talk.settings import Settings
from talk.settings.spec import DAYS

if TYPE_CHECKING:
    from talk.archive.search import Utterance

MOST_HITS_SHOWN = 50
SECONDS_PER_DAY = 86_400


class SessionSummary(NamedTuple):
    """One row of `talk archive list`. Its fields are the keys in the JSON."""

    session: str
    last: str
    clips: int
    megabytes: float
    merged: bool

    def cells(self) -> tuple[str, ...]:
        return self.session, self.last, str(self.clips), str(self.megabytes), "yes" if self.merged else "no"


def _recovered_root(settings: Settings) -> Path:
    """Returns the archive's folder, after moving the clips of any killed process into their places."""
    from talk.archive.store import recover

    root = user_path(settings.audio_dir)
    recover(root)
    return root


def chosen_session(settings: Settings, name: str | None) -> Path:
    """Finds a session by its name or path. Without one, it takes this agent's session of today, or else the latest."""
    from talk.agents.identity import identified
    from talk.archive.store import session_folder, sessions
    from talk.hosts.detection import find_caller

    root = _recovered_root(settings)
    own = session_folder(identified(settings, find_caller()))
    if name:
        candidates = [folder for folder in sessions(root) if folder.name == name]
        candidates += [user_path(name), root / name]
    elif settings.session:
        candidates = [own]
    else:
        latest = sessions(root)[-1:]
        candidates = [own, *latest]
    for candidate in candidates:
        if candidate.exists():
            return candidate
    missing = name or settings.session or f"in {root}"
    raise TalkError(f"there is no session {missing}", "`talk archive list` shows them.")


@click.group()
def archive() -> None:
    """See, search, replay and delete recorded conversations.

    Each session is a folder in ~/.talk-audio, which only you can read. Its clips are mono 48 kHz Opus.

    \b
      2027-01-02-iris/                                  the UTC date and the agent
        20270102T112204123456Z-4711-spoken-iris.opus    UTC stamp, process, speaker
        20270102T112209654321Z-4711-heard-user.opus
        transcript.txt
        conversation.opus                               the clips, merged

    A heard clip has the echo removed, and a bandwidth of 8 kHz. Sounds that were no turn are not kept, and an
    interrupted reply is kept as far as it was played. The transcript is UTF-8, with the time, speaker and text of each
    clip. Further lines of a text are indented by four spaces. An entry may end in `[interrupted after "…"]`, `[stop
    phrase]`, `[cut short]` or `[not transcribed]`.

    A clip is written as it is spoken, in a hidden `.*.unfinished` folder. If talk is killed, all but about its last
    second is filed by the next command. If a clip cannot be written, talk says so and the conversation goes on.
    """


@archive.command("list")
@output.json_option
@with_settings()
def list_(settings: Settings, as_json: bool) -> None:
    """List the sessions, oldest first."""
    from talk.archive.store import sessions

    root = _recovered_root(settings)
    summaries = [_summarize(folder) for folder in sessions(root)]
    if as_json:
        output.print_json(outcome="ok", text="", folder=str(root), sessions=[each._asdict() for each in summaries])
    elif summaries:
        output.table(("Session", "Last clip", "Clips", "MB", "Merged"), [each.cells() for each in summaries])
        print(f"Kept in {root}")
    else:
        notice(f"there is nothing in {root} yet.")


def _summarize(folder: Path) -> SessionSummary:
    from talk.archive.store import MERGED, changed_at, clips, own_files

    size = sum(file.stat().st_size for file in own_files(folder))
    return SessionSummary(
        session=folder.name,
        last=time.strftime("%Y-%m-%d %H:%M", time.localtime(changed_at(folder))),
        clips=len(clips(folder)),
        megabytes=round(size / output.BYTES_PER_MB, 2),
        merged=(folder / MERGED).exists(),
    )


@archive.command()
@click.argument("session", required=False)
@with_settings("speaker_device agent")
def play(settings: Settings, session: str | None) -> None:
    """Play a session, or one clip. Without a name: this agent's session of today, or else the latest."""
    from talk.archive.playback import play_files
    from talk.archive.store import clips, own_files

    chosen = chosen_session(settings, session)
    files = [chosen] if chosen.is_file() else clips(chosen)
    if not files:  # the merged recording may be all that is left
        files = [file for file in own_files(chosen) if file.suffix == ".opus"]
    if not files:
        raise TalkError(f"there are no clips in {chosen}", "`talk archive list` shows the sessions.")
    play_files(files, settings)


@archive.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option("--in", "session", metavar="SESSION", help="Only in this session.")
@click.option("--play", "played", type=click.IntRange(1), metavar="N", help="Play the hit with this number.")
@click.option("--all", "shows_all", is_flag=True, help=f"Show every hit, and not only the last {MOST_HITS_SHOWN}.")
@output.json_option
@with_settings("speaker_device")
def search_(
    settings: Settings, words: tuple[str, ...], session: str | None, played: int | None, shows_all: bool, as_json: bool
) -> None:
    """Find what you or an agent said that has all the words, oldest first.

    Case and accents do not matter, and `migrat` finds "migration" too.
    """
    from talk.archive.search import search
    from talk.archive.store import sessions

    folders = [chosen_session(settings, session)] if session else sessions(_recovered_root(settings))
    hits = dict(enumerate(search(folders, " ".join(words)), start=1))
    if played:
        _play_hit(hits, played, settings)
        _print_hits({played: hits[played]}, as_json)
        return
    shown = hits if shows_all or as_json else dict(list(hits.items())[-MOST_HITS_SHOWN:])
    _print_hits(shown, as_json)
    if not hits:
        notice("nothing in the archive has all of those words.")
    elif len(shown) < len(hits):
        notice(f"these are the last {len(shown)} of {len(hits)} hits. --all shows the rest, and --play N plays one.")
    elif not as_json:
        notice("add --play N to hear one.")


def _print_hits(hits: dict[int, Utterance], as_json: bool) -> None:
    if as_json:
        described = [_described(number, hit) for number, hit in hits.items()]
        output.print_json(outcome="ok" if hits else "empty", text="", hits=described)
    elif hits:
        rows = [
            (str(number), f"{hit.began.astimezone():%Y-%m-%d %H:%M}", hit.speaker, hit.text)
            for number, hit in hits.items()
        ]
        output.table(("N", "Time", "Speaker", "Text"), rows)


def _described(number: int, hit: Utterance) -> dict[str, object]:
    clip = str(hit.clip) if hit.clip else None
    return {"number": number, **hit._asdict(), "began": hit.began.isoformat(), "clip": clip}


def _play_hit(hits: dict[int, Utterance], number: int, settings: Settings) -> None:
    from talk.archive.playback import play_files

    if number not in hits:
        raise TalkError(f"there is no hit {number}", "Leave out --play to see the hits and their numbers.")
    hit = hits[number]
    if not hit.clip:
        raise TalkError(f"the clip of hit {number} is gone", "`talk archive play` plays what is left of a session.")
    play_files([hit.clip], settings)


@archive.command()
@click.argument("names", metavar="[SESSION]...", nargs=-1)
@click.option("--older-than", type=DAYS, metavar="DAYS", help="Every session with no clip since then.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would be deleted.")
@output.json_option
@with_settings()
def prune(
    settings: Settings, names: tuple[str, ...], older_than: float | None, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Delete sessions, by name or age. Files that are not the archive's stay."""
    if not names and older_than is None:
        raise click.UsageError("Name the sessions, or give --older-than DAYS.")
    folders = _sessions_to_prune(settings, names, older_than)
    folder_names = [folder.name for folder in folders]
    shown = printable(", ".join(folder_names) or "nothing")
    if folders and not (yes or dry_run):
        if not sys.stdin.isatty():
            raise TalkError(f"this would delete {shown}", "Add --yes to do it.")
        dry_run = not click.confirm(f"Delete {shown}?", err=True)
    if not dry_run:
        for folder in folders:
            _delete_session(folder)
    if as_json:
        output.print_json(outcome="ok", text="", deleted=not dry_run, sessions=folder_names)
    elif dry_run:
        print(f"Would delete {shown}.")
    else:
        print(f"Deleted {shown}.")


def _sessions_to_prune(settings: Settings, names: tuple[str, ...], older_than_days: float | None) -> list[Path]:
    """Returns the named sessions, or all if none is named. Given an age, it leaves out the newer ones."""
    from talk.archive.store import changed_at, sessions

    by_name = {folder.name: folder for folder in sessions(_recovered_root(settings))}
    if unknown := set(names) - by_name.keys():
        raise TalkError(f"there is no session {unknown.pop()}", "`talk archive list` shows them.")
    distinct_names = list(dict.fromkeys(names or by_name))
    folders = [by_name[name] for name in distinct_names]
    if older_than_days is None:
        return folders
    return [folder for folder in folders if time.time() - changed_at(folder) > older_than_days * SECONDS_PER_DAY]


def _delete_session(folder: Path) -> None:
    """Deletes the archive's own files in the folder, and the folder too unless it holds others."""
    from talk.archive.store import half_merged, own_files

    try:
        for file in own_files(folder) + half_merged(folder):
            file.unlink()
    except OSError as error:
        raise TalkError(f"cannot delete {error.filename}: {error.strerror}", "Check its permissions.") from None
    with suppress(OSError):
        folder.rmdir()
