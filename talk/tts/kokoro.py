"""Kokoro: a finer voice than Piper's for several times the work, made a clause at a time."""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from piper_tts import PhonemeType, PiperConfig, PiperVoice

from talk.engines.models import KOKORO_LANGUAGES
from talk.models.onnx_runtime import open_graph, stoppable
from talk.text.english import as_read
from talk.text.languages import language_code
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech
from talk.tts.voices import VoiceInfo

STYLE_SIZE = 256
FASTEST = 1.4  # beyond it the model swallows sounds
NAMES = (
    "af_heart af_alloy af_aoede af_bella af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky am_adam am_echo "
    "am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma bf_isabella bf_lily bm_daniel "
    "bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola "
    "pf_dora pm_alex pm_santa"
)


class Kokoro:
    rate = 24_000

    def __init__(self, folder: Path, style: Path, accent: str, speed: float, threads: int) -> None:
        """`accent` is eSpeak's name for the voice's language."""
        self._graph = open_graph(folder / "model.onnx", threads)
        self._ids: dict[str, int] = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        self._styles = np.fromfile(style, "<f4").reshape(-1, 1, STYLE_SIZE)  # one for each length of text
        # Through Piper, whose lock guards the one eSpeak that they share.
        self._espeak = PiperVoice(self._graph, PiperConfig(0, 1, self.rate, accent, {}, PhonemeType.ESPEAK))
        self.language, self.speed, self._own_speed = language_code(accent), speed, min(speed, FASTEST)

    @staticmethod
    def voices(engine: str) -> list[VoiceInfo]:
        return [
            VoiceInfo(name, "female" if name[1] == "f" else "male", KOKORO_LANGUAGES[name[0]][0])
            for name in NAMES.split()
        ]

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._spoken(text, how), self.rate, self.speed / self._own_speed)

    def _spoken(self, text: str, how: Delivery) -> Iterator[Speech]:
        text = as_read(text) if self.language == "en" else text
        phonemes = " ".join(map("".join, self._espeak.phonemize(text.replace("[[", "[ ["))))
        phonemes = phonemes.replace(unicodedata.normalize("NFD", "ç"), "ç")
        ids = [self._ids[each] for each in phonemes.strip() if each in self._ids]
        for at in range(0, len(ids), len(self._styles) - 1):
            part = ids[at : at + len(self._styles) - 1]
            feed = {
                "input_ids": np.array([[0, *part, 0]], np.int64),
                "style": self._styles[len(part)],
                "speed": np.array([self._own_speed], np.float32),
            }
            yield Speech(self._graph.run(None, feed, stoppable(how.cancel))[0].reshape(-1))
