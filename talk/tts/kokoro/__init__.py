"""Kokoro: a finer voice than Piper's, for several times the work."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from talk.errors import TalkError
from talk.models.sources import download, existing_file
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.providers import KokoroSettings
from talk.text.languages import language_code
from talk.tts.synthesizer import Synthesizer, VoiceEngine
from talk.tts.voices import KOKORO_VOICE, VoiceInfo

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
MODEL_NAME = "Kokoro-82M-v1.0"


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
    """Returns the voice's own files, and the model that all voices share.

    The voice is small and may not exist, so it comes first.
    """
    name, _ = _voice_and_accent(settings)
    own_file = None
    if name.endswith(".bin"):
        own_file = existing_file(user_path(name), "Check the path of the Kokoro voice.")
    shared = Model("voice", MODEL_NAME, models_root(settings), _build_shared)

    def build_voice(into: Path, afresh: bool) -> None:
        from talk.tts.kokoro.calibration import calibrate
        from talk.tts.kokoro.network import Network, read_styles

        source = own_file or download(REPO, f"voices/{name}.bin", afresh)
        styles = read_styles(source)
        shutil.copyfile(source, into / "style.bin")
        model_folder = shared.prepare(afresh=shared.state() == "damaged")
        calibrate(Network(model_folder, settings.threads), styles, into / "statistics.npz")

    return [Model("speaker", name, models_root(settings), build_voice, own_file), shared]


def _build_shared(into: Path, afresh: bool) -> None:
    from talk.tts.kokoro import graph

    shutil.copyfile(download(REPO, "tokenizer.json", afresh), into / "tokenizer.json")
    graph.convert(download(REPO, "onnx/model.onnx", afresh), into)


def create(settings: KokoroSettings, folders: Sequence[Path]) -> Synthesizer:
    from talk.tts.kokoro.synthesis import Kokoro

    voice_folder, model_folder = folders
    _, accent = _voice_and_accent(settings)
    return Kokoro(voice_folder, model_folder, accent, settings.speed, settings.threads)


def _voice_info(name: str) -> VoiceInfo:
    """Describes a voice by the first two letters of its name, which give its accent and its sex."""
    sex = "female" if name[1] == "f" else "male"
    return VoiceInfo(name, sex, ACCENTS[name[0]].espeak_name)


VOICES = [_voice_info(name) for name in NAMES.split()]
ENGINE = VoiceEngine(KokoroSettings, create, VOICES, models)
