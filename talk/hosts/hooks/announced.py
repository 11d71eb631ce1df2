"""Tells a `talk` command its conversation, in a host that gives that to its hooks and not to its shell.

The hook before the command notes the conversation under the command's arguments, which tell two open chats apart.
"""

from talk.hosts.hooks.notes import leave_note, read_note

START_S = 600  # within which the command starts; the user may first have to approve it


def announce_command(hook_host: str, line: str, conversation: str) -> None:
    from talk.hosts.hooks.shell import TALK_PROGRAMS, simple_commands

    leave_note([hook_host], conversation)  # for arguments that the shell will change
    for program, *arguments in simple_commands(line) or []:
        if program.text in TALK_PROGRAMS:
            leave_note([hook_host, *(word.text for word in arguments)], conversation)


def announced_conversation(hook_host: str, arguments: list[str]) -> str:
    return read_note([hook_host, *arguments], START_S) or read_note([hook_host], START_S)
