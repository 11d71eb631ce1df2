"""Gathers what an audio session runs on: the devices, the engines and the jobs. A test can replace any of them."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from talk.audio.device.duplex import AudioIO, DuplexAudio
from talk.audio.device.selection import Device, Role, find_device
from talk.errors import NoDevice
from talk.jobs import Jobs
from talk.models.cache import EngineCache
from talk.session.user_files import UserFiles
from talk.settings import Settings
from talk.settings.audio import CaptureSettings, CueSettings, SpeakerSettings
from talk.settings.engines import LocalRecognizerSettings, SmartTurnSettings, SpeakerIdentitySettings
from talk.settings.turn import TurnSettings
from talk.stt.factory import recognizer_loader
from talk.stt.recognizer import Recognizer, SpeakerEncoder, TurnDetector
from talk.stt.registry import recognizes_in_process
from talk.stt.second_pass.reviser import SecondPass, second_pass_for
from talk.stt.smart_turn import turn_detector_loader
from talk.stt.speaker import speaker_encoder_loader
from talk.tts.factory import synthesizer_loader
from talk.tts.reply import Reply, Voice
from talk.tts.synthesizer import Synthesizer


class SharedSettings(NamedTuple):
    """What two commands must agree on to use one audio session. The voice, the waits and the archive may differ."""

    speaker: SpeakerSettings
    mic_device: str
    capture: CaptureSettings
    cue: CueSettings
    turn: TurnSettings
    turn_detector: SmartTurnSettings
    speaker_identity: SpeakerIdentitySettings
    recognizers: tuple[str, ...]
    recognition: LocalRecognizerSettings


@dataclass(frozen=True)
class SessionResources:
    """The settings, devices and engines of one session. Each engine is given as a function that loads it, once."""

    settings: Settings
    audio: AudioIO
    recognizer: Callable[[], Recognizer] | None = None
    synthesizer: Callable[[], Synthesizer] | None = None
    turn_detector: Callable[[], TurnDetector] | None = None
    second_pass: SecondPass | None = None
    speaker_encoder: Callable[[], SpeakerEncoder] | None = None
    jobs: Jobs = field(default_factory=Jobs)
    cache: EngineCache = field(default_factory=EngineCache)
    files: UserFiles | None = None  # unless they have yet to be read

    @property
    def drain_s(self) -> float:
        """How long to wait before closing the speaker, which discards what it has yet to play."""
        return 2 * self.audio.latency_s

    @cached_property
    def shared(self) -> SharedSettings:
        """The settings that another command must match in order to use this session."""
        settings = self.settings
        return SharedSettings(
            settings.part(SpeakerSettings),
            settings.mic_device,
            settings.part(CaptureSettings),
            settings.part(CueSettings),
            replace(settings.part(TurnSettings), idle_timeout_s=0, settings_folder=""),
            settings.part(SmartTurnSettings),
            settings.part(SpeakerIdentitySettings),
            settings.stt,
            settings.part(LocalRecognizerSettings),
        )

    def local_recognizer(self) -> Callable[[], Recognizer]:
        """Returns the loader of a recognizer in this process, for speech that may not be meant for talk."""
        if self.recognizer and recognizes_in_process(self.settings):
            return self.recognizer
        return local_recognizer_loader(self.settings, self.cache)

    def speech(self, text: str, synthesizer: Callable[[], Synthesizer], skip: int = 0) -> Reply:
        """Starts a reply whose whole text is known, leaving out its first `skip` chunks."""
        voice = Voice.of(synthesizer, self.audio.speaker_rate, self.settings)
        reply = Reply(self.jobs, voice, skip=skip)
        reply.write(text)
        reply.finish()
        return reply

    @staticmethod
    def with_engines(settings: Settings, audio: AudioIO) -> SessionResources:
        """Creates the resources, with the engines that those devices call for."""
        cache = EngineCache()
        second_pass = second_pass_for(settings, cache) if audio.mic_rate else None
        if audio.mic_rate:
            prepare_for_wake_phrase(settings, cache)
        return SessionResources(
            settings,
            audio,
            recognizer_loader(settings, cache) if audio.mic_rate else None,
            synthesizer_loader(settings, cache) if audio.speaker_rate else None,
            turn_detector_loader(settings, cache) if audio.mic_rate else None,
            second_pass,
            speaker_encoder_loader(settings, cache) if audio.mic_rate else None,
            cache=cache,
        )


def local_recognizer_loader(settings: Settings, cache: EngineCache) -> Callable[[], Recognizer]:
    """Gets the built-in recognizer's model onto the disk, for someone who has chosen a server."""
    return recognizer_loader(replace(settings, stt=("whisper",), stt_model=""), cache)


def prepare_for_wake_phrase(settings: Settings, cache: EngineCache) -> None:
    if settings.wake_phrase and not recognizes_in_process(settings):
        local_recognizer_loader(settings, cache)


def find_audio(settings: Settings, mic: bool = True) -> tuple[DuplexAudio, dict[Role, NoDevice]]:
    """Returns the devices, not yet opened, and why any is absent. Whether that matters is up to the command."""
    absent: dict[Role, NoDevice] = {}
    found: dict[Role, Device] = {}
    queries: dict[Role, str] = {}
    if mic:
        queries["microphone"] = settings.mic_device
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
