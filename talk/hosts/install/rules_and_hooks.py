"""What each host is given beside the skill, in its own format: allow rules and hooks."""

import json
from collections.abc import Callable
from pathlib import Path

from talk.hosts.catalog import Host, named_path
from talk.hosts.install import disk, launcher
from talk.hosts.install.changes import Entries, OwnFile, open_document
from talk.hosts.install.entries import Entry

# A rule lifts the host's sandbox, so none may reach a command that opens a muted microphone, runs tools or installs.
CONVERSATION = (
    "talk listen",
    "talk speak",
    "talk stop",
    "talk mute",
    "talk bus post",
    "talk bus read",
    "talk bus wait",
    "talk bus tail",
)
HOOK_EVENTS = ("PreToolUse", "PostToolUse", "PermissionRequest", "Stop")
HOOK_TIMEOUT_S = 600

Extra = OwnFile | Entries


def _claude_rules(host: Host) -> Extra:
    allowed = [Entry(("permissions", "allow"), None, f"Bash({each} *)") for each in CONVERSATION]
    unboxed = [Entry(("sandbox", "excludedCommands"), None, f"{each} *") for each in CONVERSATION]
    return Entries(host.folder / "settings.json", allowed + unboxed)


def _codex_rules(host: Host) -> Extra:
    heading = "# Written by `talk install`. These commands run unasked and outside the sandbox.\n"
    rules = [f'prefix_rule(pattern={json.dumps(each.split())}, decision="allow")\n' for each in CONVERSATION]
    return OwnFile(host.folder / "rules/talk.rules", "".join([heading, *rules]).encode())


def _opencode_rules(host: Host) -> Extra:
    allowed = [Entry(("permission", "bash"), f"{each} *", "allow") for each in CONVERSATION]
    # OpenCode would add this line itself, and the file would then no longer be ours alone.
    return Entries(_opencode_file(host), allowed, b'{\n  "$schema": "https://opencode.ai/config.json"\n}\n')


def _opencode_file(host: Host) -> Path:
    """OpenCode layers several files. Our rules in a later one would wipe out a plain "ask" in an earlier one."""
    names, folder = ("opencode.json", "opencode.jsonc"), named_path("OPENCODE_CONFIG_DIR")
    layers = [
        *(host.folder / name for name in ("config.json", *names)),
        *filter(None, [named_path("OPENCODE_CONFIG")]),
        *(folder / name for name in names if folder),
    ]
    existing = {path: data for path in layers if (data := disk.read(path)) is not None}

    def say_on_bash(path: Path) -> int:
        permission = open_document(path, existing[path].strip() or b"{}").get(("permission",))
        if isinstance(permission, dict) and "bash" not in permission:
            return 1
        return 0 if permission is None else 2

    return max(reversed(existing), key=say_on_bash, default=(folder or host.folder) / names[0])


def _hermes_rules(host: Host) -> Extra:
    allowed = [Entry(("command_allowlist",), None, f"{each} *") for each in CONVERSATION]
    return Entries(host.folder / "config.yaml", allowed, b"\n")


def _hooks(host: Host) -> Extra:
    line = launcher.hook_command(host.name)
    group = {"hooks": [{"type": "command", "command": line, "timeout": HOOK_TIMEOUT_S}]}
    path = host.folder / ("settings.json" if host.name == "claude" else "hooks.json")
    return Entries(path, [Entry(("hooks", event), None, group, line) for event in HOOK_EVENTS])


EXTRAS: dict[str, dict[str, Callable[[Host], Extra]]] = {
    "allow": {"claude": _claude_rules, "codex": _codex_rules, "opencode": _opencode_rules, "hermes": _hermes_rules},
    "hooks": {"claude": _hooks, "codex": _hooks},
}
WHY_NOT = {
    "allow": "it needs none by default, and its `allowlist add` would allow every talk command",
    "hooks": "talk has hooks for Claude Code and Codex only",
}
