"""The five hosts, and where each keeps its skills and settings."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from talk.paths import user_path


@dataclass(frozen=True)
class Host:
    name: str  # also its command
    title: str
    folder: Path
    skills: Path
    other_skills: tuple[Path, ...] = ()  # it reads these too, so another project's `talk` there competes with ours

    @property
    def found(self) -> bool:
        return self.folder.is_dir() or shutil.which(self.name) is not None


def named_path(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return user_path(value).absolute() if value else None


def hosts() -> list[Host]:
    home = Path.home()
    shared = home / ".agents/skills"
    claude = named_path("CLAUDE_CONFIG_DIR") or home / ".claude"
    codex = named_path("CODEX_HOME") or home / ".codex"
    opencode = (named_path("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    openclaw, hermes = _openclaw_folder(), _hermes_folder()
    # OpenClaw reads the shared folder only while its own is in the usual place.
    openclaw_skills = shared if openclaw == home / ".openclaw" else openclaw / "skills"
    return [
        Host("claude", "Claude Code", claude, claude / "skills"),
        Host("codex", "Codex", codex, shared, (codex / "skills",)),
        Host("opencode", "OpenCode", opencode, shared, (opencode / "skills", home / ".claude/skills")),
        Host("openclaw", "OpenClaw", openclaw, openclaw_skills),
        Host("hermes", "Hermes", hermes, hermes / "skills"),
    ]


def _openclaw_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return named_path("OPENCLAW_STATE_DIR") or (named_path("OPENCLAW_HOME") or Path.home()) / name


def _hermes_folder() -> Path:
    usual = platformdirs.user_data_path("hermes", False) if sys.platform == "win32" else Path.home() / ".hermes"
    root = named_path("HERMES_HOME") or usual
    try:
        profile = (root / "active_profile").read_text("utf-8-sig").strip()
    except OSError, UnicodeError:
        return root
    return root if profile in ("", "default") else root / "profiles" / profile
