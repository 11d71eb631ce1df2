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


def models(settings: LocalRecognizerSettings) -> list[Model]:
    require_extra("onnx_asr", "parakeet")
    name = settings.stt_model or "parakeet-tdt-0.6b-v3"
    folder = user_path(name)
    remedy = "Give a folder with Parakeet TDT as onnx-asr exports it."
    vocabulary = existing_file(folder / "vocab.txt", remedy) if folder.is_absolute() else None
    repo = name if "/" in name else f"istupakov/{name.removeprefix('nemo-').removesuffix('-onnx')}-onnx"

    def build(into: Path, afresh: bool) -> None:
        if vocabulary:
            for file in (each for pattern in ("*.onnx*", "*.json", "*.txt") for each in folder.glob(pattern)):
                shutil.copyfile(file, into / file.name)
            return
        for part in ("config.json", "vocab.txt", "encoder-model.int8.onnx", "decoder_joint-model.int8.onnx"):
            download(repo, part, afresh, into)

    return [Model("recognition", name, models_root(settings), build, vocabulary)]


class Parakeet(Recognizer):
    def __init__(self, settings: LocalRecognizerSettings, inputs: RecognizerInputs) -> None:
        import onnx_asr

        from talk.models.onnx_runtime import PROVIDERS, session_options

        (folder,) = inputs.folders
        self._model = onnx_asr.load_model(
            "nemo-conformer-tdt",
            folder,
            quantization="int8" if (folder / "encoder-model.int8.onnx").exists() else None,
            sess_options=session_options(settings.threads),
            providers=PROVIDERS,
        ).with_timestamps()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = self._model.recognize(audio)
        return Transcript(heard.text.strip(), math.exp(fmean(heard.logprobs or [0])))


ENGINE = RecognizerEngine(LocalRecognizerSettings, Parakeet, models)
