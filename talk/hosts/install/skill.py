"""The skill's files, and telling a copy of them from another project's `talk` skill."""

from pathlib import Path

from talk.errors import TalkError
from talk.hosts.catalog import Host
from talk.hosts.install import disk
from talk.hosts.install.changes import OwnFile

PACKAGE = Path(__file__).resolve().parents[2]
MAIN = "SKILL.md"
SIGNATURES = (b"talk listen", b"talk speak", b"`[talk] ended")  # every version of ours has had these


def is_ours(text: bytes) -> bool:
    """Tells whether the text is some version of our SKILL.md."""
    return all(signature in text for signature in SIGNATURES)


def is_foreign(skills: Path) -> bool:
    """Tells whether a folder of skills holds another project's `talk` skill."""
    text = disk.read(skills / "talk" / MAIN)
    return text is not None and not is_ours(text)


def conflicts(host: Host) -> list[str]:
    """Returns a warning for each other `talk` skill that the host might choose over ours."""
    return [
        f"{host.title} also finds another project's `talk` skill in {skills}, and may choose that one"
        for skills in host.other_skills
        if is_foreign(skills)
    ]


def _source_folder() -> Path:
    """Returns where this talk keeps its skill: inside an installed package, or beside the package in a checkout."""
    for folder in (PACKAGE / "skill", PACKAGE.parent / "skills/talk"):
        if folder.is_dir():
            return folder
    raise TalkError("this copy of talk lacks its skill", "Install talk again.")


def main_text() -> str:
    return (_source_folder() / MAIN).read_text("utf-8")


def files(skills: Path) -> list[OwnFile]:
    """Returns the skill's files, placed in a folder of skills. Raises if another project's skill is in their place."""
    source = _source_folder()
    folder = skills / "talk"
    if is_foreign(skills):
        raise TalkError(f"{folder} is another project's `talk` skill, and stays", "Move it away, and run this again.")

    def is_older_copy(text: bytes) -> bool:
        """Tells whether the file may be replaced. Behind a link there is probably a checkout, not ours to write in."""
        return is_ours(text) and not folder.is_symlink() and not (folder / MAIN).is_symlink()

    return [
        OwnFile(folder / path.relative_to(source), path.read_bytes(), is_older_copy)
        for path in sorted(source.rglob("*"))
        if path.is_file() and not path.name.startswith(".")
    ]
