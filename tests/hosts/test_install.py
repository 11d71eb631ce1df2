"""`talk install` and `talk uninstall`, in a home folder of their own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import set_up
import yaml

from talk.errors import TalkError
from talk.hosts.install import launcher
from talk.hosts.install.checks import checks
from tests.support.commands import TALK, assert_fails, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they use links, modes and a terminal")

SKILL = (Path(__file__).parents[2] / "skills/talk/SKILL.md").read_bytes()
OLDER_SKILL = b"---\nname: talk\n---\nRun `talk listen`, then `talk speak`, until `[talk] ended`.\n"
OTHER_SKILL = b"---\nname: talk\n---\nRun `talk.sh listen`.\n"
CONVERSATION = ["listen", "speak", "stop", "mute", "bus post", "bus read", "bus wait", "bus tail"]
CONVERSATION += [f"config set {key}" for key in ("voice", "speed", "pace", "lang", "words")]
PATTERNS = [f"talk {each} *" for each in CONVERSATION]
FOLDERS = (".claude", ".codex", ".config/opencode", ".openclaw", ".hermes", ".gemini", ".cursor")
CLAUDE, CODEX, HERMES = ".claude/settings.json", ".codex/hooks.json", ".hermes/config.yaml"
OPENCODE = ".config/opencode/opencode.jsonc"
GEMINI, CURSOR, COPILOT = ".gemini/settings.json", ".cursor/hooks.json", ".copilot/hooks/talk.json"
APPLICATIONS = "Library/Application Support" if sys.platform == "darwin" else ".config"
VSCODE, DESKTOP = f"{APPLICATIONS}/Code/User/settings.json", f"{APPLICATIONS}/Claude/claude_desktop_config.json"
SYSTEM_PATH = os.environ["PATH"]
OUR_TALK = Path(sys.executable).with_name("talk")


@pytest.fixture(autouse=True)
def home(own_environment, monkeypatch, tmp_path):
    for variable in list(os.environ):
        if variable.startswith(("CLAUDE", "CODEX", "OPENCODE", "OPENCLAW", "HERMES", "GEMINI", "COPILOT", "XDG_")):
            monkeypatch.delenv(variable)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "home"


def put(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)
    return path


def state(folder):
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def results(*arguments, status=0, **variables):
    done = run(*arguments, "--json", **variables)
    assert done.returncode == status, done
    return {(*step["hosts"], step["part"]): step["result"] for step in json.loads(done.stdout)["steps"]}


def test_every_host_that_is_found_gets_the_skill_and_nothing_unasked(home, tmp_path):
    for folder in (".claude", ".openclaw", ".hermes"):
        (home / folder).mkdir()
    put(tmp_path / "bin/codex", "", 0o755)
    done = run("install", TALK_MODELS_DIR="none")
    assert (done.returncode, "talk service start" in done.stderr) == (0, True)
    assert "codex, openclaw" in done.stdout
    assert "--allow" in done.stderr and "--hooks" in done.stderr
    files = {path: content for path, (_, content) in state(home).items() if content and "installed" not in path}
    assert files == {f"{folder}/skills/talk/SKILL.md": SKILL for folder in (".agents", ".claude", ".hermes")}


def test_without_a_host_it_says_how_to_name_one(home):
    done = run("install")
    assert (done.returncode, state(home)) == (0, {})
    assert "--host" in done.stderr


def test_a_dry_run_and_a_second_run_change_nothing_and_uninstall_leaves_no_trace(home):
    for folder in (*FOLDERS, Path(VSCODE).parent, Path(DESKTOP).parent):
        (home / folder).mkdir(parents=True)
    everything = ("install", "--allow", "--hooks", "--command")
    before, planned = state(home), results(*everything, "--dry-run")
    assert state(home) == before
    assert results(*everything) == planned
    assert set(planned.values()) == {"added", "skipped"}
    installed = state(home)
    assert set(results(*everything).values()) == {"unchanged", "skipped"}
    assert "would remove" in run("uninstall", "--dry-run").stdout
    assert state(home) == installed
    assert set(results("uninstall").values()) == {"removed"}
    assert state(home) == before


def test_rules_cover_the_conversation_alone_and_hooks_name_our_command(home):
    for folder in FOLDERS:
        (home / folder).mkdir(parents=True)
    assert results("install", "--allow", "--hooks")["openclaw", "allow"] == "skipped"
    claude = json.loads((home / CLAUDE).read_bytes())
    assert claude["permissions"] == {
        "allow": [f"{shell}({each})" for shell in ("Bash", "PowerShell") for each in PATTERNS]
    }
    assert claude["sandbox"] == {"excludedCommands": PATTERNS}
    opencode = json.loads((home / OPENCODE).with_suffix(".json").read_bytes())
    assert opencode["permission"] == {"bash": dict.fromkeys(PATTERNS, "allow")}
    assert yaml.safe_load((home / HERMES).read_bytes())["command_allowlist"] == PATTERNS
    shell_rule, _ = tomllib.loads((home / ".gemini/policies/talk.toml").read_text())["rule"]
    assert shell_rule["commandPrefix"] == [f"talk {each}" for each in CONVERSATION]
    rules = []
    exec((home / ".codex/rules/talk.rules").read_text(), {"prefix_rule": lambda **rule: rules.append(rule)})
    assert rules == [{"pattern": ["talk", *each.split()], "decision": "allow"} for each in CONVERSATION]
    for host, path in (("claude", CLAUDE), ("codex", CODEX)):
        hooks = json.loads((home / path).read_bytes())["hooks"]
        line = shlex.join([str(OUR_TALK), "hook", host])
        group = {"hooks": [{"type": "command", "command": line, "timeout": 600}]}
        assert hooks == {event: [group] for event in ("PreToolUse", "PostToolUse", "PermissionRequest", "Stop")}


def test_the_editors_and_the_desktop_application_get_what_each_reads(home):
    for name in (CURSOR, VSCODE, DESKTOP):
        (home / name).parent.mkdir(parents=True)
    assert "no MCP server (`talk install`)" in checks()["Claude Desktop"]()
    results("install", "--allow", "--hooks")
    cursor, vscode, copilot, desktop = (
        json.loads((home / name).read_bytes()) for name in (CURSOR, VSCODE, COPILOT, DESKTOP)
    )
    hook = {"command": f"{OUR_TALK} hook cursor", "timeout": 600}
    assert cursor == {"version": 1, "hooks": {"preToolUse": [hook], "postToolUse": [hook]}}
    assert vscode == {"chat.tools.terminal.autoApprove": {f"talk {each}": True for each in CONVERSATION}}
    assert copilot["hooks"]["PreToolUse"][0]["command"].startswith(f"{OUR_TALK} hook copilot")
    assert desktop == {"mcpServers": {"talk": {"command": str(OUR_TALK), "args": ["mcp"]}}}
    rows = {title: check() for title, check in checks().items() if title != "command"}
    skill = f"skill in {home}/.agents/skills"
    assert rows == {
        "Cursor": f"{skill}; hooks",
        "VS Code": f"{skill}; allow rules; hooks",
        "Claude Desktop": "MCP server",
    }


def test_cursor_still_accepts_a_hook_that_the_user_added_once_ours_are_gone(home):
    results("install", "--hooks", "--host", "cursor")
    settings = json.loads((home / CURSOR).read_bytes())
    settings["hooks"]["stop"] = [{"command": "beep"}]
    put(home / CURSOR, json.dumps(settings))
    results("uninstall")
    assert json.loads((home / CURSOR).read_bytes()) == {"version": 1, "hooks": {"stop": [{"command": "beep"}]}}


def test_openclaws_plugin_is_switched_on_or_the_user_is_told_how(home):
    settings = put(home / ".openclaw/openclaw.json", "{ gateway: { port: 1 } }")
    done = run("install", "--hooks")
    assert (done.returncode, "`openclaw plugins enable talk-hooks`" in done.stderr) == (1, True)
    assert (home / ".openclaw/extensions/talk-hooks/index.js").exists()
    put(settings, "{}")
    results("install", "--hooks")
    assert json.loads(settings.read_bytes()) == {"plugins": {"entries": {"talk-hooks": {"enabled": True}}}}


def test_copilots_hooks_stay_until_both_of_their_hosts_have_left(home):
    results("install", "--hooks", "--host", "copilot", "--host", "vscode")
    assert results("uninstall", "--host", "vscode")["vscode", "hooks"] == "kept"
    assert results("uninstall", "--host", "copilot")["copilot", "hooks"] == "removed"
    assert state(home) == {}


@pytest.mark.parametrize("shell", [["sh", "-c"], ["pwsh", "-NoProfile", "-Command"]], ids=["sh", "pwsh"])
def test_a_hook_runs_from_any_folder_in_either_shell(shell, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    ours = put(
        tmp_path / "Sam O'Neil (work)/it’s $HOME; `é`/talk", '#!/bin/sh\nread -r event; echo "$@" "$event"', 0o755
    )
    monkeypatch.setattr(launcher, "launcher", lambda: ours)
    printed = subprocess.check_output([*shell, launcher.hook_command("codex")], input=b"{}\n", timeout=60)
    assert printed == b"hook codex {}\n"


def test_the_hosts_own_variables_move_their_folders(home, tmp_path):
    names = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_CONFIG_DIR", "OPENCLAW_STATE_DIR", "HERMES_HOME")
    put(tmp_path / "moved/HERMES_HOME/active_profile", "work\n")
    hosts = [f"--host={host}" for host in ("claude", "codex", "opencode", "openclaw", "hermes")]
    results("install", "--allow", *hosts, **{name: str(tmp_path / "moved" / name) for name in names})
    assert {path for path, (_, content) in state(tmp_path / "moved").items() if content} == {
        "CLAUDE_CONFIG_DIR/settings.json",
        "CLAUDE_CONFIG_DIR/skills/talk/SKILL.md",
        "CODEX_HOME/rules/talk.rules",
        "OPENCODE_CONFIG_DIR/opencode.json",
        "OPENCLAW_STATE_DIR/skills/talk/SKILL.md",
        "HERMES_HOME/active_profile",
        "HERMES_HOME/profiles/work/config.yaml",
        "HERMES_HOME/profiles/work/skills/talk/SKILL.md",
    }
    results("uninstall")  # without the variables
    assert (set(state(tmp_path / "moved")), state(home)) == ({"HERMES_HOME", "HERMES_HOME/active_profile"}, {})


def test_an_older_skill_is_updated_but_not_another_projects_nor_an_edited_one(home):
    older = put(home / ".claude/skills/talk/SKILL.md", OLDER_SKILL)
    other = put(home / ".hermes/skills/talk/SKILL.md", OTHER_SKILL)
    put(home / ".codex/skills/talk/SKILL.md", OTHER_SKILL)
    done = run("install")
    assert (done.returncode, older.read_bytes(), other.read_bytes()) == (1, SKILL, OTHER_SKILL)
    assert f"error: {other.parent} is another project's" in done.stderr
    assert "Codex also finds another project's" in done.stderr
    edited = put(home / ".agents/skills/talk/SKILL.md", SKILL + b"Call me Sam.\n")
    assert results("install", "--host", "codex", status=1) == {("codex", "skill"): "failed"}
    assert results("uninstall") == {("claude", "skill"): "removed", ("codex", "skill"): "kept"}
    assert (older.read_bytes(), other.read_bytes()) == (OLDER_SKILL, OTHER_SKILL)
    assert edited.read_bytes().endswith(b"Sam.\n")


def test_a_newer_talk_elsewhere_replaces_the_skill_and_the_hooks(home, tmp_path):
    """The first talk is laid out as in a wheel, in an environment whose name needs quoting."""
    old = tmp_path / "Sam's $tools"
    shutil.copytree(set_up.ROOT / "talk", old / "talk")
    put(old / "talk/skill/SKILL.md", OLDER_SKILL)
    put(old / "talk/skill/notes.md", "Gone in the next version.")
    for name in ("talk", "talk-voice"):
        put(old / "bin" / name, '#!/bin/sh\necho "$@"', 0o755)
    code = "import sysconfig, talk.cli; sysconfig.get_path = lambda *_: 'bin'; talk.cli.main()"
    subprocess.run([sys.executable, "-c", code, "install", "--host=claude", "--hooks"], cwd=old, check=True)

    def stop_hook():
        (group,) = json.loads((home / CLAUDE).read_bytes())["hooks"]["Stop"]
        return group["hooks"][0]["command"]

    assert subprocess.check_output(stop_hook(), shell=True) == b"hook claude\n"
    assert "changed or outdated hooks" in checks()["Claude Code"]()
    assert results("install", "--hooks")["claude", "hooks"] == "updated"
    assert "Sam" not in stop_hook()
    assert [path.read_bytes() for path in (home / ".claude/skills/talk").iterdir()] == [SKILL]
    results("uninstall")
    assert state(home) == {}


def test_the_shared_skill_stays_until_its_last_host_leaves(home):
    results("install", "--host", "codex", "--host", "opencode", "--allow")
    assert results("uninstall", "--host", "codex") == {("codex", "skill"): "kept", ("codex", "allow"): "removed"}
    assert not (home / ".codex").exists()
    assert (home / ".agents/skills/talk/SKILL.md").exists()
    results("uninstall", "--host", "opencode")
    assert state(home) == {}


@pytest.mark.parametrize(
    "files",
    [
        {
            CLAUDE: '{\n\t"z": "\\u00e9",\n\t"permissions": {\n\t\t"allow": ["Bash(talk stop *)"]\n\t},\n\t"é": 1\n}',
            CODEX: '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"beep"}]}]}}',
            OPENCODE: '// mine\n{\n  "permission": {\n    "bash": {\n      "*": "ask", // careful\n    },\n  },\n}\n',
            HERMES: "# mine\ncommand_allowlist:\n  - podman * # pods\n\n# the model\nmodel: {default: é}\n",
        },
        {
            CLAUDE: '\ufeff{\r\n    "permissions": null,\r\n    "hooks": {}\r\n}\r\n',
            CODEX: "",
            OPENCODE: '{\r\n  "share": "https://x//y", /* a */\r\n  "permission": "ask" // b\r\n}',
            HERMES: "\ufeffmodel: é\r\ncommand_allowlist:\r\nother: 1",
        },
        {OPENCODE: '{"a": [1e+5, [],], "permission": {"bash": "ask"}}', HERMES: "model:\n  default: m # no newline"},
        {OPENCODE: "{\n  // nothing yet\n}\n", HERMES: "command_allowlist: ['ls *', talk mute *]\n"},
    ],
)
def test_settings_keep_every_byte_of_the_users(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).symlink_to(put(home / "dotfiles" / Path(name).name, text, 0o640))
    before = state(home)
    results("install", "--allow", "--hooks")
    for name, text in files.items():
        merged = (home / name).read_bytes().decode()
        assert merged.count(" hook codex") == 4 if name == CODEX else all(each in merged for each in PATTERNS)
        assert merged.count("Bash(talk stop *)") <= 1
        assert "\n" not in merged.replace("\r\n", "") or "\r" not in text
        rest = iter(merged)
        assert all(character in rest for character in text.replace("null", "")), merged
        assert ((home / name).is_symlink(), (home / name).stat().st_mode & 0o777) == (True, 0o640)
    results("uninstall")
    assert state(home) == before


@pytest.mark.parametrize(
    "files",
    [
        {
            GEMINI: '{\n  // mine\n  "hooks": {"BeforeTool": [{"matcher": "x", "hooks": []}]} /* too */\n}\n',
            CURSOR: '{\r\n\t"hooks": {\r\n\t\t"stop": [] // mine\r\n\t},\r\n\t"version": 1\r\n}',
            VSCODE: '\ufeff{\n    "chat.tools.terminal.autoApprove": {\n        "rm": false, // never\n    },\n}',
            DESKTOP: '{"preferences": {"é": 1}, "mcpServers": {"other": {"command": "x"}}}',
            HERMES: "plugins:\n  enabled:\n  - other # mine\n  disabled: []\n# the model\nmodel: m\n",
        },
        {HERMES: "plugins:\r\n    entries:\r\n        other: {a: 1} # mine\r\n\r\n# the model\r\nmodel: m\r\n"},
        {HERMES: "plugins: {disabled: [other]}\n"},
        {
            HERMES: "# mine\rcommand_allowlist:\r  - ls * # lists\rplugins:\r  disabled: []\rmodel: m\r",
            GEMINI: '{\r  "theme": "dark" // mine\r}\r',
        },
        {HERMES: "plugins:\n  enabled: # none yet\nmodel: m"},
    ],
)
def test_the_other_hosts_settings_keep_every_byte_too(home, files):
    for name, text in files.items():
        put(home / name, text)
    before = state(home)
    results("install", "--allow", "--hooks")
    for name, text in files.items():
        merged = (home / name).read_bytes().decode()
        rest = iter(merged)
        assert "talk" in merged and all(character in rest for character in text), merged
    assert yaml.safe_load((home / HERMES).read_bytes())["plugins"]["enabled"][-1] == "talk"
    results("uninstall")
    assert state(home) == before


def test_opencode_still_asks_for_other_commands_and_the_users_denial_stands(home):
    put(home / OPENCODE, "{}")
    path = put((home / OPENCODE).with_suffix(".json"), '{"permission": {"bash": {"*": "ask", "talk mute *": "deny"}}}')
    results("install", "--allow")
    rules = list(json.loads(path.read_bytes())["permission"]["bash"].items())
    assert rules == [("*", "ask"), ("talk mute *", "deny"), *((p, "allow") for p in PATTERNS if "mute" not in p)]


def test_what_the_user_or_the_host_changed_since_survives_uninstall(home):
    results("install", "--host", "claude", "--host", "hermes", "--allow", "--hooks")
    claude = json.loads((home / CLAUDE).read_bytes())
    claude["permissions"]["allow"].insert(3, "Bash(ls *)")
    put(home / CLAUDE, json.dumps(claude | {"model": "opus"}, indent=4, sort_keys=True))
    put(
        home / HERMES,
        yaml.safe_dump({"command_allowlist": PATTERNS[::-1], "model": "m", "plugins": {"enabled": ["talk"]}}),
    )
    put(home / ".claude/skills/other/SKILL.md", "")
    results("uninstall")
    assert json.loads((home / CLAUDE).read_bytes()) == {"model": "opus", "permissions": {"allow": ["Bash(ls *)"]}}
    assert (home / HERMES).read_text() == "model: m\n"
    assert [path.name for path in (home / ".claude/skills").iterdir()] == ["other"]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({CLAUDE: '{\n"a": 1 // note\n}', OPENCODE: '{/**/\n"a" 1}', HERMES: "a: 1\n b: ["}, "line 2"),
        (dict.fromkeys((CLAUDE, OPENCODE, HERMES), '{"a": 1}'.encode("utf-16")), "UTF-8"),
        (dict.fromkeys((CLAUDE, OPENCODE, HERMES), "{}".encode("utf-16-le")), "UTF-8"),
        (dict.fromkeys((CLAUDE, OPENCODE, HERMES), "[]"), "named settings"),
        (
            {CLAUDE: '{"sandbox": true}', OPENCODE: '{"permission": 1}', HERMES: "command_allowlist: ls"},
            "should have a",
        ),
    ],
)
def test_settings_that_cannot_be_read_are_named_and_left(home, files, problem):
    before = {put(home / name, content): (home / name).read_bytes() for name, content in files.items()}
    done = run("install", "--allow")
    errors = [line for line in done.stderr.splitlines() if line.startswith("[talk] error: ")]
    assert done.returncode == 1
    for (path, content), error in zip(before.items(), errors, strict=True):
        assert str(path) in error and problem in error
        assert path.read_bytes() == content
    assert (home / ".claude/skills/talk/SKILL.md").exists()


def test_a_part_with_one_file_that_cannot_be_changed_writes_none_of_its_others(home):
    put(home / HERMES, "plugins: all")
    assert results("install", "--hooks", status=1) == {("hermes", "skill"): "added", ("hermes", "hooks"): "failed"}
    assert not (home / ".hermes/plugins").exists()


def test_a_damaged_record_is_an_error(home):
    results("install", "--host", "claude")
    record = put(next(home.rglob("installed.json")), "[")
    assert_fails(run("uninstall"), str(record))


@pytest.mark.parametrize(
    ("typed", "added"), [(b"y\nn\n", {"permissions", "sandbox"}), (b"\n\n", {"hooks"})], ids=["answers", "defaults"]
)
def test_a_terminal_is_asked(home, typed, added):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    subprocess.run([*TALK, "install", "--host", "claude"], stdin=terminal, stderr=terminal, check=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert set(json.loads((home / CLAUDE).read_bytes())) == added


def test_the_command_goes_on_path_and_bsd_talk_in_front_is_noticed(home, tmp_path, monkeypatch):
    (home / ".claude").mkdir()
    assert list(checks()) == ["command", "Claude Code"]
    assert "not on PATH" in checks()["command"]()
    assert "talk install" in checks()["Claude Code"]()
    assert f"export PATH={home}/.local/bin" in run("install", "--command", "--allow").stderr
    assert checks()["Claude Code"]().endswith(
        "; allow rules; no hooks, so it may act before you have finished speaking (`talk install --hooks`)"
    )
    with pytest.raises(TalkError, match="not on PATH"):
        checks()["command"]()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{home}/.local/bin")
    assert checks()["command"]() == f"{home}/.local/bin/talk"
    bsd = put(tmp_path / "bin/talk", "#!/bin/sh\necho 'usage: talk person [ttyname]'; exit 1", 0o755)
    with pytest.raises(TalkError, match="BSD"):
        checks()["command"]()
    assert str(bsd) in run("install").stderr


def test_status_notices_a_login_shell_that_loses_the_command(home, monkeypatch):
    results("install", "--command", "--host", "codex", "--allow")
    monkeypatch.setenv("SHELL", "/bin/sh")
    put(home / ".profile", "PATH=/nowhere")
    with pytest.raises(TalkError, match="login shell"):
        checks()["Codex"]()
    put(home / ".profile", "PATH=$HOME/.local/bin")
    assert "skill in" in checks()["Codex"]()


def test_bare_setup_installs_the_command_and_the_skill(monkeypatch):
    monkeypatch.setattr(set_up.environment, "bring_up_to_date", lambda testing: None)
    monkeypatch.setattr(set_up, "install_system_packages", lambda testing: None)
    monkeypatch.setattr(set_up, "run_talk", lambda arguments: results(*arguments))
    (Path.home() / ".claude").mkdir()
    assert set_up.main([]) == {("command",): "added", ("claude", "skill"): "added"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (HERMES, "a: !!bool maybe"),
        (HERMES, "a: !!timestamp x"),
        (HERMES, "a: &a [*a]"),
        (CLAUDE, '{"a":' * 600 + "1" + "}" * 600),
    ],
    ids=["bool", "timestamp", "circular", "deep"],
)
def test_settings_that_trip_their_parser_are_named_and_left(home, name, content):
    path = put(home / name, content)
    done = run("install", "--allow")
    assert (done.returncode, path.read_text(), "unexpected" in done.stderr) == (1, content, False)
    assert f"error: {path}" in done.stderr
