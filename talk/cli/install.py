import sys
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.cli.install_report import HOSTS, WOULD, dry_run_option, host_option, report_steps
from talk.errors import TalkError

if TYPE_CHECKING:
    from talk.hosts.catalog import Host
    from talk.hosts.install.installer import Step

OFFERS = {
    "allow": "let {} run talk listen, speak, stop, mute and bus without asking, outside any sandbox",
    "hooks": "add hooks to {}, so that you are heard mid-task and hear final replies and permission prompts",
}


@click.command()
@host_option
@click.option("--allow/--no-allow", default=None, help="Add rules that let the conversation commands run unasked.")
@click.option("--hooks/--no-hooks", default=None, help="Add the hooks for Claude Code and Codex.")
@click.option("--command", "with_command", is_flag=True, help="Also put the command in ~/.local/bin.")
@dry_run_option
@output.json_option
def install(
    names: tuple[str, ...], allow: bool | None, hooks: bool | None, with_command: bool, dry_run: bool, as_json: bool
) -> int:
    """Teach the coding agents on this machine to talk.

    Installs the skill for each host that is found or named. On a terminal, it offers allow rules and hooks too.
    """
    from talk.hosts import catalog
    from talk.hosts.install import installer
    from talk.hosts.install.journal import Journal

    hosts = [host for host in catalog.hosts() if (host.name in names if names else host.found)]
    journal = Journal(dry_run)
    steps = installer.install_command(journal) if with_command else []
    steps += installer.install_skill(journal, hosts)
    hints = [] if hosts else [f"no agent host was found. Name one with --host: {', '.join(HOSTS)}."]
    can_ask = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not (dry_run or as_json)
    for part, wanted in (("allow", allow), ("hooks", hooks)):
        if wanted is None and (lacking := installer.lacking(hosts, part)):
            offer = OFFERS[part].format(" and ".join(host.title for host in lacking))
            if not can_ask:
                hints.append(f"`talk install --{part}` would {offer}.")
            elif click.confirm(f"Shall talk {offer}?", err=True):
                steps += installer.install_extra(journal, lacking, part)
        elif wanted:
            steps += installer.install_extra(journal, hosts, part)
    return report_steps(steps, hints + _next_steps(hosts, steps, dry_run), dry_run, as_json)


def _next_steps(hosts: list[Host], steps: list[Step], dry_run: bool) -> list[str]:
    from talk.hosts.install import launcher, skill

    hints: list[str] = []
    try:
        hints += [f"{rival}." for host in hosts for rival in skill.rivals(host)]
        if not dry_run and not launcher.on_path():
            hints.append(f"`talk` is not on PATH, where agents look for it. {launcher.path_advice()}")
        if hosts and _lacks_speech_models():
            hints.append("run `talk service start` now, or the agent's first command waits for the models to download.")
    except TalkError as error:
        hints.append(str(error))
    changed = [step for step in steps if step.hosts and step.result in WOULD and not dry_run]
    if any((step.hosts, step.part) == (["codex"], "hooks") for step in changed):
        hints.append("Codex runs new hooks only once you have trusted them: type /hooks in it.")
    return hints + ['Restart your agent, and tell it "let\'s talk".'] * bool(changed)


def _lacks_speech_models() -> bool:
    from talk.cli.needed_models import speech_models
    from talk.settings.load import load_settings

    return not all(model.ready for model in speech_models(load_settings({})))
