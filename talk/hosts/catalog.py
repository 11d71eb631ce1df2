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
    """A coding agent's program, with the folders of its settings and its skills."""

    name: str  # also its command
    title: str
    folder: Path
    skills: Path
    other_skills: tuple[Path, ...] = ()  # it reads these too, so another project's `talk` there competes with ours

    @property
    def found(self) -> bool:
        """Tells whether the host seems to be installed on this machine."""
        return self.folder.is_dir() or shutil.which(self.name) is not None


def named_path(variable: str) -> Path | None:
    """Returns the absolute path that an environment variable holds, or None if it is unset or blank."""
    value = os.environ.get(variable, "").strip()
    return user_path(value).absolute() if value else None


def hosts() -> list[Host]:
    """Returns every supported host, whether or not it is installed."""
    home = Path.home()
    shared = home / ".agents/skills"
    claude = named_path("CLAUDE_CONFIG_DIR") or home / ".claude"
    codex = named_path("CODEX_HOME") or home / ".codex"
    config = named_path("XDG_CONFIG_HOME") or home / ".config"
    opencode = config / "opencode"
    openclaw = _openclaw_folder()
    hermes = _hermes_folder()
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
    if folder := named_path("OPENCLAW_STATE_DIR"):
        return folder
    home = named_path("OPENCLAW_HOME") or Path.home()
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return home / name


def _hermes_folder() -> Path:
    """Returns the folder of Hermes's active profile."""
    usual = platformdirs.user_data_path("hermes", False) if sys.platform == "win32" else Path.home() / ".hermes"
    root = named_path("HERMES_HOME") or usual
    try:
        profile = (root / "active_profile").read_text("utf-8-sig").strip()
    except OSError, UnicodeError:
        return root
    return root if profile in ("", "default") else root / "profiles" / profile
