"""Kokoro: a finer voice than Piper's for several times the work, made a clause at a time."""

import json
import re
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from talk.errors import TalkError
from talk.models.sources import download, existing_file, published_graph
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.providers import KokoroSettings
from talk.text.english import as_read
from talk.text.languages import language_code
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer, VoiceEngine
from talk.tts.voices import KOKORO_VOICE, VoiceInfo

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
# fmt: off
# By a voice's first letter: eSpeak's name for its language, and the language's default voice.
LANGUAGES = {
    "a": ("en-us", "af_heart"), "b": ("en-gb-x-rp", "bf_emma"), "e": ("es", "ef_dora"), "f": ("fr", "ff_siwis"),
    "h": ("hi", "hf_alpha"), "i": ("it", "if_sara"), "p": ("pt-br", "pf_dora"),
}
# fmt: on
STYLE_SIZE = 256
FASTEST = 1.4  # beyond it the model swallows sounds
NAMES = (
    "af_heart af_alloy af_aoede af_bella af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky am_adam am_echo "
    "am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma bf_isabella bf_lily bm_daniel "
    "bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola "
    "pf_dora pm_alex pm_santa"
)


def _voice_and_accent(settings: KokoroSettings) -> tuple[str, str]:
    """Its name or file, and eSpeak's name for its language."""
    language = language_code(settings.lang)
    usual = next((voice for code, voice in LANGUAGES.values() if code[:2] == language), "")
    name = settings.voice or usual
    if not name:
        raise TalkError(f"Kokoro has no voice for the language `{settings.lang}`", "Use --tts local.")
    if not KOKORO_VOICE.fullmatch(name):
        raise TalkError(f"`{name}` is not a Kokoro voice", "Give a name from `talk voices`, or a .bin file.")
    letter = Path(name).name[0] if re.match(r"[a-z][fm]_", Path(name).name) else usual[:1]
    if letter not in LANGUAGES:
        raise TalkError(f"talk has no phonemes for the language of Kokoro's `{name}`", "See `talk voices`.")
    return name, LANGUAGES[letter][0]


def models(settings: KokoroSettings) -> list[Model]:
    """The voice's style is small and may not exist, so it comes before the model that all voices share."""
    name, _ = _voice_and_accent(settings)
    local = existing_file(user_path(name), "Check the path of the Kokoro voice.") if name.endswith(".bin") else None

    def build_style(into: Path, afresh: bool) -> None:
        shutil.copyfile(local or download(REPO, f"voices/{name}.bin", afresh), into / "style.bin")

    style = Model("speaker", name, models_root(settings), build_style, local)
    return [style, published_graph("voice", REPO, "onnx/model.onnx", settings)]


class Kokoro(Synthesizer):
    rate = 24_000

    def __init__(self, settings: KokoroSettings, folders: Sequence[Path]) -> None:
        from piper_tts import PhonemeType, PiperConfig, PiperVoice

        from talk.models.onnx_runtime import open_graph

        style_folder, folder = folders
        _, accent = _voice_and_accent(settings)
        self._graph = open_graph(folder / "model.onnx", settings.threads)
        self._ids: dict[str, int] = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        self._styles = np.fromfile(style_folder / "style.bin", "<f4").reshape(
            -1, 1, STYLE_SIZE
        )  # one for each length of text
        # Through Piper, whose lock guards the one eSpeak that they share.
        self._espeak = PiperVoice(self._graph, PiperConfig(0, 1, self.rate, accent, {}, PhonemeType.ESPEAK))
        self.language = language_code(accent)
        self.speed = settings.speed
        self._own_speed = min(settings.speed, FASTEST)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._spoken(text, how), self.rate, self.speed / self._own_speed)

    def _spoken(self, text: str, how: Delivery) -> Iterator[Speech]:
        from talk.models.onnx_runtime import stoppable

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


VOICES = [VoiceInfo(name, "female" if name[1] == "f" else "male", LANGUAGES[name[0]][0]) for name in NAMES.split()]
ENGINE = VoiceEngine(KokoroSettings, Kokoro, VOICES, models)
