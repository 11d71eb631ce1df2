import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from talk.cli import output
from talk.cli.options import with_settings
from talk.errors import TalkError
from talk.notices import notice, printable
from talk.paths import user_path
from talk.settings import Settings


def _root(settings: Settings) -> Path:
    """With the clips of any killed process in their places."""
    from talk.archive.store import recover

    recover(root := user_path(settings.audio_dir))
    return root


def chosen_session(settings: Settings, name: str | None) -> Path:
    """By name or path; else this agent's session of today, or the latest."""
    from talk.agents.identity import identified
    from talk.archive.store import session_folder, sessions
    from talk.hosts.detection import find_caller

    root, own = _root(settings), session_folder(identified(settings, find_caller()))
    if name:
        options = [*(each for each in sessions(root) if each.name == name), user_path(name), root / name]
    else:
        options = [own] if settings.session else [own, *sessions(root)[-1:]]
    if found := next(filter(Path.exists, options), None):
        return found
    missing = name or settings.session or f"in {root}"
    raise TalkError(f"there is no session {missing}", "`talk archive list` shows them.")


@click.group()
def archive() -> None:
    """See, replay and delete recorded conversations."""


@archive.command("list")
@output.json_option
@with_settings()
def list_(settings: Settings, as_json: bool) -> None:
    """List the sessions, oldest first."""
    from talk.archive.store import MERGED, changed_at, clips, own_files, sessions

    root = _root(settings)
    listed = [
        {
            "session": folder.name,
            "last": time.strftime("%Y-%m-%d %H:%M", time.localtime(changed_at(folder))),
            "clips": len(clips(folder)),
            "megabytes": round(sum(file.stat().st_size for file in own_files(folder)) / 1e6, 2),
            "merged": (folder / MERGED).exists(),
        }
        for folder in sessions(root)
    ]
    if as_json:
        output.print_json(outcome="ok", text="", folder=str(root), sessions=listed)
    elif listed:
        rows = [(*map(str, list(row.values())[:-1]), "yes" if row["merged"] else "no") for row in listed]
        output.table(("Session", "Last clip", "Clips", "MB", "Merged"), rows)
        print(f"Kept in {root}")
    else:
        notice(f"there is nothing in {root} yet.")


@archive.command()
@click.argument("session", required=False)
@with_settings("speaker_device agent")
def play(settings: Settings, session: str | None) -> None:
    """Play a session, or one clip. Without a name: this agent's session of today, or else the latest."""
    from talk.archive.playback import play_files
    from talk.archive.store import clips, own_files

    chosen = chosen_session(settings, session)
    files = [chosen] if chosen.is_file() else clips(chosen) or [f for f in own_files(chosen) if f.suffix == ".opus"]
    if not files:
        raise TalkError(f"there are no clips in {chosen}", "`talk archive list` shows the sessions.")
    play_files(files, settings)


@archive.command()
@click.argument("names", metavar="[SESSION]...", nargs=-1)
@click.option("--older-than", type=click.FloatRange(0), metavar="DAYS", help="Every session with no clip since then.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would be deleted.")
@output.json_option
@with_settings()
def prune(
    settings: Settings, names: tuple[str, ...], older_than: float | None, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Delete sessions, by name or age. Files that are not the archive's stay."""
    from talk.archive.store import changed_at, half_merged, own_files, sessions

    if not names and older_than is None:
        raise click.UsageError("Name the sessions, or give --older-than DAYS.")
    every = {folder.name: folder for folder in sessions(_root(settings))}
    if unknown := set(names) - every.keys():
        raise TalkError(f"there is no session {unknown.pop()}", "`talk archive list` shows them.")
    doomed = [every[name] for name in dict.fromkeys(names) or every]
    if older_than is not None:
        doomed = [folder for folder in doomed if time.time() - changed_at(folder) > older_than * 86_400]
    shown = printable(", ".join(folder.name for folder in doomed) or "nothing")
    if doomed and not (yes or dry_run):
        if not sys.stdin.isatty():
            raise TalkError(f"this would delete {shown}", "Add --yes to do it.")
        dry_run = not click.confirm(f"Delete {shown}?", err=True)
    for folder in () if dry_run else doomed:
        try:
            for file in own_files(folder) + half_merged(folder):
                file.unlink()
        except OSError as error:
            raise TalkError(f"cannot delete {error.filename}: {error.strerror}", "Check its permissions.") from None
        with suppress(OSError):
            folder.rmdir()
    if as_json:
        output.print_json(outcome="ok", text="", deleted=not dry_run, sessions=[folder.name for folder in doomed])
    else:
        print(f"{'Would delete' if dry_run else 'Deleted'} {shown}.")
