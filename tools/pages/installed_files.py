"""The page of what `talk install` writes for each host, from the installer's own plans."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pages.markdown import code, code_block, code_list, document, paragraph
from talk.hosts.catalog import Host, hosts
from talk.hosts.install import launcher, parts
from talk.hosts.install.allow_rules import ALLOWED_COMMANDS
from talk.hosts.install.changes import Change, Entries
from talk.hosts.install.entries import Entry

PROGRAM = Path("/path/to/talk")
EXAMPLE, *OTHER_COMMANDS = ALLOWED_COMMANDS
PART_TITLES = {"mcp": "MCP server", "allow": "Allow rules", "hooks": "Hooks"}


def page() -> str:
    with (
        TemporaryDirectory() as home,
        patch.dict(os.environ, {"HOME": home}, clear=True),
        patch.object(launcher, "launcher", return_value=PROGRAM),
    ):
        sections = [block.replace(home, "~") for host in hosts() for block in _section(host)]
    return document(
        "What `talk install` writes",
        paragraph(
            """Use this page to review an install, or to make one by hand. The paths are Linux's. Where an application
            keeps its settings in `~/.config`, it has `~/Library/Application Support` on macOS and `%APPDATA%` on
            Windows, and `talk install --dry-run` prints the paths on your machine."""
        ),
        paragraph(
            f"""An allow rule lifts the host's sandbox, so only these commands get one: {code_list(ALLOWED_COMMANDS)}.
            The entries below show the rule for {code(EXAMPLE)}, and the others are alike. `talk config set` takes no
            second key, and refuses a voice file unless `--custom` comes before `set`, where no rule matches it."""
        ),
        paragraph(
            """A host lets a call run when its hook times out, so keep each timeout well above
            [the time for which a call may wait](limits.md#times). Quote a folder with a space by itself, as in
            `C:/Users/"Sam Lee"/bin/talk.exe`, since PowerShell does not run a path that begins with a quote."""
        ),
        *sections,
    )


def _section(host: Host) -> Iterator[str]:
    yield f"## {host.title}"
    if host.skills:
        yield f"`--host {host.name}` puts the skill in `{host.skills / 'talk'}`."
    else:
        yield f"`--host {host.name}` installs no skill, as this host has no shell."
    for part, title in PART_TITLES.items():
        if part == "mcp" and host.skills:
            continue
        if reason := parts.why_without(host, part):
            yield f"{title} are not installed, because {reason}."
            continue
        for change in parts.changes_for(host, part):
            yield f"{title}, in `{change.path}`:"
            yield _content(change)


def _content(change: Change) -> str:
    if isinstance(change, Entries):
        lines = [_entry_line(entry) for entry in change.entries]
    elif change.path.suffix in (".js", ".py"):
        return "This file is made from [the plug-in's source](../talk/hosts/plugins)."
    elif change.content.startswith(b"{"):
        lines = [json.dumps(json.loads(change.content))]
    else:
        lines = change.content.decode().splitlines()
    return code_block("\n".join(line for line in lines if not _is_for_another_command(line)))


def _entry_line(entry: Entry) -> str:
    place = " > ".join(entry.where) or "the top level"
    value = json.dumps(entry.value)
    if entry.key is None:
        return f"in the list {place}: {value}"
    return f"in {place}: {json.dumps(entry.key)}: {value}"


def _is_for_another_command(line: str) -> bool:
    words = line.replace('", "', " ")  # Codex lists a command's words one by one
    return EXAMPLE not in words and any(command in words for command in OTHER_COMMANDS)
