"""What `talk status` says about the hosts and the command. Both are needed only once the skill is installed."""

from collections.abc import Callable
from functools import partial

from talk.errors import TalkError
from talk.hosts.catalog import Host, hosts
from talk.hosts.install import launcher, skill
from talk.hosts.install.journal import Journal, Record
from talk.hosts.install.rules_and_hooks import EXTRAS

NAMES = {"allow": "allow rules", "hooks": "hooks"}


def checks() -> dict[str, Callable[[], str]]:
    return {"command": _command} | {host.title: partial(_host, host) for host in hosts() if host.found}


def _command() -> str:
    if found := launcher.on_path():
        return found
    error = TalkError("not on PATH, where agents look for it", launcher.path_advice())
    if any(_has_skill(host) for host in hosts()):
        raise error
    return str(error)


def _has_skill(host: Host) -> bool:
    return (host.skills / "talk" / skill.MAIN).exists()


def _host(host: Host) -> str:
    files = skill.files(host.skills)
    if not _has_skill(host):
        return "no skill yet: run `talk install` to work with it by voice"
    current = all(file.is_installed() for file in files)
    notes = [f"skill in {host.skills}" + ("" if current else " differs from this talk's (`talk install`)")]
    for part, name in NAMES.items():
        if host.name not in EXTRAS[part]:
            continue
        extra = EXTRAS[part][host.name](host)
        if extra.is_installed():
            notes.append(name)
        else:
            lack = "changed or outdated" if part in Journal().records.get(extra.path, Record()).parts else "no"
            notes.append(f"{lack} {name} (`talk install --{part}`)")
    notes += skill.rivals(host)
    if host.name in ("codex", "hermes") and (problem := launcher.login_shell_problem()):
        notes.append(problem)
    return "; ".join(notes)
