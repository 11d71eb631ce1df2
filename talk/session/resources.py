"""What a session runs on: the audio, the engines and the means to run jobs. A test can replace any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields

from talk.assistant.chat.protocol import Chat
from talk.audio.device.duplex import AudioIO, DuplexAudio
from talk.audio.device.selection import Device, Role, find_device
from talk.engines import choose
from talk.errors import NoDevice
from talk.jobs import Jobs
from talk.session.user_files import UserFiles
from talk.settings import Settings
from talk.settings.speech import Speech
from talk.stt.recognizer import Recognizer, TurnDetector
from talk.tts.reply import Reply, Voice
from talk.tts.synthesizer import Synthesizer

# The settings on which two commands must agree to share a speaker, and to share the devices as they are.
SPEAKER = ("speaker_device", "silent", "audio_lock", "audio_lock_disable")
_OWN = ("voice", "speed", "seed", "fade_ms", "auto_listen", "idle_timeout_s", "ready_delay_ms", "debug")
ROOM = (*SPEAKER, "stt", *(each.name for each in fields(Speech) if each.name not in _OWN))


@dataclass(frozen=True)
class SessionResources:
    settings: Settings
    audio: AudioIO
    recognizer: Callable[[], Recognizer] | None = None
    synthesizer: Callable[[], Synthesizer] | None = None
    chat: Callable[[], Chat] | None = None
    turn_detector: Callable[[], TurnDetector] | None = None
    jobs: Jobs = field(default_factory=Jobs)
    files: UserFiles | None = None  # unless they have yet to be read

    @property
    def drain_s(self) -> float:
        """To wait before closing, which discards what the device has yet to play."""
        return 2 * self.audio.latency_s

    def speech(self, text: str, synthesizer: Callable[[], Synthesizer], skip: int = 0) -> Reply:
        """A reply whose whole text is known."""
        reply = Reply(self.jobs, Voice.of(synthesizer, self.audio.speaker_rate, self.settings), skip=skip)
        reply.write(text)
        reply.finish()
        return reply

    def agrees(self, other: SessionResources, names: Sequence[str]) -> bool:
        return all(getattr(self.settings, name) == getattr(other.settings, name) for name in names)

    @staticmethod
    def with_engines(settings: Settings, audio: AudioIO, chats: bool = False) -> SessionResources:
        hears = audio.mic_rate > 0
        return SessionResources(
            settings,
            audio,
            choose.recognizer(settings) if hears else None,
            choose.synthesizer(settings) if audio.speaker_rate else None,
            choose.chat(settings) if chats else None,
            choose.turn_detector(settings) if hears else None,
        )


def find_audio(settings: Settings, mic: bool = True) -> tuple[DuplexAudio, dict[Role, NoDevice]]:
    """The devices, not yet opened, and why any is absent: whether that matters is up to the command."""
    absent: dict[Role, NoDevice] = {}
    found: dict[Role, Device] = {}
    queries: dict[Role, str] = {"microphone": settings.mic_device} if mic else {}
    queries["speaker"] = settings.speaker_device
    for role, query in queries.items():
        try:
            if role == "microphone" and not settings.uses_mic:
                raise NoDevice("the microphone is turned off in the settings", "Unset TALK_MIC and TALK_NO_MIC.")
            if role == "speaker" and settings.silent:
                raise NoDevice("the speaker is turned off in the settings", "Unset TALK_SILENT.")
            found[role] = find_device(role, query)
        except NoDevice as error:
            absent[role] = error
    return DuplexAudio(found, queries), absent
