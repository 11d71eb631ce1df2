"""Declares every setting once, in small groups. Each layer asks only for the group that it needs."""

from talk.settings import agents, assistant, audio, engines, providers, turn
from talk.settings.record import SPECS

__all__ = ["SPECS", "Settings"]


class Settings(
    agents.AgentSettings,
    agents.ArchiveSettings,
    agents.BusSettings,
    agents.ServiceSettings,
    assistant.AssistantSettings,
    assistant.ScreenSettings,
    audio.CaptureSettings,
    audio.CueSettings,
    audio.MicrophoneSettings,
    audio.SpeakerSettings,
    providers.DeepgramSettings,
    providers.ElevenLabsSettings,
    providers.GeminiSettings,
    providers.KokoroSettings,
    providers.OpenAIRecognizerSettings,
    providers.PocketServerSettings,
    providers.PocketSettings,
    providers.SpeechServerSettings,
    providers.XaiRecognizerSettings,
    providers.XaiVoiceSettings,
    engines.EngineChoiceSettings,
    engines.LocalRecognizerSettings,
    engines.RenderSettings,
    engines.SmartTurnSettings,
    engines.SpeakerIdentitySettings,
    engines.TermSettings,
    turn.TurnSettings,
):
    """All the groups together, as a command has read them."""
