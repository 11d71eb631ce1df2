"""What each host is given beside the skill, in its own format: allow rules and hooks."""

import json
from collections.abc import Callable
from pathlib import Path

from talk.hosts.catalog import Host, named_path
from talk.hosts.install import disk, launcher
from talk.hosts.install.changes import Change, Entries, OwnFile, open_document
from talk.hosts.install.entries import Entry
from talk.settings.harmless import HARMLESS_SETTINGS

# A rule lifts the host's sandbox, so none may reach a command that opens a muted microphone, runs tools or installs.
CONVERSATION_COMMANDS = (
    "talk listen",
    "talk speak",
    "talk stop",
    "talk mute",
    "talk bus post",
    "talk bus read",
    "talk bus wait",
    "talk bus tail",
)
# A rule allows whatever follows it, so `config set` itself refuses a second key, and a path as a voice.
ALLOWED_COMMANDS = (*CONVERSATION_COMMANDS, *(f"talk config set {name}" for name in HARMLESS_SETTINGS))
HOOK_EVENTS = ("PreToolUse", "PostToolUse", "PermissionRequest", "Stop")
HOOK_TIMEOUT_S = 600
OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
# OpenCode would add this line itself, and the file would then no longer be ours alone.
OPENCODE_BLANK = b'{\n  "$schema": "https://opencode.ai/config.json"\n}\n'


def extra_change(host: Host, part: str) -> Change:
    """Returns the change that gives the host its allow rules (`part` is "allow") or its hooks ("hooks")."""
    return EXTRAS[part][host.name](host)


def _claude_rules(host: Host) -> Change:
    allowed = [Entry(("permissions", "allow"), None, f"Bash({command} *)") for command in ALLOWED_COMMANDS]
    unsandboxed = [Entry(("sandbox", "excludedCommands"), None, f"{command} *") for command in ALLOWED_COMMANDS]
    return Entries(host.folder / "settings.json", allowed + unsandboxed)


def _codex_rules(host: Host) -> Change:
    text = "# Written by `talk install`. These commands run unasked and outside the sandbox.\n"
    for command in ALLOWED_COMMANDS:
        text += f'prefix_rule(pattern={json.dumps(command.split())}, decision="allow")\n'
    return OwnFile(host.folder / "rules/talk.rules", text.encode())


def _opencode_rules(host: Host) -> Change:
    allowed = [Entry(("permission", "bash"), f"{command} *", "allow") for command in ALLOWED_COMMANDS]
    return Entries(_opencode_file(host), allowed, OPENCODE_BLANK)


def _opencode_file(host: Host) -> Path:
    """Chooses the file for OpenCode's rules: the last of those that say most about shell commands.

    OpenCode layers several files. Our rules in a later one would wipe out a plain "ask" in an earlier one.
    """
    custom_folder = named_path("OPENCODE_CONFIG_DIR")
    layers = [host.folder / name for name in ("config.json", *OPENCODE_FILES)]
    if custom_file := named_path("OPENCODE_CONFIG"):
        layers.append(custom_file)
    if custom_folder:
        layers += [custom_folder / name for name in OPENCODE_FILES]
    contents = {path: disk.read(path) for path in layers}
    existing = {path: data for path, data in contents.items() if data is not None}
    if not existing:
        return (custom_folder or host.folder) / OPENCODE_FILES[0]
    return max(reversed(existing), key=lambda path: _permission_rank(path, existing[path]))


def _permission_rank(path: Path, data: bytes) -> int:
    """Ranks an OpenCode file: 2 if its permissions cover the shell, 1 if only other tools, and 0 if it has none."""
    permission = open_document(path, data.strip() or b"{}").get(("permission",))
    if permission is None:
        return 0
    if isinstance(permission, dict) and "bash" not in permission:
        return 1
    return 2


def _hermes_rules(host: Host) -> Change:
    allowed = [Entry(("command_allowlist",), None, f"{command} *") for command in ALLOWED_COMMANDS]
    return Entries(host.folder / "config.yaml", allowed, blank=b"\n")


def _hooks(host: Host) -> Change:
    command = launcher.hook_command(host.name)
    group = {"hooks": [{"type": "command", "command": command, "timeout": HOOK_TIMEOUT_S}]}
    file_name = "settings.json" if host.name == "claude" else "hooks.json"
    entries = [Entry(("hooks", event), None, group, identifier=command) for event in HOOK_EVENTS]
    return Entries(host.folder / file_name, entries)


# The extras are the optional parts of an installation. For each, these are the hosts that can have it.
EXTRAS: dict[str, dict[str, Callable[[Host], Change]]] = {
    "allow": {"claude": _claude_rules, "codex": _codex_rules, "opencode": _opencode_rules, "hermes": _hermes_rules},
    "hooks": {"claude": _hooks, "codex": _hooks},
}
# Why a host that is not listed above does without the part.
WHY_NOT = {
    "allow": "it needs none by default, and its `allowlist add` would allow every talk command",
    "hooks": "talk has hooks for Claude Code and Codex only",
}
