"""`talk install` adds the skill or the MCP server, the allow rules and the hooks to the agent hosts on this machine."""

import sys
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.cli.install_report import DRY_RUN_WORDING, HOSTS, dry_run_option, host_option, report_steps
from talk.errors import TalkError

if TYPE_CHECKING:
    from talk.hosts.catalog import Host
    from talk.hosts.install.installer import Step

OFFERS = {
    "allow": (
        "let {} run talk listen, speak, stop, mute and bus, and set the voice, speed, pace, language and words, "
        "without asking and outside any sandbox"
    ),
    "hooks": "add hooks to {}, so that nothing is changed until you have finished speaking, and you are heard mid-task",
}


@click.command()
@host_option
@click.option("--allow/--no-allow", default=None, help="Add rules that let the conversation commands run unasked.")
@click.option("--hooks/--no-hooks", default=None, help="Add hooks that hold a tool call while you speak.")
@click.option("--command", "with_command", is_flag=True, help="Also put the command in ~/.local/bin.")
@dry_run_option
@output.json_option
def install(
    names: tuple[str, ...], allow: bool | None, hooks: bool | None, with_command: bool, dry_run: bool, as_json: bool
) -> int:
    """Teach the coding agents on this machine to talk.

    Installs the skill for each host that is found or named, or the MCP server for one without skills. On a terminal, it
    offers allow rules and hooks too. For the hooks, Enter means yes.

    A host is found if its command is on PATH or its folder exists. talk follows CLAUDE_CONFIG_DIR, CODEX_HOME,
    XDG_CONFIG_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCLAW_STATE_DIR, OPENCLAW_HOME, OPENCLAW_PROFILE,
    HERMES_HOME and Hermes's active profile, GEMINI_CLI_HOME and COPILOT_HOME.

    Your files keep their order, comments, layout and mode, and a link stays a link. A file that is read-only or cannot
    be parsed is named and left alone, as is a skill that you have edited or that is another project's. If one part
    fails, the others go ahead and the exit status is 1. A second run changes nothing.
    """
    from talk.hosts.install import installer
    from talk.hosts.install.journal import Journal

    hosts = _chosen_hosts(names)
    journal = Journal(dry_run)
    steps: list[Step] = []
    hints: list[str] = []
    if with_command:
        steps += installer.install_command(journal)
    steps += installer.install_skill(journal, hosts)
    steps += installer.install_part(journal, [host for host in hosts if host.skills is None], "mcp")
    if not hosts:
        hints.append(f"no agent host was found. Name one with --host: {', '.join(HOSTS)}.")
    can_ask = _is_interactive() and not (dry_run or as_json)
    for part, wanted in (("allow", allow), ("hooks", hooks)):
        if wanted:
            steps += installer.install_part(journal, hosts, part)
        elif wanted is None:
            lacking = installer.lacking(hosts, part)
            if not lacking:
                continue
            offer = OFFERS[part].format(", ".join(host.title for host in lacking))
            if not can_ask:
                hints.append(f"`talk install --{part}` would {offer}.")
            elif click.confirm(f"Shall talk {offer}?", default=part == "hooks", err=True):
                steps += installer.install_part(journal, lacking, part)
    hints += _setup_hints(hosts, dry_run)
    if not dry_run:
        hints += _restart_hints(steps)
    return report_steps(steps, hints, dry_run, as_json)


def _chosen_hosts(names: tuple[str, ...]) -> list[Host]:
    """Returns the named hosts, or with no names those that are found on this machine."""
    from talk.hosts import catalog

    if names:
        return [host for host in catalog.hosts() if host.name in names]
    return [host for host in catalog.hosts() if host.found]


def _is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _setup_hints(hosts: list[Host], dry_run: bool) -> list[str]:
    """Says what else would keep an agent from talking: another skill of that name, PATH, or missing models."""
    from talk.hosts.install import launcher, skill

    hints: list[str] = []
    try:
        hints += [f"{conflict}." for host in hosts for conflict in skill.conflicts(host)]
        if not dry_run and not launcher.on_path():
            hints.append(f"`talk` is not on PATH, where agents look for it. {launcher.path_advice()}")
        if hosts and _lacks_speech_models():
            hints.append("run `talk service start` now, or the agent's first command waits for the models to download.")
        if hosts and (size := _second_download()):
            hints.append(
                f"a more accurate recognizer ({size}) is then downloaded in the background. "
                "`second_pass: false` in the settings does without it."
            )
    except TalkError as error:
        hints.append(str(error))
    return hints


def _restart_hints(steps: list[Step]) -> list[str]:
    """Says how to make the hosts take up the changes, if there were any."""
    changes = [step for step in steps if step.hosts and step.result in DRY_RUN_WORDING]
    hints = []
    if any(step.hosts == ["codex"] and step.part == "hooks" for step in changes):
        hints.append("Codex runs new hooks only once you have trusted them: type /hooks in it.")
    if changes:
        hints.append('Restart your agent, and tell it "let\'s talk".')
    return hints


def _lacks_speech_models() -> bool:
    from talk.cli.needed_models import speech_models
    from talk.settings.load import load_settings

    return not all(model.ready for model in speech_models(load_settings({})))


def _second_download() -> str:
    """Returns the size of the download that a new install makes for the second pass, or "" if there will be none."""
    from talk.settings.load import load_settings
    from talk.stt.second_pass import download
    from talk.stt.second_pass.candidates import candidates, next_to_try, why_not

    settings = load_settings({})
    if why_not(settings) or not (download.is_new_install(settings) or download.is_wanted(settings)):
        return ""
    candidate = next_to_try(candidates(settings))
    return candidate.download if candidate and not candidate.model.ready else ""
