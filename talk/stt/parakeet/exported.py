"""A Parakeet model that someone has exported to ONNX, run through onnx-asr."""

import math
import shutil
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from talk.cancel import Cancel
from talk.models.sources import download, existing_file, require_extra
from talk.models.store import Model
from talk.paths import user_path
from talk.stt.recognizer import Recognizer, Transcript

if TYPE_CHECKING:  # listing the models needs no numpy
    from talk.audio.samples import Samples

VOCABULARY = "vocab.txt"
INT8_ENCODER = "encoder-model.int8.onnx"
HUB_FILES = ("config.json", VOCABULARY, INT8_ENCODER, "decoder_joint-model.int8.onnx")
LOCAL_FILE_PATTERNS = ("*.onnx*", "*.json", "*.txt")


def model(name: str, root: Path) -> Model:
    """Returns the export of that name, on the hub or in a folder."""
    require_extra("onnx_asr", "parakeet")
    folder = user_path(name)
    remedy = "Give a folder with Parakeet TDT in the transformers layout, or as onnx-asr exports it."
    local_vocabulary = existing_file(folder / VOCABULARY, remedy) if folder.is_absolute() else None
    repo = name if "/" in name else f"istupakov/{name.removeprefix('nemo-').removesuffix('-onnx')}-onnx"

    def build(into: Path, afresh: bool) -> None:
        if local_vocabulary:
            _copy_model(folder, into)
            return
        for file_name in HUB_FILES:
            download(repo, file_name, afresh, into)

    return Model("recognition", name, root, build, local_vocabulary)


def _copy_model(folder: Path, into: Path) -> None:
    for pattern in LOCAL_FILE_PATTERNS:
        for file in folder.glob(pattern):
            shutil.copyfile(file, into / file.name)


class ExportedParakeet(Recognizer):
    """Runs Parakeet in this process. It takes no draft, and cannot be cancelled in mid-run."""

    def __init__(self, folder: Path, threads: int) -> None:
        import onnx_asr

        from talk.models.onnx_runtime import PROVIDERS, session_options

        self._model = onnx_asr.load_model(
            "nemo-conformer-tdt",
            folder,
            quantization="int8" if (folder / INT8_ENCODER).exists() else None,
            sess_options=session_options(threads),
            providers=PROVIDERS,
        ).with_timestamps()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = self._model.recognize(audio)
        confidence = math.exp(fmean(heard.logprobs or [0]))
        return Transcript(heard.text.strip(), confidence)
