"""Says whose voice the utterance under way is in, and teaches the profile what the turn policy makes of it."""

from collections.abc import Callable

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.device.selection import SOUND_SERVERS
from talk.session.resources import SessionResources
from talk.stt.speaker.sampler import VoiceSampler
from talk.turn import events as turn_events
from talk.turn.events import Identity, Speaker
from talk.turn.voice_profile import VoiceProfile

# For a moment after each opening, a sound server has yet to say which microphone is behind it.
UNNAMED_MICROPHONES = {*SOUND_SERVERS, "default"}

Identify = Callable[[], Identity]


class SpeakerIdentifier:
    def __init__(self, resources: SessionResources, profile: VoiceProfile) -> None:
        self._resources = resources
        self._profile = profile
        self._sampler: VoiceSampler | None = None
        self._identity = Identity()  # as last judged

    def begin(self, frames: list[AudioFrame]) -> None:
        """An utterance has begun with these frames."""
        self._identity = Identity()
        if self._resources.settings.listen_to == "anyone":
            return
        microphone = self._resources.audio.name("microphone")
        if microphone not in UNNAMED_MICROPHONES:
            self._profile.use_microphone(microphone)
        self._sampler = VoiceSampler(frames)

    def add(self, frame: AudioFrame) -> None:
        if self._sampler:
            self._sampler.add(frame)

    def job(self) -> Identify:
        """Returns a function for the recognizer's thread, which judges this utterance as far as it has then come."""
        sampler = self._sampler
        load_encoder = self._resources.speaker_encoder

        def identify() -> Identity:
            if not sampler:
                return Identity()
            encoder = load_encoder() if load_encoder else None
            return self._profile.identify(sampler.measure(encoder), encoder.thresholds if encoder else None)

        return identify

    def follow(self, event: turn_events.Event | turn_events.Action) -> None:
        """Call it with each result of recognition, and each of the policy's actions."""
        if not self._sampler:
            return
        stretches = self._sampler.stretches
        match event:
            case turn_events.Words(identity=identity):
                self._identity = identity
            case turn_events.EndTurn(is_doubtful=True):
                self._profile.note_rejected(stretches, Speaker.DOUBTFUL)
            case turn_events.EndTurn(closed_by=turn_events.ClosedBy.ANOTHER_VOICE) if self._identity.change:
                _, changed_at = self._identity.change
                self._profile.note_rejected([each for each in stretches if each.began_at >= changed_at], Speaker.OTHER)
            case turn_events.EndTurn() if self._identity.speaker is Speaker.USER:
                self._profile.learn(stretches)
            case turn_events.Discard(turn_events.DiscardReason.ANOTHER_VOICE):
                self._profile.note_rejected(stretches, Speaker.OTHER)
        if isinstance(event, turn_events.EndTurn | turn_events.Discard | turn_events.Ignore):
            self._sampler = None
