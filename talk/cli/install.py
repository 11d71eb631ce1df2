import sys
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.errors import TalkError
from talk.log import notice

if TYPE_CHECKING:
    from talk.hosts.catalog import Host
    from talk.hosts.installer import Step

HOSTS = ("claude", "codex", "opencode", "openclaw", "hermes")
OFFERS = {
    "allow": "let {} run talk listen, speak, stop, mute and bus without asking, outside any sandbox",
    "hooks": "add hooks to {}, so that you are heard mid-task and hear final replies and permission prompts",
}
WOULD = {"added": "would add", "updated": "would update", "removed": "would remove"}

host_option = click.option(
    "--host", "names", multiple=True, type=click.Choice(HOSTS, case_sensitive=False), help="Only this host. Repeatable."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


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
    from talk.hosts import catalog, installer
    from talk.hosts.journal import Journal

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
    return _report(steps, hints + _next_steps(hosts, steps, dry_run), dry_run, as_json)


@click.command()
@host_option
@dry_run_option
@output.json_option
def uninstall(names: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Undo what `talk install` did. Your settings, models and archive stay."""
    from talk.hosts import installer
    from talk.hosts.journal import Journal

    steps = list(installer.uninstall(Journal(dry_run), names))
    return _report(steps, [] if steps else ["there is nothing to undo."], dry_run, as_json)


def _next_steps(hosts: list[Host], steps: list[Step], dry_run: bool) -> list[str]:
    from talk.hosts import command, skill

    hints: list[str] = []
    try:
        hints += [f"{rival}." for host in hosts for rival in skill.rivals(host)]
        if not dry_run and not command.on_path():
            hints.append(f"`talk` is not on PATH, where agents look for it. {command.path_advice()}")
        if hosts and _lacks_speech_models():
            hints.append("run `talk service start` now, or the agent's first command waits for the models to download.")
    except TalkError as error:
        hints.append(str(error))
    changed = [step for step in steps if step.hosts and step.result in WOULD and not dry_run]
    if any((step.hosts, step.part) == (["codex"], "hooks") for step in changed):
        hints.append("Codex runs new hooks only once you have trusted them: type /hooks in it.")
    return hints + ['Restart your agent, and tell it "let\'s talk".'] * bool(changed)


def _lacks_speech_models() -> bool:
    from talk.engines.models import speech_models
    from talk.settings import load_settings

    return not all(model.ready for model in speech_models(load_settings({})))


def _report(steps: list[Step], hints: list[str], dry_run: bool, as_json: bool) -> int:
    failures = [step.detail for step in steps if step.result == "failed"]
    if as_json:
        outcome = "error" if failures else "ok"
        output.print_json(outcome=outcome, text="", dry_run=dry_run, steps=[vars(step) for step in steps], hints=hints)
    elif steps:
        output.table(("Host", "Part", "Result", ""), [_row(step, dry_run) for step in steps])
    sys.stdout.flush()
    for line in [*(() if as_json else hints), *(f"error: {failure}" for failure in failures)]:
        notice(line)
    return int(bool(failures))


def _row(step: Step, dry_run: bool) -> tuple[str, ...]:
    result = WOULD.get(step.result, step.result) if dry_run else step.result
    about = "see below" if step.result == "failed" else ": ".join(filter(None, (step.path, step.detail)))
    return ", ".join(step.hosts), step.part, result, about
