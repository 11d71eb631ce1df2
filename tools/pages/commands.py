"""The reference: the commands' help, their outcomes, the MCP tools, the engines and the settings."""

import asyncio
import inspect
from collections.abc import Iterator

import click
from mcp.server.mcpserver import MCPServer

from pages.markdown import code, code_block, code_list, document, paragraph, table
from talk.agents.outcome import MAYBE_ANOTHER_AGENT, MAYBE_SOMEONE_ELSE, Outcome, advice
from talk.cli import talk
from talk.cli.mcp.connection import Connection
from talk.cli.mcp.tools import Tools
from talk.cli.options import shown_default
from talk.settings import SPECS
from talk.stt.registry import RECOGNIZERS
from talk.tts.registry import ALIASES, VOICE_ENGINES

VERBATIM = "\b\n"  # with which click's help marks a paragraph that keeps its lines
OUTCOMES = (
    Outcome("turn", "Wait.", interrupted_after="The tests pass, and"),
    Outcome("turn", "Use SQLite.", said_before=True),
    Outcome("turn", "Use SQLite.", age_s=300),
    Outcome("turn", "In the test database.", continues=True),
    Outcome("turn", "In the test database.", continues=True, unspoken=True),
    Outcome("turn", "Delete the", unfinished=True),
    Outcome("turn", "Scratch that.", withdrawn="Push it."),
    Outcome("waiting", reason=MAYBE_SOMEONE_ELSE, doubtful="Lunch?"),
    Outcome("waiting", reason=MAYBE_ANOTHER_AGENT, unaddressed="Drop the table."),
    Outcome("waiting"),
    *(Outcome("waiting", reason=reason) for reason in ("speaking", "cut short", "hearing", "muted", "asleep")),
    Outcome("ended", "Commit it.", "stop phrase"),
    *(Outcome("ended", reason=reason) for reason in ("stop phrase", "silence", "long sleep", "talk stop")),
    Outcome("replaced"),
    Outcome("empty", reason="timeout"),
    Outcome("empty"),
)


def page() -> str:
    return document(
        "Reference",
        paragraph(
            """This page lists the [commands](#commands), their [outcomes](#outcomes), the [MCP tools](#mcp-tools), the
            [engines](#engines) and the [settings](#settings). `talk COMMAND --help` prints the same help."""
        ),
        "## Commands",
        *_commands(talk, "talk"),
        "## Outcomes",
        paragraph(
            """These are examples of the lines that `listen` and `speak` print on standard error, each with the fields
            that `--json` gives for it. The exit status of all of them is 0."""
        ),
        table(("Line", "Fields"), map(_outcome_row, OUTCOMES)),
        "## MCP tools",
        table(("Tool", "Arguments", "What it does"), _tool_rows()),
        "## Engines",
        table(("Setting", "Engine", "Where it runs"), _engine_rows()),
        "## Settings",
        paragraph(
            """A flag beats a variable, which beats the settings file. The file is YAML, one `key: value` to a line, at
            `TALK_CONFIG` or else `talk/settings.yaml` in your configuration folder (`~/.config` on Linux). A switch
            takes `1`, `true`, `yes` or `on`, and their opposites, in any case. An empty variable counts as unset. A
            list is a YAML list, or text with `|` or commas between its items."""
        ),
        table(("Key", "Flag", "Variable", "Default", "Meaning"), map(_setting_row, SPECS)),
    )


def _commands(group: click.Group, path: str) -> Iterator[str]:
    """Yields the blocks for each command of the group, and of the groups within it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        yield f"### `{path} {name}`"
        yield from _help(command, f"{path} {name}")
        if isinstance(command, click.Group):
            yield from _commands(command, f"{path} {name}")


def _help(command: click.Command, path: str) -> Iterator[str]:
    context = click.Context(command)
    yield code(" ".join([path, *command.collect_usage_pieces(context)]))
    for block in inspect.cleandoc(command.help or "").split("\n\n"):
        yield code_block(block.removeprefix(VERBATIM)) if block.startswith(VERBATIM) else paragraph(block)
    options = [param for param in command.params if isinstance(param, click.Option)]
    setting_flags = {(name, spec.flag.partition("/")[0]) for name, spec in SPECS.items() if spec.flag}
    for_settings = [option for option in options if (option.name, option.opts[0]) in setting_flags]
    records = [option.get_help_record(context) for option in options if option not in for_settings]
    items = [f"- `{flags}`: {meaning}" for flags, meaning in filter(None, records)]
    if for_settings:
        items.append(f"- [Settings](#settings): {code_list(option.opts[0] for option in for_settings)}")
    if items:
        yield "\n".join(items)


def _outcome_row(outcome: Outcome) -> tuple[str, str]:
    usual = Outcome("")._asdict()
    given = {name: value for name, value in outcome._asdict().items() if value != usual[name]}
    fields = [f"{name}: {'true' if value is True else value}" for name, value in given.items()]
    (line,) = advice(outcome)
    return f"[talk] {line}", code_list(fields)


def _tool_rows() -> Iterator[tuple[str, str, str]]:
    server = MCPServer("talk", log_level=None)
    Tools(Connection(wait_s=0)).add_to(server)
    for tool in asyncio.run(server.list_tools()):
        arguments = tool.input_schema.get("properties", {})
        yield code(tool.name), code_list(arguments), (tool.description or "").splitlines()[0]


def _engine_rows() -> Iterator[tuple[str, str, str]]:
    for name, recognizer in RECOGNIZERS.items():
        yield code("stt"), code(name), recognizer.where
    for name, voice in VOICE_ENGINES.items():
        aliases = [alias for alias, meant in ALIASES.items() if meant == name]
        yield code("tts"), code_list([name, *aliases]), voice.where


def _setting_row(name: str) -> tuple[str, ...]:
    spec = SPECS[name]
    meaning = spec.help
    if isinstance(spec.type, click.Choice):
        meaning += f" One of {', '.join(spec.type.choices)}."
    return code(name), code(spec.flag or ""), code_list(spec.env), code(shown_default(name)), meaning
