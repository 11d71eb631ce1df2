"""`talk watch` shows the conversation with the agents. It only reads a file, and opens no device."""

import click

from talk.cli import output
from talk.cli.watch_view import View, one_line


@click.command()
@click.option("--line", "is_one_line", is_flag=True, help="Print one line and exit, for a status bar.")
@output.json_option
def watch(is_one_line: bool, as_json: bool) -> None:
    """Show what is heard, who gets each turn, and what is queued. It never opens the microphone.

    Keys: m mutes and unmutes, s stops the session, x takes back the last turn, q quits.
    """
    if is_one_line:
        view = View.now()
        if as_json:
            output.print_json(outcome="ok", text=one_line(view), **view.described())
        else:
            print(one_line(view))
        return
    from talk.cli.watch_screen import follow

    follow(as_json)
