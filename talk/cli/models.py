import click

from talk.cli import output
from talk.cli.options import MODELS, with_settings
from talk.errors import ModelRefused
from talk.notices import notice
from talk.settings import Settings


@click.group()
def models() -> None:
    """See and fetch the models."""


@models.command("list")
@output.json_option
@with_settings(MODELS, "knowledge")
def list_(settings: Settings, as_json: bool) -> None:
    """List the models that the settings ask for, and check each one that is here."""
    _show(settings, as_json)


@models.command()
@click.option("--force", is_flag=True, help="Download again even what is here and whole.")
@output.json_option
@with_settings(MODELS, "knowledge")
def pull(settings: Settings, force: bool, as_json: bool) -> None:
    """Fetch what is missing, repair what is damaged, and ask again for what the hub refused."""
    from talk.cli.needed_models import models_by_role

    for choices in models_by_role(settings):
        for model in choices:
            try:
                model.prepare(afresh=force or model.state() == "damaged")
                break
            except ModelRefused as error:
                if model is choices[-1] and not model.optional:
                    raise
                notice(f"{error.cause}; talk works without it.")
    _show(settings, as_json)


def _show(settings: Settings, as_json: bool) -> None:
    from talk.cli.needed_models import models_by_role
    from talk.models.store import models_root

    listed = [
        {"role": model.role, "name": model.name, "state": model.state(), "megabytes": round(model.size() / 1e6)}
        for choices in models_by_role(settings)
        for model in choices
    ]
    if as_json:
        output.print_json(outcome="ok", text="", folder=str(models_root(settings)), models=listed)
    else:
        output.table(
            ("Role", "Model", "State", "MB"), [tuple(str(value or "") for value in row.values()) for row in listed]
        )
        print(f"Kept in {models_root(settings)}")
