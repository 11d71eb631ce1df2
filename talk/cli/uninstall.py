"""`talk uninstall` undoes what `talk install` did."""

import click

from talk.cli import output
from talk.cli.install_report import dry_run_option, host_option, report_steps


@click.command()
@host_option
@dry_run_option
@output.json_option
def uninstall(names: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Undo what `talk install` did. Your settings, models and archive stay.

    It takes back only the changes that are noted in talk/installed.json, in your state folder, and leaves whatever you
    have edited since. With --host, the command stays, and so does a skill that another host shares.
    """
    from talk.hosts.install import installer
    from talk.hosts.install.journal import Journal

    steps = list(installer.uninstall(Journal(dry_run), names))
    hints = [] if steps else ["there is nothing to undo."]
    return report_steps(steps, hints, dry_run, as_json)
