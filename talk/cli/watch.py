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

    It shows the agents on this machine's microphone, and not `talk loop` or the bus. It only reads a file that the
    service keeps, so any number of watchers can come and go. In a pipe it prints a line for each event. With --json,
    each is an object whose `outcome` is turn, doubtful, held, unaddressed, withdrawn, reply, remark or state.

    --line reads no settings. It prints the state (idle, listening, hearing, preparing, speaking, asleep or muted), the
    agent that speaks or would get a turn, what is queued, and your last words, with ♯ for the # that tmux would obey.

    \b
    For tmux, in ~/.tmux.conf:
      set -g status-right '#(talk watch --line)'
      set -g status-right-length 100
      set -g status-interval 1
    For Claude Code, in ~/.claude/settings.json:
      {"statusLine": {"type": "command", "command": "talk watch --line", "refreshInterval": 1}}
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
