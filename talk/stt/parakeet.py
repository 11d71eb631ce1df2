"""NVIDIA's Parakeet, through onnx-asr. It finds the language by itself."""

import math
import shutil
from pathlib import Path
from statistics import fmean

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.models.sources import download, existing_file, require_extra
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.engines import LocalRecognizerSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs, Transcript

INT8_ENCODER = "encoder-model.int8.onnx"
HUB_FILES = ("config.json", "vocab.txt", INT8_ENCODER, "decoder_joint-model.int8.onnx")
LOCAL_FILE_PATTERNS = ("*.onnx*", "*.json", "*.txt")


def models(settings: LocalRecognizerSettings) -> list[Model]:
    """Returns the model that the settings name, on the hub or in a folder."""
    require_extra("onnx_asr", "parakeet")
    name = settings.stt_model or "parakeet-tdt-0.6b-v3"
    folder = user_path(name)
    remedy = "Give a folder with Parakeet TDT as onnx-asr exports it."
    local_vocabulary = existing_file(folder / "vocab.txt", remedy) if folder.is_absolute() else None
    repo = name if "/" in name else f"istupakov/{name.removeprefix('nemo-').removesuffix('-onnx')}-onnx"

    def build(into: Path, afresh: bool) -> None:
        if local_vocabulary:
            _copy_model(folder, into)
            return
        for file_name in HUB_FILES:
            download(repo, file_name, afresh, into)

    return [Model("recognition", name, models_root(settings), build, local_vocabulary)]


def _copy_model(folder: Path, into: Path) -> None:
    for pattern in LOCAL_FILE_PATTERNS:
        for file in folder.glob(pattern):
            shutil.copyfile(file, into / file.name)


class Parakeet(Recognizer):
    """Runs Parakeet in this process. It takes no draft, and cannot be cancelled in mid-run."""

    def __init__(self, settings: LocalRecognizerSettings, inputs: RecognizerInputs) -> None:
        import onnx_asr

        from talk.models.onnx_runtime import PROVIDERS, session_options

        (folder,) = inputs.folders
        self._model = onnx_asr.load_model(
            "nemo-conformer-tdt",
            folder,
            quantization="int8" if (folder / INT8_ENCODER).exists() else None,
            sess_options=session_options(settings.threads),
            providers=PROVIDERS,
        ).with_timestamps()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = self._model.recognize(audio)
        confidence = math.exp(fmean(heard.logprobs or [0]))
        return Transcript(heard.text.strip(), confidence)


ENGINE = RecognizerEngine(LocalRecognizerSettings, Parakeet, models)
