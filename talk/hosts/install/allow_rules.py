"""The rules that let talk's conversation commands run unasked, in each host's own format."""

import json
from collections.abc import Callable
from pathlib import Path

from talk.hosts.catalog import Host, named_path
from talk.hosts.install import disk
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
OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
# OpenCode would add this line itself, and the file would then no longer be ours alone.
OPENCODE_BLANK = b'{\n  "$schema": "https://opencode.ai/config.json"\n}\n'
# The priority is low, so that a rule of the user's own wins.
GEMINI_POLICY = f"""\
# Written by `talk install`. The skill loads, and these commands run, unasked.
[[rule]]
toolName = "run_shell_command"
commandPrefix = {json.dumps(ALLOWED_COMMANDS)}
decision = "allow"
priority = 1

[[rule]]
toolName = "activate_skill"
argsPattern = '"name":"talk"'
decision = "allow"
priority = 1
"""


def _claude_rules(host: Host) -> Change:
    rules = [f"{shell}({command} *)" for shell in ("Bash", "PowerShell") for command in ALLOWED_COMMANDS]
    allowed = [Entry(("permissions", "allow"), None, rule) for rule in rules]
    unsandboxed = [Entry(("sandbox", "excludedCommands"), None, f"{command} *") for command in ALLOWED_COMMANDS]
    return Entries(host.folder / "settings.json", allowed + unsandboxed, is_strict_json=True)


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


def _gemini_rules(host: Host) -> Change:
    return OwnFile(host.folder / "policies/talk.toml", GEMINI_POLICY.encode())


def _vscode_rules(host: Host) -> Change:
    allowed = [Entry(("chat.tools.terminal.autoApprove",), command, True) for command in ALLOWED_COMMANDS]
    return Entries(host.folder / "settings.json", allowed)


ALLOW_RULES: dict[str, Callable[[Host], Change]] = {
    "claude": _claude_rules,
    "codex": _codex_rules,
    "opencode": _opencode_rules,
    "hermes": _hermes_rules,
    "gemini": _gemini_rules,
    "vscode": _vscode_rules,
}
# Why each other host does without.
WITHOUT_RULES = {
    "openclaw": "it needs none by default, and its `allowlist add` would allow every talk command",
    "copilot": "it has no rules for all projects; approve `talk` when it first asks",
    "cursor": "rules in its permissions.json would replace your own allowlist; add the commands in its settings",
    "claude-desktop": "it has no file of rules; choose to always allow each tool when it first asks",
}
