"""`talk models` lists and fetches the models that the settings call for."""

from typing import TYPE_CHECKING, NamedTuple

import click

from talk.cli import output
from talk.cli.options import MODELS, with_settings
from talk.errors import ModelRefused
from talk.notices import notice
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.models.store import Model


class ModelSummary(NamedTuple):
    """One row of `talk models list`. Its fields are the keys in the JSON."""

    role: str
    name: str
    state: str
    megabytes: int

    @staticmethod
    def of(model: Model, role: str) -> ModelSummary:
        return ModelSummary(role, model.name, model.state(), round(model.size() / output.BYTES_PER_MB))

    def cells(self) -> tuple[str, ...]:
        return self.role, self.name, self.state, str(self.megabytes or "")


@click.group()
def models() -> None:
    """See and fetch the models.

    A model is on the disk whole or not at all, so after a broken download just run the command again. Prepared models
    lie in talk/models in your cache folder; copy that to a machine with no network. The downloads stay in the Hugging
    Face cache (HF_HOME), which can be cleared. HF_ENDPOINT names a mirror.

    The built-in models are pinned to a revision, so that a change on the hub cannot alter an install. Qwen3, Smart
    Turn, WeSpeaker, Whisper `large` and any model that you name follow their main branch at the time of the download.
    If the hub refuses an optional model, talk says so once and does without it. After a network failure it tries again
    later.
    """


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
    from talk.cli.needed_models import models_by_role, second_pass_models

    for choices in models_by_role(settings):
        _prepare_first_available(choices, force)
    if second_pass_models(settings):
        _prepare_second_model(settings, force)
    _show(settings, as_json)


def _prepare_first_available(choices: list[Model], force: bool) -> None:
    """Prepares the first of the models that the hub allows. It raises if it refuses them all, and one is needed."""
    for model in choices:
        try:
            model.prepare(afresh=force or model.state() == "damaged")
            return
        except ModelRefused as error:
            if model is choices[-1] and not model.optional:
                raise
            notice(f"{error.cause}; talk works without it.")


def _prepare_second_model(settings: Settings, force: bool) -> None:
    from talk.session.second_model import get_second_model
    from talk.stt.second_pass.download import note_wanted

    note_wanted(settings)
    get_second_model(settings, force=force)


def _show(settings: Settings, as_json: bool) -> None:
    """Prints each model's state and size."""
    from concurrent.futures import ThreadPoolExecutor

    from talk.cli.needed_models import models_by_role, second_pass_models
    from talk.models.store import models_root

    listed = [(model, model.role) for choices in models_by_role(settings) for model in choices]
    listed += [(model, "second pass") for model in second_pass_models(settings)]
    with ThreadPoolExecutor() as pool:  # each model is read whole
        summaries = list(pool.map(lambda each: ModelSummary.of(*each), listed))
    root = models_root(settings)
    if as_json:
        output.print_json(outcome="ok", text="", folder=str(root), models=[each._asdict() for each in summaries])
    else:
        output.table(("Role", "Model", "State", "MB"), [each.cells() for each in summaries])
        print(f"Kept in {root}")
