"""What makes each host run `talk hook`: entries in its settings, a file of hooks, or a plug-in."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from talk.hosts.catalog import Host, named_path
from talk.hosts.install import launcher
from talk.hosts.install.changes import Change, Entries, OwnFile
from talk.hosts.install.entries import Entry

HOOK_TIMEOUT_S = 600
TOOL_EVENTS = ("PreToolUse", "PostToolUse")
ALL_EVENTS = (*TOOL_EVENTS, "PermissionRequest", "Stop")
CURSOR_BLANK = b'{\n  "version": 1\n}\n'  # so that the version stays for hooks that the user adds later
PLUGINS = Path(__file__).parents[1] / "plugins"
PLUGIN_SUMMARY = "Holds a tool call until the user has finished speaking. Written by `talk install`."


def _groups(host: Host, events: tuple[str, ...], timeout: int) -> list[Entry]:
    """Returns entries in Claude Code's layout, which Codex and Gemini CLI share."""
    command = launcher.hook_command(host.name)
    group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return [Entry(("hooks", event), None, group, identifier=command) for event in events]


def _claude_style_hooks(file_name: str, host: Host) -> list[Change]:
    return [Entries(host.folder / file_name, _groups(host, ALL_EVENTS, HOOK_TIMEOUT_S), is_strict_json=True)]


def _gemini_hooks(host: Host) -> list[Change]:
    timeout_ms = HOOK_TIMEOUT_S * 1000
    return [Entries(host.folder / "settings.json", _groups(host, ("BeforeTool", "AfterTool"), timeout_ms))]


def _cursor_hooks(host: Host) -> list[Change]:
    command = launcher.hook_command(host.name)
    hook = {"command": command, "timeout": HOOK_TIMEOUT_S}
    entries = [Entry(("hooks", event), None, hook, identifier=command) for event in ("preToolUse", "postToolUse")]
    return [Entries(host.folder / "hooks.json", [Entry((), "version", 1), *entries], CURSOR_BLANK)]


def _copilot_hooks(host: Host) -> list[Change]:
    """VS Code reads Copilot CLI's usual folder of hooks, so the two share one file."""
    folder = host.folder if host.name == "copilot" else Path.home() / ".copilot"
    # A hook that fails denies the call here, so every session would be blocked once talk had been moved.
    command = f"{launcher.hook_command('copilot')}; exit 0"
    hook = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_S}
    return [_json_file(folder / "hooks/talk.json", version=1, hooks={event: [hook] for event in TOOL_EVENTS})]


def _opencode_plugin(host: Host) -> list[Change]:
    return [_plugin_file(host.folder / "plugins/talk.js", "run_hook.js", "opencode.js")]


def _openclaw_plugin(host: Host) -> list[Change]:
    folder = host.folder / "extensions/talk-hooks"
    settings = named_path("OPENCLAW_CONFIG_PATH") or host.folder / "openclaw.json"
    # The file is JSON5, of which talk can edit only JSON with comments.
    remedy = f"Run `openclaw plugins enable {folder.name}` to switch the plug-in on."
    schema = {"type": "object", "additionalProperties": False}
    manifest = {"description": PLUGIN_SUMMARY, "activation": {"onStartup": True}, "configSchema": schema}
    return [
        _plugin_file(folder / "index.js", "run_hook.js", "openclaw.js"),
        _json_file(folder / "package.json", name=folder.name, type="module", openclaw={"extensions": ["./index.js"]}),
        _json_file(folder / "openclaw.plugin.json", id=folder.name, **manifest),
        Entries(settings, [Entry(("plugins", "entries"), folder.name, {"enabled": True})], remedy=remedy),
    ]


def _hermes_plugin(host: Host) -> list[Change]:
    folder = host.folder / "plugins/talk"
    return [
        _plugin_file(folder / "__init__.py", "hermes.py"),
        _json_file(folder / "plugin.yaml", name="talk", description=PLUGIN_SUMMARY),  # JSON is YAML too
        Entries(host.folder / "config.yaml", [Entry(("plugins", "enabled"), None, "talk")], blank=b"\n"),
    ]


def _plugin_file(path: Path, *sources: str) -> OwnFile:
    """Joins the sources into one file, in which the program is our `talk` by its full path."""
    text = "\n".join((PLUGINS / name).read_text("utf-8") for name in sources)
    program = json.dumps(str(launcher.launcher()), ensure_ascii=False)
    return OwnFile(path, text.replace('TALK = "talk"', f"TALK = {program}").encode())


def _json_file(path: Path, **content: object) -> OwnFile:
    return OwnFile(path, f"{json.dumps(content, indent=2)}\n".encode())


HOOKS: dict[str, Callable[[Host], list[Change]]] = {
    "claude": partial(_claude_style_hooks, "settings.json"),
    "codex": partial(_claude_style_hooks, "hooks.json"),
    "opencode": _opencode_plugin,
    "openclaw": _openclaw_plugin,
    "hermes": _hermes_plugin,
    "gemini": _gemini_hooks,
    "copilot": _copilot_hooks,
    "cursor": _cursor_hooks,
    "vscode": _copilot_hooks,
}
WITHOUT_HOOKS = {"claude-desktop": "it has none"}
