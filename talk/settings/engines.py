"""Declares the settings that choose the engines, and those that several engines share."""

from click import BOOL, STRING, Choice, FloatRange, IntRange

from talk.settings.lists import ENGINES, NAMES, VOICES, VoiceTable
from talk.settings.record import Record
from talk.settings.spec import NAME_OR_PATH, PATH, setting


# fmt: off
class LanguageSettings(Record):
    """The languages that are heard and spoken."""

    lang: str = setting("en", STRING, "TALK_LANG", "--lang",
        "The one language to hear and speak (es, spanish), or several that alternate (en,es). Unset: detected.")
    languages: tuple[str, ...] = setting((), NAMES, "TALK_LANGUAGES", None,
        "Languages that may alternate with that one, or `auto` for any. Unset: any, unless `lang` is given.")


class ModelSettings(Record):
    """Where local models are kept, and how they run."""

    threads: int = setting(0, IntRange(0, 256), "TALK_THREADS", "--threads",
        "Threads for each model. 0 chooses by the number of cores.")
    models_dir: str = setting("", PATH, "TALK_MODELS_DIR", None,
        "Folder of prepared models. Unset: `talk/models` in the user's cache folder.")


class SeedSettings(Record):
    """What makes a model's output repeatable."""

    seed: int | None = setting(None, IntRange(0, 2**31 - 1), "TALK_SEED", "--seed",
        "Seed for the chat model and the voice, to repeat a run.")


class NetworkSettings(Record):
    """How a server is reached."""

    engine_timeout_s: float | None = setting(None, FloatRange(0.05, 600), "TALK_ENGINE_TIMEOUT_S", None,
        "Seconds for which an engine may send nothing. Unset: 10, or 45 for a server of your own. "
        "A lost connection, an empty reply, 408, 429 and 5xx are tried twice more, unless some audio has arrived.")
    # These come from the command's usual variables, as the service's own may differ.
    proxy: str = ""
    no_proxy: str = ""
    certificates: str = ""


class EngineChoiceSettings(Record):
    """Which engines hear and speak."""

    stt: tuple[str, ...] = setting(("local",), ENGINES, "STT_ENGINE", "--stt",
        "Recognizer: local, xai, remote or deepgram. Any more, after `|`, are tried in turn when one fails.")
    tts: tuple[str, ...] = setting(("local",), ENGINES, "TTS_ENGINE", "--tts",
        "Synthesizer: local, kokoro, xai, google or another in `talk voices`. Any more, after `|`, are tried in turn.")
    cloud_engines: tuple[str, ...] = setting((), ENGINES, "TALK_CLOUD_ENGINES", None,
        "Further cloud engines that --stt and --tts may pick on listen and speak, which agents run unasked.")
    second_pass: bool = setting(True, BOOL, "TALK_SECOND_PASS", None,
        "Have a more accurate local model write each turn's final text, unless `stt` or `stt_model` names another. "
        "The first text stands if that model is still loading or fails, if its text is in another language or has "
        "under half the words, if it misses a stop word or the end phrase, or if Parakeet gets a single word, whose "
        "language it often guesses wrong. `talk loop` does not wait for it, but starts its answer again if the "
        "words differ.")
    language_voices: VoiceTable = setting((), VOICES, "TALK_LANGUAGE_VOICES", None,
        "Your own Piper or Kokoro voice for a reply in another language, as `es=es_MX-claude-high|fr=ff_siwis`.")


class RecognizerSettings(LanguageSettings):
    """What every recognizer is told."""

    stt_model: str = setting("", NAME_OR_PATH, "STT_MODEL", "--stt-model",
        "A Whisper size, parakeet-tdt-0.6b-v3, a hub name or a folder; or a server's model. Unset: two passes.")


class LocalRecognizerSettings(RecognizerSettings, ModelSettings):
    """What a recognizer in this process is told."""


class RemoteRecognizerSettings(RecognizerSettings, NetworkSettings):
    """What a recognizer behind a socket is told."""


class TermSettings(LanguageSettings):
    """The project's own words, and those of programmers at large."""

    words: tuple[str, ...] = setting((), NAMES, "TALK_WORDS", "--words",
        "Terms to recognize and spell your way, between commas or `|`. `k8s=kates` also says how one sounds.")
    programming_words: bool = setting(True, BOOL, "TALK_PROGRAMMING_WORDS", None,
        "Recognize the built-in lexicon of languages, tools, commands and jargon, in English speech.")
    repository_words: bool = setting(True, BOOL, "TALK_REPOSITORY_WORDS", None,
        "Also recognize the names of the repository's files, branches and dependencies. "
        "Dependencies come from pyproject.toml, requirements*.txt, Pipfile, package.json, Cargo.toml, go.mod, "
        "Gemfile, composer.json, pom.xml, build.gradle and *.csproj. Hidden files, build folders, what the root's "
        ".gitignore names and branches in a reftable are passed over. No program is run, not even Git.")
    share_repository_words: bool = setting(False, BOOL, "TALK_SHARE_REPOSITORY_WORDS", None,
        "Give a cloud recognizer the names in the repository and in the agent's last reply, besides your terms. "
        "Deepgram gets no names from the reply, and a server of your own gets only those. The reply itself and the "
        "built-in terms are never sent.")
    folder: str = ""  # where the command was run, since the service has a working folder of its own


class SmartTurnSettings(ModelSettings):
    """The model that judges the end of a turn by its intonation."""

    smart_turn: bool = setting(True, BOOL, "TALK_SMART_TURN", None,
        "Judge the end of a turn by its intonation too, where the Smart Turn model can be had.")
    smart_turn_model: str = setting("", PATH, "TALK_SMART_TURN_MODEL", None,
        "Smart Turn v3 as an .onnx file. Unset: the hub's.")


class SpeakerIdentitySettings(ModelSettings):
    """Whose speech counts, and the model that tells voices apart."""

    listen_to: str = setting("user", Choice(["user", "anyone"]), "TALK_LISTEN_TO", "--listen-to",
        "`user` learns your voice from your first turns, and keeps other people's apart. `anyone` admits everyone.")
    speaker_encoder: bool = setting(True, BOOL, "TALK_SPEAKER_ENCODER", None,
        "Tell voices apart by their sound as well as their level, where the model can be had.")
    speaker_encoder_model: str = setting("", PATH, "TALK_SPEAKER_ENCODER_MODEL", None,
        "A speaker encoder as an .onnx file. Unset: WeSpeaker's ResNet34, from the hub. "
        "It takes 80 Kaldi filter bank energies a frame, or samples at 16 kHz. If its cosine similarities are on "
        "another scale, its metadata gives the thresholds `same`, `doubtful` and `different` (0.5, 0.25 and 0.15).")


class VoiceSettings(LanguageSettings):
    """What every voice engine is told."""

    voice: str = setting("", NAME_OR_PATH, "TALK_VOICE", "--voice",
        "A name from `talk voices`, or a Piper .onnx file. Unset: the engine's voice for the language.")
    speed: float = setting(1.0, FloatRange(0.5, 3), "TALK_SPEED", "--speed",
        "Speaking speed.")


class LocalVoiceSettings(VoiceSettings, ModelSettings, SeedSettings):
    """What a voice engine in this process is told."""


class RemoteVoiceSettings(VoiceSettings, NetworkSettings):
    """What a voice engine behind a socket is told."""


class RenderSettings(LanguageSettings):
    """How an engine's speech is made ready to play."""

    fade_ms: float = setting(6, FloatRange(0, 100), "TTS_FADE_MS", None,
        "Fade at each edge of synthesized speech. 0 turns it off.")
# fmt: on
