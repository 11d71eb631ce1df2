"""Which models the settings ask for, and where each comes from. Heavy imports wait until one must be prepared."""

import re
import shutil
import sys
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from talk.engines import catalog
from talk.errors import TalkError
from talk.models.store import Model
from talk.paths import user_path
from talk.settings import Settings
from talk.text.languages import language_code, listed_languages

CHAT_MODELS = ("unsloth/Qwen3-1.7B-GGUF:Q4_K_M", "HuggingFaceTB/SmolLM2-135M-Instruct")
SMART_TURN = ("pipecat-ai/smart-turn-v3", "smart-turn-v3.2-cpu.onnx")
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
VOICE_REPO = "rhasspy/piper-voices"
# fmt: off
VOICES = {name[:2]: f"{name}-medium" for name in (
    "ar_JO-kareem", "ca_ES-upc_ona", "cs_CZ-jirka", "da_DK-talesyntese", "de_DE-thorsten", "el_GR-rapunzelina",
    "en_US-ljspeech", "es_ES-davefx", "fi_FI-harri", "fr_FR-siwis", "hi_IN-pratham", "hu_HU-anna", "it_IT-paola",
    "ko_KR-kss", "nl_NL-pim", "no_NO-talesyntese", "pl_PL-gosia", "pt_BR-faber", "ro_RO-mihai", "ru_RU-irina",
    "sv_SE-nst", "tr_TR-dfki", "uk_UA-ukrainian_tts", "vi_VN-vais1000", "zh_CN-huayan",
)}
ENGLISH_VOICES = {
    "en_US-ljspeech-medium": "female", "en_US-kristin-medium": "female", "en_US-john-medium": "male",
    "en_US-bryce-medium": "male", "en_US-norman-medium": "male", "en_GB-cori-high": "female and British",
}
# By a voice's first letter: eSpeak's name for its language, and the language's default voice.
KOKORO_LANGUAGES = {
    "a": ("en-us", "af_heart"), "b": ("en-gb-x-rp", "bf_emma"), "e": ("es", "ef_dora"), "f": ("fr", "ff_siwis"),
    "h": ("hi", "hf_alpha"), "i": ("it", "if_sara"), "p": ("pt-br", "pf_dora"),
}
# fmt: on
KOKORO_REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
POCKET_LANGUAGES = ("en", "es", "fr", "de", "it", "pt", "nl")


def models_root(settings: Settings) -> Path:
    return user_path(settings.models_dir or str(platformdirs.user_cache_path("talk", False) / "models"))


def _download(repo: str, name: str, afresh: bool, into: Path | None = None, pinned: bool = True) -> Path:
    from talk.models import hub

    return hub.download(repo, name, afresh, into, pinned)


def _copied(role: str, repo: str, graph: str, settings: Settings) -> Model:
    """A graph and its tokenizer, used as they are published."""

    def build(into: Path, afresh: bool) -> None:
        shutil.copyfile(_download(repo, "tokenizer.json", afresh), into / "tokenizer.json")
        shutil.copyfile(_download(repo, graph, afresh), into / "model.onnx")

    return Model(role, repo, models_root(settings), build)


def _existing(path: Path, remedy: str) -> Path:
    if not path.is_file():
        raise TalkError(f"there is no file {path}", remedy)
    return path


def _require(module: str, extra: str) -> None:
    if not find_spec(module):
        remedy = f"In talk's folder, run: {sys.executable} -m pip install '.[{extra}]'"
        raise TalkError(f"talk was installed without its `{extra}` extra", remedy)


def recognizer_model(settings: Settings) -> Model:
    name = settings.stt_model or "base"
    folder = user_path(name)
    is_size = re.fullmatch(r"(tiny|base|small|medium|large)([.-][\w-]+)?", name)
    is_local = not is_size and (folder.is_dir() or folder.is_absolute() or name.startswith("."))
    if not is_local and "/" not in name:
        name = f"openai/whisper-{name.removeprefix('whisper-')}"

    def in_folder(file: str) -> Path:
        return _existing(folder / file, "Give a Whisper folder in the transformers layout, or a size such as `base`.")

    def build(into: Path, afresh: bool) -> None:
        from talk.stt.whisper import graph

        graph.convert(in_folder if is_local else partial(_download, name, afresh=afresh), into)

    return Model(
        "recognition", name, models_root(settings), build, in_folder("model.safetensors") if is_local else None
    )


def parakeet_model(settings: Settings) -> Model:
    _require("onnx_asr", "parakeet")
    name = settings.stt_model or "parakeet-tdt-0.6b-v3"
    folder = user_path(name)
    remedy = "Give a folder with Parakeet TDT as onnx-asr exports it."
    vocabulary = _existing(folder / "vocab.txt", remedy) if folder.is_absolute() else None
    repo = name if "/" in name else f"istupakov/{name.removeprefix('nemo-').removesuffix('-onnx')}-onnx"

    def build(into: Path, afresh: bool) -> None:
        if vocabulary:
            for file in (each for pattern in ("*.onnx*", "*.json", "*.txt") for each in folder.glob(pattern)):
                shutil.copyfile(file, into / file.name)
            return
        for part in ("config.json", "vocab.txt", "encoder-model.int8.onnx", "decoder_joint-model.int8.onnx"):
            _download(repo, part, afresh, into)

    return Model("recognition", name, models_root(settings), build, vocabulary)


def kokoro_voice(settings: Settings) -> tuple[str, str]:
    """Its name or file, and eSpeak's name for its language."""
    language = language_code(settings.lang)
    usual = next((voice for code, voice in KOKORO_LANGUAGES.values() if code[:2] == language), "")
    name = settings.voice or usual
    if not name:
        raise TalkError(f"Kokoro has no voice for the language `{settings.lang}`", "Use --tts local.")
    if not re.fullmatch(catalog.KOKORO_VOICE, name):
        raise TalkError(f"`{name}` is not a Kokoro voice", "Give a name from `talk voices`, or a .bin file.")
    letter = Path(name).name[0] if re.match(r"[a-z][fm]_", Path(name).name) else usual[:1]
    if letter not in KOKORO_LANGUAGES:
        raise TalkError(f"talk has no phonemes for the language of Kokoro's `{name}`", "See `talk voices`.")
    return name, KOKORO_LANGUAGES[letter][0]


def kokoro_style(settings: Settings) -> Model:
    """It is small and may not exist, so it is got before the model that all voices share."""
    name, _ = kokoro_voice(settings)
    local = _existing(user_path(name), "Check the path of the Kokoro voice.") if name.endswith(".bin") else None

    def build(into: Path, afresh: bool) -> None:
        shutil.copyfile(local or _download(KOKORO_REPO, f"voices/{name}.bin", afresh), into / "style.bin")

    return Model("speaker", name, models_root(settings), build, local)


def kokoro_model(settings: Settings) -> Model:
    return _copied("voice", KOKORO_REPO, "onnx/model.onnx", settings)


def pocket_model(settings: Settings) -> Model:
    _require("pocket_tts", "pocket")
    if (language := language_code(settings.lang)) not in POCKET_LANGUAGES:
        raise TalkError(f"Pocket TTS has no model for the language `{settings.lang}`", "Use --tts local.")

    def build(into: Path, afresh: bool) -> None:
        from talk.tts.pocket import Pocket

        Pocket(language, "", 1)  # it keeps its weights in the hub's cache, so the folder only says that they are here

    return Model("voice", f"pocket-tts-{language}", models_root(settings), build)


def recognizer_models(settings: Settings) -> list[Model]:
    """For one engine's settings, as the catalog narrows them."""
    return catalog.RECOGNIZERS[settings.stt].needs(settings)


def voice_models(settings: Settings) -> list[Model]:
    """Likewise."""
    return catalog.SYNTHESIZERS[settings.tts].needs(settings)


def in_language(settings: Settings, language: str) -> Settings:
    """One engine's settings, with the voice for another language."""
    pairs = (each.partition("=") for each in settings.language_voices.split("|"))
    voice = {language_code(code): name.strip() for code, _, name in pairs}.get(language, "")
    engine = settings.tts if not voice else "piper" if re.fullmatch(catalog.PIPER_VOICE, voice) else "kokoro"
    return replace(settings, lang=language, voice=voice, tts=engine)


def voice_model(settings: Settings) -> Model:
    name = settings.voice or VOICES.get(language_code(settings.lang))
    if not name:
        raise TalkError(f"there is no default voice for the language `{settings.lang}`", "Name one with --voice.")
    local = None
    if name.endswith(".onnx"):
        remedy = "A Piper voice is an .onnx file with its .onnx.json beside it."
        local = _existing(user_path(name), remedy)
        _existing(Path(f"{local}.json"), remedy)
    elif not re.fullmatch(catalog.PIPER_VOICE, name):
        remedy = "Give a name such as en_US-john-medium, or an .onnx file; `talk voices` shows each voice's engine."
        raise TalkError(f"`{name}` is not a Piper voice", remedy)

    def build(into: Path, afresh: bool) -> None:
        from talk.tts.piper import graph

        on_hub = f"{name.partition('_')[0]}/{name.replace('-', '/')}/{name}.onnx"
        is_built_in = name in ENGLISH_VOICES or name in VOICES.values()  # any other may be newer than the pinned commit
        config, weights = (
            Path(f"{local}{ending}") if local else _download(VOICE_REPO, on_hub + ending, afresh, pinned=is_built_in)
            for ending in (".json", "")
        )
        shutil.copyfile(config, into / "voice.json")
        graph.convert(weights, into)

    return Model("voice", name, models_root(settings), build, local)


def turn_models(settings: Settings) -> list[Model]:
    if not settings.smart_turn:
        return []
    local = None
    if settings.smart_turn_model:
        local = _existing(user_path(settings.smart_turn_model), "Check TALK_SMART_TURN_MODEL.")

    def build(into: Path, afresh: bool) -> None:
        shutil.copyfile(local or _download(*SMART_TURN, afresh), into / "model.onnx")

    return [Model("turn", str(local or SMART_TURN[0]), models_root(settings), build, local, optional=True)]


def chat_file(settings: Settings) -> Path | None:
    """The user's own GGUF file, which is used where it lies."""
    path = user_path(settings.chat)
    if path.is_file() or (path.suffix == ".gguf" and ":" not in settings.chat[2:]):
        return _existing(path, "Give --chat a GGUF file, or a hub name such as owner/repo.")
    return None


def chat_models(settings: Settings) -> list[Model]:
    """The models that loop may host, best first."""
    if settings.chat_url or chat_file(settings):
        return []
    names = [settings.chat] if settings.chat else CHAT_MODELS
    return [Model("chat", name, models_root(settings), partial(_build_chat, name)) for name in names]


def knowledge_models(settings: Settings) -> list[Model]:
    return [_copied("knowledge", EMBEDDER, "onnx/model_quantized.onnx", settings)] if settings.knowledge else []


def speech_models(settings: Settings) -> list[Model]:
    voices, usual = catalog.synthesizers(settings), language_code(settings.lang)
    others = [language for language in listed_languages(settings.languages) if language != usual]
    voices += [in_language(each, language) for each in voices if voice_models(each) for language in others]
    speech = [model for each in catalog.recognizers(settings) for model in recognizer_models(each)]
    return speech + [model for each in voices for model in voice_models(each)]


def wanted_models(settings: Settings) -> list[list[Model]]:
    """For each role, the models that can fill it, best first."""
    speech = [[model] for model in speech_models(settings)]
    return [*speech, turn_models(settings), chat_models(settings), knowledge_models(settings)]


def _build_chat(name: str, into: Path, afresh: bool) -> None:
    from talk.models import hub

    repo, _, wanted = name.partition(":")
    files = [file for file in hub.file_names(repo) if file.endswith(".gguf") and "mmproj" not in file]
    if not files:
        from talk.assistant.chat import gguf_conversion

        gguf_conversion.convert(partial(_download, repo, afresh=afresh), into / "model.gguf")
        return
    matching = [file for file in files if (wanted or "Q4_K_M").lower() in file.lower()]
    if wanted and not matching:
        raise TalkError(f"{repo} has no GGUF file with `{wanted}` in its name", f"It has: {', '.join(files)}.")
    _download(repo, (matching or files)[0], afresh, into).replace(into / "model.gguf")
