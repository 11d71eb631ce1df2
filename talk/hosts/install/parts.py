"""The parts of an installation beside the skill: the MCP server ("mcp"), allow rules ("allow") and hooks ("hooks")."""

from talk.hosts.catalog import Host
from talk.hosts.install import launcher
from talk.hosts.install.allow_rules import ALLOW_RULES, WITHOUT_RULES
from talk.hosts.install.changes import Change, Entries
from talk.hosts.install.entries import Entry
from talk.hosts.install.hook_entries import HOOKS, WITHOUT_HOOKS


def why_without(host: Host, part: str) -> str | None:
    """Says why the host cannot have the part. Returns None if it can."""
    reasons = {"allow": WITHOUT_RULES, "hooks": WITHOUT_HOOKS}
    return reasons.get(part, {}).get(host.name)


def changes_for(host: Host, part: str) -> list[Change]:
    """Returns the changes that give the host a part that it can have."""
    if part == "hooks":
        return HOOKS[host.name](host)
    if part == "allow":
        return [ALLOW_RULES[host.name](host)]
    return [_claude_desktop_server(host)]


def is_installed(host: Host, part: str) -> bool:
    return all(change.is_installed() for change in changes_for(host, part))


def _claude_desktop_server(host: Host) -> Change:
    """The path is whole, since an application that starts from the desktop has no shell's PATH."""
    server = {"command": str(launcher.launcher()), "args": ["mcp"]}
    entry = Entry(("mcpServers",), "talk", server)
    return Entries(host.folder / "claude_desktop_config.json", [entry], is_strict_json=True)
