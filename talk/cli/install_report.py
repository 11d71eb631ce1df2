"""Holds what `install` and `uninstall` share: their options, and the table of what they did."""

import sys
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.notices import notice

if TYPE_CHECKING:
    from talk.hosts.install.installer import Step

HOSTS = ("claude", "codex", "opencode", "openclaw", "hermes", "gemini", "copilot", "cursor", "vscode", "claude-desktop")
# Each result that is a change, and how a dry run words it.
DRY_RUN_WORDING = {"added": "would add", "updated": "would update", "removed": "would remove"}
host_option = click.option(
    "--host", "names", multiple=True, type=click.Choice(HOSTS, case_sensitive=False), help="Only this host. Repeatable."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


def report_steps(steps: list[Step], hints: list[str], dry_run: bool, as_json: bool) -> int:
    """Prints the steps, then the hints and the failures. Returns the exit status."""
    failures = [step.detail for step in steps if step.result == "failed"]
    if as_json:
        outcome = "error" if failures else "ok"
        output.print_json(outcome=outcome, text="", dry_run=dry_run, steps=[vars(step) for step in steps], hints=hints)
    elif steps:
        output.table(("Host", "Part", "Result", ""), [_row(step, dry_run) for step in steps])
    sys.stdout.flush()
    if not as_json:
        for hint in hints:
            notice(hint)
    for failure in failures:
        notice(f"error: {failure}")
    return 1 if failures else 0


def _row(step: Step, dry_run: bool) -> tuple[str, ...]:
    result = DRY_RUN_WORDING.get(step.result, step.result) if dry_run else step.result
    about = "see below" if step.result == "failed" else ": ".join(filter(None, (step.path, step.detail)))
    return ", ".join(step.hosts), step.part, result, about
