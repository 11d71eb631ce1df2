"""What `talk status` says about the hosts and the command. Both are needed only once the skill is installed."""

import time
from collections.abc import Callable
from functools import partial

from talk.agents import store
from talk.agents.record import OPEN_STATES
from talk.agents.session import FORGOTTEN_S
from talk.errors import TalkError
from talk.hosts.catalog import Host, hosts
from talk.hosts.detection import HOST_VARIABLES
from talk.hosts.install import launcher, parts, skill
from talk.hosts.install.journal import Journal

PART_TITLES = {"mcp": "MCP server", "allow": "allow rules", "hooks": "hooks"}
LOGIN_SHELL_HOSTS = ("codex", "hermes")  # these run commands in a login shell


def checks() -> dict[str, Callable[[], str]]:
    """Returns the checks by their titles: one for the command, and one for each host that is found."""
    host_checks = {host.title: partial(_check_host, host) for host in hosts() if host.found}
    return {"command": _check_command} | host_checks


def agents_without_hooks() -> list[str]:
    """Returns the agents that have a voice session now, and for which no hook has run."""
    agents = []
    for record in store.load_all():
        is_current = time.time() - max(record.active_at, record.listened_at) < FORGOTTEN_S
        is_under_host = bool(record.conversation) or record.agent in HOST_VARIABLES
        if record.state in OPEN_STATES and is_current and is_under_host and not record.has_hooks:
            agents.append(record.agent)
    return sorted(agents)


def describe_lack_of_hooks(agents: list[str]) -> str:
    return (
        f"running without hooks, and so may act before you have finished speaking: {', '.join(agents)}. "
        "Run `talk install --hooks` and restart the agent; in Codex, trust them in /hooks"
    )


def _check_command() -> str:
    """Says where PATH finds `talk`. Its absence is an error only if some host has the skill."""
    if found := launcher.on_path():
        return found
    error = TalkError("not on PATH, where agents look for it", launcher.path_advice())
    if any(_has_skill(host) for host in hosts()):
        raise error
    return str(error)


def _has_skill(host: Host) -> bool:
    return host.skills is not None and (host.skills / "talk" / skill.MAIN).exists()


def _check_host(host: Host) -> str:
    """Says what is installed for the host, and what is missing or in the way."""
    if host.skills is None:
        return _describe_part(host, "mcp")
    files = skill.files(host.skills)
    if not _has_skill(host):
        return "no skill yet: run `talk install` to work with it by voice"
    if all(file.is_installed() for file in files):
        notes = [f"skill in {host.skills}"]
    else:
        notes = [f"skill in {host.skills} differs from this talk's (`talk install`)"]
    notes += [_describe_part(host, part) for part in ("allow", "hooks") if not parts.why_without(host, part)]
    notes += skill.conflicts(host)
    if host.name in LOGIN_SHELL_HOSTS:
        launcher.check_login_shell()
    return "; ".join(notes)


def _describe_part(host: Host, part: str) -> str:
    """Says whether a part beside the skill is installed, outdated or absent."""
    title = PART_TITLES[part]
    if parts.is_installed(host, part):
        return title
    was_installed = any(host.name in record.hosts and part in record.parts for record in Journal().records.values())
    state = "changed or outdated" if was_installed else "no"
    risk = ", so it may act before you have finished speaking" if (state, part) == ("no", "hooks") else ""
    command = "talk install" if part == "mcp" else f"talk install --{part}"
    return f"{state} {title}{risk} (`{command}`)"
