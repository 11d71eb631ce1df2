"""Watches a session's devices: tells the user what has become of them, and gives up on one that stays away."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from talk.audio.capture.pipeline import CapturePipeline
from talk.audio.device.duplex import DeviceChange
from talk.audio.device.system_defaults import input_fault, silence_remedy
from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.session.announcer import Announcer
from talk.session.events import DeviceNotice
from talk.session.resources import SessionResources
from talk.session.silent_microphone import SilenceDetector
from talk.turn import events as turn_events

MIC_LOST = "I have lost the microphone."
MIC_BACK = "The microphone is back. I may have missed something."
REPEATED_HOLD_S = 1.5  # between the ends of two needless holds; murmurs of agreement come less often


class MicrophoneSilence(NamedTuple):
    seconds: float  # of nothing but zeros; infinite if it has given nothing else
    error: TalkError


class DeviceMonitor:
    def __init__(
        self, resources: SessionResources, capture: CapturePipeline | None, patience_s: float, announcer: Announcer
    ) -> None:
        """A device that has gone is given `patience_s` to come back."""
        self._resources = resources
        self._audio = resources.audio
        self._capture = capture
        self._patience_s = patience_s
        self._silence = SilenceDetector(self._is_microphone_turned_off)
        self._microphone_was_lost = False
        self._announcer = announcer
        self._last_discard_reason = ""
        self._resumed_at = -math.inf

    def hear(self, samples: Samples) -> None:
        self._silence.hear(samples, self._audio.mic_rate)

    def note_action(self, action: turn_events.Action) -> None:
        """Has the canceller learn the room anew when the reply's own echo seems to be holding it.

        No system tells of every change: headphones are unplugged, a laptop is moved, the volume is turned up.
        """
        if isinstance(action, turn_events.Discard):
            self._last_discard_reason = action.reason
        if not (isinstance(action, turn_events.Resume) and self._capture):
            return
        now = self._resources.jobs.now()
        is_repeated = now - self._resumed_at < REPEATED_HOLD_S
        self._resumed_at = now
        if is_repeated or self._last_discard_reason == turn_events.DiscardReason.ECHO:
            self._capture.canceller.forget()

    def expect_answer(self) -> None:
        self._silence.expect_answer()

    def silence(self) -> MicrophoneSilence | None:
        if not (self._audio.is_real and self._silence.silent_s):
            return None
        error = TalkError(f"the microphone `{self._audio.name('microphone')}` gives no sound at all", silence_remedy())
        return MicrophoneSilence(self._silence.silent_s, error)

    def check(self, user_talks: bool) -> Iterator[DeviceNotice]:
        """Called often. It keeps the devices running, and raises once one has stayed away for too long."""
        audio = self._audio
        changes = list(audio.keep_running(user_talks))
        # A speaker that was only adjusted needs no restart, as its blocks report the slip or the new rate.
        echo_path_changed = any((change.role, change.kind) != ("speaker", "adjusted") for change in changes)
        if self._capture and echo_path_changed:
            self._capture.restart()
        for change in changes:
            if change.kind != "adjusted":
                yield self._report(change)
        for role, lost_s in audio.lost_s.items():
            if lost_s > self._patience_s and not user_talks:
                raise TalkError(f"the {role} has stopped", "Check its cable and the sound server, then try again.")
        if audio.is_real and self._capture:
            yield from self._check_silence(user_talks)

    def _report(self, change: DeviceChange) -> DeviceNotice:
        is_lost = change.kind == "lost"
        if change.role == "microphone":
            self._silence = SilenceDetector(self._is_microphone_turned_off)
            if is_lost or self._microphone_was_lost:
                self._announce(MIC_LOST if is_lost else MIC_BACK)
            self._microphone_was_lost = is_lost
        if not is_lost:
            return DeviceNotice(f"now using the {change.role} `{change.name}`.")
        consequence = ", so words may be missing" if change.role == "microphone" else ""
        return DeviceNotice(f"lost the {change.role} `{change.name}`{consequence}. Looking for it or another.")

    def _is_microphone_turned_off(self) -> bool:
        return self._audio.follows_system and bool(input_fault())

    def _check_silence(self, user_talks: bool) -> Iterator[DeviceNotice]:
        microphone = self._audio.name("microphone")
        if self._silence.is_behind_gate(microphone):
            self._audio.expect_zeros()
        if self._silence.should_warn(microphone, user_talks) and (silence := self.silence()):
            yield DeviceNotice(f"{silence.error} Still listening.")
            self._announce(f"The microphone gives no sound. {silence.error.remedy}")

    def _announce(self, text: str) -> None:
        """If no voice can be had, the printed line must do."""
        self._announcer.announce(text, self._resources)
