"""NVIDIA's Parakeet TDT, which knows 25 European languages."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from talk.models.sources import download
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.engines import LocalRecognizerSettings
from talk.stt.parakeet import exported
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs

DEFAULT_NAME = "parakeet-tdt-0.6b-v3"
HUB_NAME = f"nvidia/{DEFAULT_NAME}"
# fmt: off
LANGUAGES = frozenset((
    "bg", "cs", "da", "de", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "it", "lt", "lv", "mt", "nl", "pl", "pt",
    "ro", "ru", "sk", "sl", "sv", "uk",
))
# fmt: on


def models(settings: LocalRecognizerSettings) -> list[Model]:
    """Returns the model that the settings name: NVIDIA's own weights, or else an export for onnx-asr."""
    name = settings.stt_model or DEFAULT_NAME
    root = models_root(settings)
    if name in (DEFAULT_NAME, HUB_NAME):
        return [Model("recognition", HUB_NAME, root, _build_from_hub)]
    folder = user_path(name)
    weights = folder / "model.safetensors"
    if weights.is_file():
        return [Model("recognition", name, root, lambda into, _: _convert(folder.joinpath, into), weights)]
    return [exported.model(name, root)]


def _build_from_hub(into: Path, afresh: bool) -> None:
    """Converts the published weights, which are four times the size of the result and are not kept."""
    published = into / "published"
    _convert(partial(download, HUB_NAME, afresh=afresh, into=published), into)
    shutil.rmtree(published)


def _convert(fetch: Callable[[str], Path], into: Path) -> None:
    from talk.stt.parakeet import graph

    graph.convert(fetch, into)


def create(settings: LocalRecognizerSettings, inputs: RecognizerInputs) -> Recognizer:
    (folder,) = inputs.folders
    if (folder / exported.VOCABULARY).exists():
        return exported.ExportedParakeet(folder, settings.threads)
    from talk.stt.parakeet.decoding import Parakeet

    return Parakeet(folder, settings.threads)


ENGINE = RecognizerEngine(LocalRecognizerSettings, create, models)
