"""NVIDIA's Parakeet, through onnx-asr. It finds the language by itself."""

import math
from pathlib import Path
from statistics import fmean

import onnx_asr

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.models.onnx_runtime import PROVIDERS, session_options
from talk.stt.recognizer import Transcript


class Parakeet:
    def __init__(self, folder: Path, threads: int) -> None:
        self._model = onnx_asr.load_model(
            "nemo-conformer-tdt",
            folder,
            quantization="int8" if (folder / "encoder-model.int8.onnx").exists() else None,
            sess_options=session_options(threads),
            providers=PROVIDERS,
        ).with_timestamps()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        heard = self._model.recognize(audio)
        return Transcript(heard.text.strip(), math.exp(fmean(heard.logprobs or [0])))
