"""`talk config` shows and changes the settings."""

import sys
from typing import NamedTuple

import click

from talk.cli import output
from talk.cli.options import usable_settings
from talk.errors import TalkError
from talk.notices import notice, printable
from talk.paths import settings_file
from talk.settings import SPECS, Settings
from talk.settings.lists import Items, as_text
from talk.settings.load import load_settings, normal_key, setting_name, settings_in, sources

COMMAND = "the command"  # where an unknown key is said to be


class Row(NamedTuple):
    """One setting as it is shown. Its fields are the keys in the JSON."""

    key: str
    value: object
    source: str  # file, default, or the name of a variable

    @property
    def text(self) -> str:
        if isinstance(self.value, bool):
            return "on" if self.value else "off"
        if isinstance(self.value, tuple):
            return as_text(self.value)
        return "" if self.value is None else str(self.value)


def _rows(settings: Settings) -> dict[str, Row]:
    """Returns every setting, with any key or address hidden."""
    source_of = sources()
    rows = {}
    for name, spec in SPECS.items():
        value = getattr(settings, name)
        if spec.secret and value != getattr(Settings, name):
            value = output.HIDDEN
        if name == "lang" and "languages" not in source_of:  # a list given as `lang` is kept in `languages`
            value = ",".join(settings.languages) or value
        rows[name] = Row(name, value, source_of.get(name, "default"))
    return rows


def _complete_key(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in SPECS if name.startswith(typed)]


key_argument = click.argument("key", shell_complete=_complete_key)


# `--custom` stands before `set`, because the agents' allow rules permit whatever follows `config set voice`.
@click.group()
@click.option("--custom", is_flag=True, help="Let `set` take a voice or a language that is not built in.")
@click.pass_context
def config(context: click.Context, custom: bool) -> None:
    """Show and change the settings.

    The file keeps its comments and order. A change also reaches an agent that is in a session, unless its own flag or
    variable overrides it. A reply that has begun keeps its voice, and a running `talk loop` keeps all its settings.
    """
    context.obj = custom


@config.command("list")
@click.option("--all", "shows_all", is_flag=True, help="Also those that have their defaults.")
@output.json_option
def list_(shows_all: bool, as_json: bool) -> None:
    """List the settings that the file or a variable gives. API keys and servers' addresses are hidden."""
    rows = [row for row in _rows(usable_settings()).values() if shows_all or row.source != "default"]
    if as_json:
        output.print_json(outcome="ok", text="", settings=[row._asdict() for row in rows])
    elif rows:
        output.table(("Key", "Value", "From"), [(row.key, row.text, row.source) for row in rows])
    else:
        notice("every setting has its default. `talk config list --all` shows them.")


@config.command()
@key_argument
@output.json_option
def get(key: str, as_json: bool) -> None:
    """Print the value that is in effect. An API key or a server's address is hidden."""
    name = setting_name(key, COMMAND)
    row = _rows(usable_settings())[name]
    if as_json:
        output.print_json(outcome="ok", text=row.text, **row._asdict())
    else:
        print(printable(row.text))


@config.command("set")
@key_argument
@click.argument("value", required=False)
@click.option("--add", is_flag=True, help="Add to a list, such as `words`, and keep what it has.")
@click.option("--remove", is_flag=True, help="Take items out of a list, and keep the others.")
@output.json_option
@click.pass_obj
def set_(is_custom: bool, key: str, value: str | None, add: bool, remove: bool, as_json: bool) -> None:
    """Check a value, and write it to the settings file. It takes effect at once.

    Leave out the value of a provider's key to type it unseen, or to pipe it in.
    A voice file, or a voice or language that is not built in, needs `talk config --custom set`.
    """
    from talk.cli.config_checks import refuse_unless_built_in, stored_form, without_items
    from talk.cli.config_file import editing_settings
    from talk.cli.settings_document import Value

    name = setting_name(key, COMMAND)
    _check_list_flags(name, add, remove)
    text = _ask_for_secret(name) if value is None else value
    with editing_settings() as document:
        earlier = getattr(settings_in(document.value, faults=[]), name)
        replaces_list = _is_list(name) and bool(document.keys_for(name)) and not (add or remove)
        if remove:
            stored: Value = without_items(name, text.strip(), earlier)
        else:
            stored = stored_form(name, text.strip(), earlier if add else ())
        if not is_custom:
            refuse_unless_built_in(name, stored)
        document.set(name, stored)
    if replaces_list:
        notice(f"this replaces the list, which had: {as_text(earlier)}. --add would have kept that.")
    _report_change(name, as_json)


def _is_list(name: str) -> bool:
    return isinstance(SPECS[name].type, Items)


def _check_list_flags(name: str, add: bool, remove: bool) -> None:
    if add and remove:
        raise click.UsageError("Give either --add or --remove.")
    if (add or remove) and not _is_list(name):
        flag = "--add" if add else "--remove"
        raise click.UsageError(f"`{name}` is not a list, so {flag} does not apply.")


def _ask_for_secret(name: str) -> str:
    """Reads a value that should stay out of the shell's history."""
    if not SPECS[name].secret:
        raise click.UsageError(f"Give a value for `{name}`.")
    if sys.stdin.isatty():
        return str(click.prompt(name, hide_input=True, err=True))
    try:
        return sys.stdin.readline()
    except UnicodeDecodeError:
        raise TalkError("standard input is not UTF-8 text", "Convert it to UTF-8.") from None


@config.command()
@key_argument
@output.json_option
def unset(key: str, as_json: bool) -> None:
    """Take a setting out of the file, so that it has its default again."""
    from talk.cli.config_file import editing_settings

    name = normal_key(key)
    with editing_settings(may_conflict=True) as document:
        if not document.keys_for(name):  # a misspelled key can be taken out too
            setting_name(key, COMMAND)
        document.unset(name)
    _report_change(name, as_json)


def _report_change(name: str, as_json: bool) -> None:
    """Prints the value that is now in effect, and says if that is not the file's."""
    row = _rows(load_settings({}, faults=[])).get(name, Row(name, None, "default"))
    if row.source not in ("file", "default"):
        notice(f"the file is changed, but the variable {row.source} overrides it here.")
    if as_json:
        output.print_json(outcome="ok", text=row.text, **row._asdict())
    else:
        print(printable(f"{name}: {row.text or '(unset)'}"))


@config.command()
@output.json_option
def path(as_json: bool) -> None:
    """Print where the settings file is, or would be."""
    file = settings_file().absolute()
    if as_json:
        output.print_json(outcome="ok", text=str(file), exists=file.exists())
    else:
        print(printable(str(file)))
