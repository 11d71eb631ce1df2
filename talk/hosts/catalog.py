"""The hosts, and where each keeps its skills and settings."""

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

    name: str
    title: str
    folder: Path
    skills: Path | None  # None for a host that has no shell to follow a skill with, and gets `talk mcp` instead
    other_skills: tuple[Path, ...] = ()  # it reads these too, so another project's `talk` there competes with ours
    commands: tuple[str, ...] = ()  # besides its name
    own_file: str = ""  # what shows that the folder is this host's, where another program makes it too

    @property
    def found(self) -> bool:
        """Tells whether the host seems to be installed on this machine."""
        return (self.folder / self.own_file).exists() or any(map(shutil.which, (self.name, *self.commands)))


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
    gemini_home = named_path("GEMINI_CLI_HOME") or home
    gemini = gemini_home / ".gemini"
    copilot = named_path("COPILOT_HOME") or home / ".copilot"
    cursor = home / ".cursor"
    vscode = _application_folder("Code") / "User"
    claude_skills = home / ".claude/skills"
    # OpenClaw reads the shared folder only while its own is in the usual place.
    openclaw_skills = shared if openclaw == home / ".openclaw" else openclaw / "skills"
    return [
        Host("claude", "Claude Code", claude, claude / "skills"),
        Host("codex", "Codex", codex, shared, (codex / "skills",)),
        Host("opencode", "OpenCode", opencode, shared, (opencode / "skills", claude_skills), commands=("opencode2",)),
        Host("openclaw", "OpenClaw", openclaw, openclaw_skills),
        Host("hermes", "Hermes", hermes, hermes / "skills"),
        Host("gemini", "Gemini CLI", gemini, gemini_home / ".agents/skills", (gemini / "skills",)),
        Host("copilot", "Copilot CLI", copilot, shared, (copilot / "skills",), own_file="config.json"),
        Host("cursor", "Cursor", cursor, shared, (cursor / "skills", claude_skills), commands=("cursor-agent",)),
        Host("vscode", "VS Code", vscode, shared, (home / ".copilot/skills", claude_skills), commands=("code",)),
        Host("claude-desktop", "Claude Desktop", _claude_desktop_folder(), None),
    ]


def _application_folder(name: str) -> Path:
    """Returns where an Electron application keeps its settings."""
    return platformdirs.user_config_path(name, appauthor=False, roaming=True)


def _claude_desktop_folder() -> Path:
    """Windows gives the packaged application a folder of its own, which it reads in place of the usual one."""
    packaged = platformdirs.user_data_path("Packages", appauthor=False).glob("Claude_*/LocalCache/Roaming/Claude")
    return next(packaged, _application_folder("Claude"))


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
