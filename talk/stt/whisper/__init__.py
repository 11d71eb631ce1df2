"""OpenAI's Whisper, the default recognizer."""

import re
from functools import partial
from pathlib import Path

from talk.models.sources import download, existing_file
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.engines import LocalRecognizerSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs
from talk.text.languages import language_code


def models(settings: LocalRecognizerSettings) -> list[Model]:
    name = settings.stt_model or "base"
    folder = user_path(name)
    is_size = re.fullmatch(r"(tiny|base|small|medium|large)([.-][\w-]+)?", name)
    is_local = not is_size and (folder.is_dir() or folder.is_absolute() or name.startswith("."))
    if not is_local and "/" not in name:
        name = f"openai/whisper-{name.removeprefix('whisper-')}"

    def in_folder(file: str) -> Path:
        return existing_file(
            folder / file, "Give a Whisper folder in the transformers layout, or a size such as `base`."
        )

    def build(into: Path, afresh: bool) -> None:
        from talk.stt.whisper import graph

        graph.convert(in_folder if is_local else partial(download, name, afresh=afresh), into)

    return [
        Model("recognition", name, models_root(settings), build, in_folder("model.safetensors") if is_local else None)
    ]


def create(settings: LocalRecognizerSettings, inputs: RecognizerInputs) -> Recognizer:
    from talk.stt.whisper.decoding import Whisper

    (folder,) = inputs.folders
    language = language_code(settings.lang)
    return Whisper(folder, language, settings.threads, beam_search=inputs.is_for_files, languages=settings.languages)


ENGINE = RecognizerEngine(LocalRecognizerSettings, create, models)
