"""The skill's files, and telling a copy of them from another project's `talk` skill."""

from pathlib import Path

from talk.errors import TalkError
from talk.hosts.catalog import Host
from talk.hosts.install import disk
from talk.hosts.install.changes import OwnFile

PACKAGE = Path(__file__).resolve().parents[2]
MAIN = "SKILL.md"
SIGNS = (b"talk listen", b"talk speak", b"`[talk] ended")  # every version of ours has had these


def is_ours(text: bytes) -> bool:
    return all(sign in text for sign in SIGNS)


def is_foreign(skills: Path) -> bool:
    text = disk.read(skills / "talk" / MAIN)
    return text is not None and not is_ours(text)


def rivals(host: Host) -> list[str]:
    return [
        f"{host.title} also finds another project's `talk` skill in {skills}, and may choose that one"
        for skills in host.other_skills
        if is_foreign(skills)
    ]


def files(skills: Path) -> list[OwnFile]:
    source = next((each for each in (PACKAGE / "skill", PACKAGE.parent / "skills/talk") if each.is_dir()), None)
    if source is None:
        raise TalkError("this copy of talk lacks its skill", "Install talk again.")
    folder = skills / "talk"
    if is_foreign(skills):
        raise TalkError(f"{folder} is another project's `talk` skill, and stays", "Move it away, and run this again.")

    def is_older_copy(text: bytes) -> bool:
        """Behind a link there is probably another checkout, which is not ours to write in."""
        return is_ours(text) and not folder.is_symlink() and not (folder / MAIN).is_symlink()

    return [
        OwnFile(folder / path.relative_to(source), path.read_bytes(), is_older_copy)
        for path in sorted(source.rglob("*"))
        if path.is_file() and not path.name.startswith(".")
    ]
