"""`talk install` and `talk uninstall`. A part that fails its checks is left out whole, and the others go ahead."""

from collections.abc import Callable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from talk.errors import TalkError
from talk.hosts.catalog import Host
from talk.hosts.install import changes, launcher, parts, skill
from talk.hosts.install.changes import Change, LeftToUser, Result
from talk.hosts.install.journal import Journal


@dataclass(frozen=True)
class Step:
    """What happened to one file, for the report to the user."""

    hosts: list[str]
    part: str  # "command", "skill", "mcp", "allow" or "hooks"
    result: Result
    path: str = ""
    detail: str = ""


def install_command(journal: Journal) -> list[Step]:
    """Copies the `talk` command to ~/.local/bin."""
    return list(_install(journal, [], "command", launcher.files))


def install_skill(journal: Journal, hosts: list[Host]) -> Iterator[Step]:
    """Installs the skill once in each folder that these hosts read their skills from."""
    for skills in dict.fromkeys(host.skills for host in hosts if host.skills):
        names = [host.name for host in hosts if host.skills == skills]
        steps = list(_install(journal, names, "skill", partial(skill.files, skills)))
        yield from steps
        if all(step.result != "failed" for step in steps):
            current = {Path(step.path) for step in steps}
            yield from _remove_outdated(journal, skills / "talk", current)


def _remove_outdated(journal: Journal, folder: Path, current: set[Path]) -> Iterator[Step]:
    """Removes the files that an earlier version of the skill had in the folder, and this one has not."""
    outdated = [path for path in journal.records if folder in path.parents and path not in current]
    for path in outdated:
        yield _remove(journal, path)


def install_part(journal: Journal, hosts: list[Host], part: str) -> Iterator[Step]:
    """Installs one of the parts beside the skill, for each host that can have it."""
    for host in hosts:
        if reason := parts.why_without(host, part):
            yield Step([host.name], part, "skipped", detail=reason)
        else:
            yield from _install(journal, [host.name], part, partial(parts.changes_for, host, part))


def lacking(hosts: list[Host], part: str) -> list[Host]:
    """Returns the hosts that could have the allow rules, or the hooks, and do not have them."""
    return [host for host in hosts if not parts.why_without(host, part) and not _has_part(host, part)]


def _has_part(host: Host, part: str) -> bool:
    try:
        return parts.is_installed(host, part)
    except TalkError:
        return False


def uninstall(journal: Journal, names: Sequence[str]) -> Iterator[Step]:
    """Undoes what was installed for the named hosts. With no names, everything goes, and the command too."""
    for path, record in list(journal.records.items()):
        leaving = [name for name in record.hosts if name in names]
        staying = [name for name in record.hosts if name not in names]
        if names and not leaving:
            continue
        if names and staying:
            journal.note(path, replace(record, hosts=staying))
            yield Step(leaving, ", ".join(record.parts), "kept", str(path), f"still used by {', '.join(staying)}")
        else:
            yield _remove(journal, path)


def _install(
    journal: Journal, hosts: list[str], part: str, list_changes: Callable[[], Sequence[Change]]
) -> Iterator[Step]:
    """Plans all of the part's changes before it makes any. An error ends the part with a failed step."""
    plans = []
    left_to_user = []
    try:
        for change in list_changes():
            try:
                plans.append(change.plan(journal, hosts, part))
            except LeftToUser as error:
                left_to_user.append(Step(hosts, part, "failed", detail=str(error)))
        for plan in plans:
            plan.carry_out(journal)
            yield Step(hosts, part, plan.result, str(plan.path))
        yield from left_to_user
    except TalkError as error:
        yield Step(hosts, part, "failed", detail=str(error))


def _remove(journal: Journal, path: Path) -> Step:
    """Undoes what was done to one file. An error gives a failed step."""
    record = journal.records[path]
    part = ", ".join(record.parts)
    try:
        result = changes.uninstall(journal, path)
    except TalkError as error:
        return Step(record.hosts, part, "failed", detail=str(error))
    detail = "changed since it was installed" if result == "kept" else ""
    return Step(record.hosts, part, result, str(path), detail)
