"""OpenAI's Whisper, the default recognizer."""

import re
from functools import partial
from pathlib import Path

from talk.models.safetensors_files import INDEX, WHOLE
from talk.models.sources import download, existing_file
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.engines import LocalRecognizerSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs
from talk.text.languages import language_code

SIZE_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo"}  # as in OpenAI's own package


def models(settings: LocalRecognizerSettings) -> list[Model]:
    """Returns the model that the settings name by its size, its name on the hub or its folder."""
    name = settings.stt_model or "base"
    folder = user_path(name)
    is_local = _is_local(name, folder)
    if not is_local and "/" not in name:
        size = name.removeprefix("whisper-")
        name = f"openai/whisper-{SIZE_ALIASES.get(size, size)}"

    def local_file(file_name: str) -> Path:
        remedy = "Give a Whisper folder in the transformers layout, or a size such as `base`."
        return existing_file(folder / file_name, remedy)

    def build(into: Path, afresh: bool) -> None:
        from talk.stt.whisper import graph

        fetch = local_file if is_local else partial(download, name, afresh=afresh)
        graph.convert(fetch, into)

    root = models_root(settings)
    local_weights = None
    if is_local:
        is_sharded = (folder / INDEX).is_file() and not (folder / WHOLE).is_file()
        local_weights = local_file(INDEX if is_sharded else WHOLE)
    return [Model("recognition", name, root, build, local_weights)]


def _is_local(name: str, folder: Path) -> bool:
    """Tells whether the name means a folder. A size such as `base` never does, even if there is one by that name."""
    if re.fullmatch(r"(tiny|base|small|medium|large|turbo)([.-][\w-]+)?", name):
        return False
    return folder.is_dir() or folder.is_absolute() or name.startswith(".")


def create(settings: LocalRecognizerSettings, inputs: RecognizerInputs) -> Recognizer:
    from talk.stt.whisper.decoding import Whisper

    (folder,) = inputs.folders
    language = language_code(settings.lang)
    return Whisper(folder, language, settings.threads, beam_search=inputs.is_for_files, languages=settings.languages)


ENGINE = RecognizerEngine(LocalRecognizerSettings, create, models)
