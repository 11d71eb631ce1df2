from dataclasses import dataclass

from click import BOOL, STRING, Choice, FloatRange, IntRange

from talk.settings.lists import NAMES, PHRASES
from talk.settings.spec import MILLISECONDS, NAME_OR_PATH, PATH, SECONDS, setting


# fmt: off
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Speech:
    """Settings for hearing and speaking."""

    mic_device: str = setting("", STRING, "TALK_MIC_DEVICE MIC_QUERY", "--mic-device",
        "Microphone, by its number in `talk devices` or part of its name. Unset: the system's default.")
    speaker_device: str = setting("", STRING, "TALK_SPEAKER_DEVICE", "--speaker-device",
        "Speaker, by its number in `talk devices` or part of its name. Unset: the system's default.")

    lang: str = setting("en", STRING, "TALK_LANG", "--lang",
        "The one language to hear and speak (es, spanish), or several that alternate (en,es). Unset: detected.")
    languages: str = setting("", NAMES, "TALK_LANGUAGES", None,
        "Languages that may alternate with that one, or `auto` for any. Unset: any, unless `lang` is given.")
    stt_model: str = setting("", NAME_OR_PATH, "STT_MODEL", "--stt-model",
        "A Whisper size, parakeet-tdt-0.6b-v3, a hub name or a folder; or a server's model. Unset: base.")
    voice: str = setting("", NAME_OR_PATH, "TALK_VOICE", "--voice",
        "A name from `talk voices`, or a Piper .onnx file. Unset: the engine's voice for the language.")
    speed: float = setting(1.0, FloatRange(0.5, 3), "TALK_SPEED", "--speed",
        "Speaking speed.")
    threads: int = setting(0, IntRange(0, 256), "TALK_THREADS", "--threads",
        "Threads for each model. 0 chooses by the number of cores.")
    models_dir: str = setting("", PATH, "TALK_MODELS_DIR", None,
        "Folder of prepared models. Unset: `talk/models` in the user's cache folder.")

    vad_threshold: float = setting(0.5, FloatRange(0.01, 0.99), "VAD_THRESHOLD", "--vad-threshold",
        "How sure the detector must be that a sound is speech. Raise it to ignore voices in the background.")
    endpoint_ms: int | None = setting(None, MILLISECONDS, "VAD_MIN_SILENCE_MS", "--endpoint-ms",
        "Quiet that ends a turn whose words settle nothing. 0 leaves it to the judges. "
        "Unset: 640 to 800 in loop, else 1200.")
    speculate_ms: int = setting(60, MILLISECONDS, "TALK_SPECULATE_MS", "--speculate-ms",
        "Quiet after which loop starts on a reply, unheard until the turn ends. 0 turns that off.")
    pace: str = setting("normal", Choice(["quick", "normal", "patient"]), "TALK_PACE", "--pace",
        "Shortens or lengthens every wait for the end of a turn.")
    end_phrase: str = setting("", STRING, "TALK_END_PHRASE", "--end-phrase",
        "A turn stays open until it ends on these words, such as `over`.")
    push_to_talk: bool = setting(False, BOOL, "TALK_PUSH_TO_TALK", "--push-to-talk/--no-push-to-talk",
        "Enter starts a turn and Enter ends it; nothing else does.")
    intents: str = setting("", PATH, "TALK_INTENTS", "--intents",
        "YAML file of your own intents. Unset: `intents.yaml` beside the settings file, if it is there.")
    smart_turn: bool = setting(True, BOOL, "TALK_SMART_TURN", None,
        "Judge the end of a turn by its intonation too, where the Smart Turn model can be had.")
    smart_turn_model: str = setting("", PATH, "TALK_SMART_TURN_MODEL", None,
        "Smart Turn v3 as an .onnx file. Unset: the hub's.")
    chat_judge: bool = setting(False, BOOL, "TALK_CHAT_JUDGE", "--chat-judge/--no-chat-judge",
        "In loop, ask the chat model too whether a request has the detail it needs.")
    idle_timeout_s: float = setting(1440, SECONDS, "TALK_IDLE_TIMEOUT_S", "--idle-timeout",
        "Seconds without speech that end the session. 0 waits for ever.")
    stop_phrases: str = setting("stop talk", PHRASES, "TALK_STOP_PHRASES", "--stop-phrases",
        "Phrases that end the session, separated by commas or `|`.")
    auto_listen: bool = setting(True, BOOL, "TALK_AUTO_LISTEN", "--listen/--no-listen",
        "After speaking, listen for the answer. Off, speak never opens the microphone.")

    barge_in: bool = setting(True, BOOL, "TALK_BARGE_IN", "--barge-in/--no-barge-in",
        "Let speech interrupt a reply. Off is half duplex: the microphone is ignored while a reply plays.")
    aec: bool = setting(True, BOOL, "TALK_AEC", "--aec/--no-aec",
        "Cancel the speaker's echo. Off is half duplex too.")
    barge_floor: float = setting(0.003, FloatRange(0, 1), "TALK_BARGE_FLOOR", "--barge-floor",
        "RMS level, after echo cancellation, below which nothing over a reply counts as speech.")

    ready_cue: bool = setting(True, BOOL, "TALK_READY_CUE", None,
        "Play a cue when it is the user's turn.")
    beep: bool = setting(True, BOOL, "TALK_BEEP", None,
        "The cue is a beep. Off, it is the ready sound, or else the terminal's bell.")
    beep_ms: int = setting(150, IntRange(10, 2000), "TALK_BEEP_MS", None,
        "Length of the beep.")
    beep_freq: float = setting(880, FloatRange(100, 4000), "TALK_BEEP_FREQ", None,
        "Pitch of the beep in Hz.")
    ready_sound: str = setting("", NAME_OR_PATH, "TALK_READY_SOUND", None,
        "Audio file for the cue when the beep is off. On macOS also a system sound; unset, Tink.aiff.")
    ready_delay_ms: int = setting(0, MILLISECONDS, "TALK_READY_DELAY_MS", None,
        "How long listen ignores the microphone after starting its cue.")
    fade_ms: float = setting(6, FloatRange(0, 100), "TTS_FADE_MS", None,
        "Fade at each edge of synthesized speech. 0 turns it off.")

    debug: bool = setting(False, BOOL, "TALK_DEBUG", None,
        "Trace every stage to stderr, and let the libraries write there too.")
    aec_debug: bool = setting(False, BOOL, "TALK_AEC_DEBUG", "--aec-debug",
        "Print the levels behind each hold, and what came of it.")
    eou_probe: bool = setting(False, BOOL, "TALK_EOU_PROBE", "--eou-probe",
        "When a turn ends, print the evidence for ending it, over time.")
    timeline: str = setting("", PATH, "TALK_TIMELINE", "--timeline",
        "Write an HTML page that plots each turn.")
# fmt: on
