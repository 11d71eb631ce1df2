"""Kokoro: a finer voice than Piper's for several times the work, made a clause at a time."""

import json
import re
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talk.errors import TalkError
from talk.models.sources import download, existing_file, published_graph
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.providers import KokoroSettings
from talk.text.languages import language_code
from talk.text.readable import for_espeak
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer, VoiceEngine
from talk.tts.voices import KOKORO_VOICE, VoiceInfo

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"


class _Accent(NamedTuple):
    espeak_name: str
    default_voice: str


# By a voice's first letter.
ACCENTS = {
    "a": _Accent("en-us", "af_heart"),
    "b": _Accent("en-gb-x-rp", "bf_emma"),
    "e": _Accent("es", "ef_dora"),
    "f": _Accent("fr", "ff_siwis"),
    "h": _Accent("hi", "hf_alpha"),
    "i": _Accent("it", "if_sara"),
    "p": _Accent("pt-br", "pf_dora"),
}
STYLE_SIZE = 256
PAD_ID = 0
FASTEST_SPEED = 1.4  # beyond it the model swallows sounds
NAMES = (
    "af_heart af_alloy af_aoede af_bella af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky am_adam am_echo "
    "am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma bf_isabella bf_lily bm_daniel "
    "bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola "
    "pf_dora pm_alex pm_santa"
)


def _default_voice(language: str) -> str:
    """Returns the name of the language's default voice, or an empty text if it has none."""
    for accent in ACCENTS.values():
        if accent.espeak_name[:2] == language:
            return accent.default_voice
    return ""


def _voice_and_accent(settings: KokoroSettings) -> tuple[str, str]:
    """Returns the chosen voice's name or file, and eSpeak's name for its language."""
    default = _default_voice(language_code(settings.lang))
    voice = settings.voice or default
    if not voice:
        raise TalkError(f"Kokoro has no voice for the language `{settings.lang}`", "Use --tts local.")
    if not KOKORO_VOICE.fullmatch(voice):
        raise TalkError(f"`{voice}` is not a Kokoro voice", "Give a name from `talk voices`, or a .bin file.")
    # A file that is not named like Kokoro's own voices is taken to be in the language of the settings.
    name = Path(voice).name
    letter = name[0] if re.match(r"[a-z][fm]_", name) else default[:1]
    if letter not in ACCENTS:
        raise TalkError(f"talk has no phonemes for the language of Kokoro's `{voice}`", "See `talk voices`.")
    return voice, ACCENTS[letter].espeak_name


def models(settings: KokoroSettings) -> list[Model]:
    """Returns the voice's style, and the model that all voices share.

    The style is small and may not exist, so it comes first.
    """
    name, _ = _voice_and_accent(settings)
    own_file = None
    if name.endswith(".bin"):
        own_file = existing_file(user_path(name), "Check the path of the Kokoro voice.")

    def build_style(into: Path, afresh: bool) -> None:
        source = own_file or download(REPO, f"voices/{name}.bin", afresh)
        shutil.copyfile(source, into / "style.bin")

    style = Model("speaker", name, models_root(settings), build_style, own_file)
    return [style, published_graph("voice", REPO, "onnx/model.onnx", settings)]


class Kokoro(Synthesizer):
    """Speaks with Kokoro's ONNX graph, from eSpeak's phonemes."""

    rate = 24_000

    def __init__(self, settings: KokoroSettings, folders: Sequence[Path]) -> None:
        from piper_tts import PhonemeType, PiperConfig, PiperVoice

        from talk.models.onnx_runtime import open_graph

        style_folder, model_folder = folders
        _, accent = _voice_and_accent(settings)
        self._graph = open_graph(model_folder / "model.onnx", settings.threads)
        tokenizer = json.loads((model_folder / "tokenizer.json").read_bytes())
        self._vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
        # There is a style for each length of text, in phonemes.
        self._styles = np.fromfile(style_folder / "style.bin", "<f4").reshape(-1, 1, STYLE_SIZE)
        # eSpeak is reached through Piper, whose lock guards the one instance that they share.
        self._espeak = PiperVoice(self._graph, PiperConfig(0, 1, self.rate, accent, {}, PhonemeType.ESPEAK))
        self.language = language_code(accent)
        self.speed = settings.speed
        self._model_speed = min(settings.speed, FASTEST_SPEED)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        return shaped(self._generate(text, how), self.rate, speedup=self.speed / self._model_speed)

    def _generate(self, text: str, how: Delivery) -> Iterator[Speech]:
        """Yields the text's speech, in several parts only if it is longer than any style allows."""
        from talk.models.onnx_runtime import stoppable

        ids = self._phoneme_ids(text)
        most_phonemes = len(self._styles) - 1
        for start in range(0, len(ids), most_phonemes):
            part = ids[start : start + most_phonemes]
            feed = {
                "input_ids": np.array([[PAD_ID, *part, PAD_ID]], np.int64),
                "style": self._styles[len(part)],
                "speed": np.array([self._model_speed], np.float32),
            }
            waveform = self._graph.run(None, feed, stoppable(how.cancel))[0]
            yield Speech(waveform.reshape(-1))

    def _phoneme_ids(self, text: str) -> list[int]:
        sentences = self._espeak.phonemize(for_espeak(text, self.language))
        phonemes = " ".join("".join(sentence) for sentence in sentences)
        phonemes = phonemes.replace(unicodedata.normalize("NFD", "ç"), "ç")  # Piper splits it, and Kokoro does not
        return [self._vocabulary[phoneme] for phoneme in phonemes.strip() if phoneme in self._vocabulary]


def _voice_info(name: str) -> VoiceInfo:
    """Describes a voice by the first two letters of its name, which give its accent and its sex."""
    tone = "female" if name[1] == "f" else "male"
    return VoiceInfo(name, tone, ACCENTS[name[0]].espeak_name)


VOICES = [_voice_info(name) for name in NAMES.split()]
ENGINE = VoiceEngine(KokoroSettings, Kokoro, VOICES, models)
