"""`talk install` and `talk uninstall`. A part that fails is reported, and the others go ahead."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from talk.errors import TalkError
from talk.hosts.catalog import Host
from talk.hosts.install import changes, launcher, skill
from talk.hosts.install.changes import Result
from talk.hosts.install.journal import Journal
from talk.hosts.install.rules_and_hooks import EXTRAS, WHY_NOT, Extra


@dataclass(frozen=True)
class Step:
    hosts: list[str]
    part: str
    result: Result
    path: str = ""
    detail: str = ""


def install_command(journal: Journal) -> list[Step]:
    return list(_install(journal, [], "command", launcher.files))


def install_skill(journal: Journal, hosts: list[Host]) -> Iterator[Step]:
    for skills in dict.fromkeys(host.skills for host in hosts):
        readers = [host.name for host in hosts if host.skills == skills]
        steps = list(_install(journal, readers, "skill", partial(skill.files, skills)))
        yield from steps
        if all(step.result != "failed" for step in steps):  # files that an earlier skill had, and this one has not
            current = {Path(step.path) for step in steps}
            dropped = [path for path in journal.records if skills / "talk" in path.parents and path not in current]
            yield from (_remove(journal, path) for path in dropped)


def install_extra(journal: Journal, hosts: list[Host], part: str) -> Iterator[Step]:
    for host in hosts:
        if host.name in EXTRAS[part]:
            yield from _install(journal, [host.name], part, partial(_extra, host, part))
        else:
            yield Step([host.name], part, "skipped", detail=WHY_NOT[part])


def lacking(hosts: list[Host], part: str) -> list[Host]:
    """Those that could have this extra, and have not."""
    able = [host for host in hosts if host.name in EXTRAS[part]]
    for host in list(able):
        with suppress(TalkError):
            if EXTRAS[part][host.name](host).is_installed():
                able.remove(host)
    return able


def uninstall(journal: Journal, names: Sequence[str]) -> Iterator[Step]:
    """With no names, everything goes, and the command too."""
    for path, record in list(journal.records.items()):
        others = [name for name in record.hosts if name not in names]
        if names and others == record.hosts:
            continue
        if names and others:
            journal.note(path, replace(record, hosts=others))
            leaving = [name for name in record.hosts if name in names]
            yield Step(leaving, "skill", "kept", str(path), f"still used by {', '.join(others)}")
        else:
            yield _remove(journal, path)


def _extra(host: Host, part: str) -> list[Extra]:
    return [EXTRAS[part][host.name](host)]


def _install(journal: Journal, hosts: list[str], part: str, wanted: Callable[[], Sequence[Extra]]) -> Iterator[Step]:
    try:
        for each in wanted():
            yield Step(hosts, part, each.install(journal, hosts, part), str(each.path))
    except TalkError as error:
        yield Step(hosts, part, "failed", detail=str(error))


def _remove(journal: Journal, path: Path) -> Step:
    record = journal.records[path]
    part = ", ".join(record.parts)
    try:
        result = changes.uninstall(journal, path)
    except TalkError as error:
        return Step(record.hosts, part, "failed", detail=str(error))
    return Step(record.hosts, part, result, str(path), "changed since it was installed" if result == "kept" else "")
