"""Piper, the default voice engine."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from talk.errors import TalkError
from talk.models.sources import download, existing_file
from talk.models.store import Model, models_root
from talk.paths import user_path
from talk.settings.engines import LocalVoiceSettings
from talk.text.languages import language_code
from talk.tts.synthesizer import Synthesizer, VoiceEngine
from talk.tts.voices import PIPER_VOICE, VoiceInfo

VOICE_REPO = "rhasspy/piper-voices"
WHOLE = "whole.onnx"  # the file of a voice that cannot be split
# fmt: off
_DEFAULT_SPEAKERS = (
    "ar_JO-kareem", "ca_ES-upc_ona", "cs_CZ-jirka", "da_DK-talesyntese", "de_DE-thorsten", "el_GR-rapunzelina",
    "en_US-ljspeech", "es_ES-davefx", "fi_FI-harri", "fr_FR-siwis", "hi_IN-pratham", "hu_HU-anna", "it_IT-paola",
    "ko_KR-kss", "nl_NL-pim", "no_NO-talesyntese", "pl_PL-gosia", "pt_BR-faber", "ro_RO-mihai", "ru_RU-irina",
    "sv_SE-nst", "tr_TR-dfki", "uk_UA-ukrainian_tts", "vi_VN-vais1000", "zh_CN-huayan",
)
# fmt: on
DEFAULT_VOICES = {speaker[:2]: f"{speaker}-medium" for speaker in _DEFAULT_SPEAKERS}  # by language
ENGLISH_VOICES = {
    "en_US-ljspeech-medium": "female",
    "en_US-kristin-medium": "female",
    "en_US-john-medium": "male",
    "en_US-bryce-medium": "male",
    "en_US-norman-medium": "male",
    "en_GB-cori-high": "female and British",
}


def models(settings: LocalVoiceSettings) -> list[Model]:
    """Returns the model of the chosen voice, which is a file of the user's or one of Piper's published voices."""
    name = settings.voice or DEFAULT_VOICES.get(language_code(settings.lang))
    if not name:
        raise TalkError(f"there is no default voice for the language `{settings.lang}`", "Name one with --voice.")
    own_file = None
    if name.endswith(".onnx"):
        remedy = "A Piper voice is an .onnx file with its .onnx.json beside it."
        own_file = existing_file(user_path(name), remedy)
        existing_file(Path(f"{own_file}.json"), remedy)
    elif not PIPER_VOICE.fullmatch(name):
        remedy = "Give a name such as en_US-john-medium, or an .onnx file; `talk voices` shows each voice's engine."
        raise TalkError(f"`{name}` is not a Piper voice", remedy)

    def build(into: Path, afresh: bool) -> None:
        from talk.tts.piper import graph

        if own_file:
            config = Path(f"{own_file}.json")
            weights = own_file
        else:
            config, weights = _download_voice(name, afresh)
        shutil.copyfile(config, into / "voice.json")
        graph.convert(weights, into)

    return [Model("voice", name, models_root(settings), build, own_file)]


def _download_voice(name: str, afresh: bool) -> tuple[Path, Path]:
    """Downloads a published voice, and returns the paths of its configuration and its weights."""
    language = name.partition("_")[0]
    path_in_repo = f"{language}/{name.replace('-', '/')}/{name}.onnx"
    # A voice that is not built in may be newer than the pinned commit.
    is_built_in = name in ENGLISH_VOICES or name in DEFAULT_VOICES.values()
    config = download(VOICE_REPO, f"{path_in_repo}.json", afresh, pinned=is_built_in)
    weights = download(VOICE_REPO, path_in_repo, afresh, pinned=is_built_in)
    return config, weights


def create(settings: LocalVoiceSettings, folders: Sequence[Path]) -> Synthesizer:
    from talk.tts.piper.synthesis import Piper, WholePiper

    engine = WholePiper if (folders[0] / WHOLE).exists() else Piper
    return engine(folders[0], settings.speed, settings.threads, settings.seed)


VOICES = [VoiceInfo(name, tone, "en") for name, tone in ENGLISH_VOICES.items()]
VOICES += [VoiceInfo(name, "", language) for language, name in DEFAULT_VOICES.items() if language != "en"]
ENGINE = VoiceEngine(LocalVoiceSettings, create, VOICES, models)
