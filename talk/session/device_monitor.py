"""Watches over a session's devices: tells the user what has become of them, and gives up on one that stays away."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from talk.audio.capture.pipeline import CapturePipeline
from talk.audio.device.duplex import DeviceChange
from talk.audio.device.system_defaults import silence_remedy
from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.engines import choose
from talk.errors import TalkError
from talk.fs import private_folder
from talk.session import events as session_events
from talk.session.resources import SessionResources
from talk.tts.reply import Reply
from talk.tts.synthesizer import Synthesizer

COMMAND_PATIENCE_S, LOOP_PATIENCE_S = 10, 300  # for a device to come back
SILENT_S = 1.0  # of exact zeros, which even the quietest room never gives
MIC_LOST, MIC_BACK = "I have lost the microphone.", "The microphone is back. I may have missed something."


class DeviceMonitor:
    def __init__(self, resources: SessionResources, ear: CapturePipeline | None, patience_s: float) -> None:
        self._resources, self._audio, self._capture, self._patience_s = resources, resources.audio, ear, patience_s
        self._mic_s = self._zeros_s = 0.0  # from this microphone: in all, and since its last sound
        self._is_recorded = self._has_warned = self._mic_was_lost = False
        self._unsaid: tuple[str, Callable[[], Synthesizer]] | None = None
        self._loading = Cancel()

    def hear(self, mic: Samples) -> None:
        seconds = len(mic) / self._audio.mic_rate
        self._mic_s += seconds
        self._zeros_s = 0.0 if mic.any() else self._zeros_s + seconds

    def silent_mic(self, for_s: float = math.inf) -> TalkError | None:
        """The error for a microphone that has given exact zeros for so long, or ever since it was opened."""
        if not self._audio.is_real or self._zeros_s < max(min(for_s, self._mic_s), SILENT_S / 2):
            return None
        return TalkError(f"the microphone `{self._audio.name('microphone')}` gives no sound at all", silence_remedy())

    def check(self, user_talks: bool) -> Iterator[session_events.DeviceNotice]:
        audio = self._audio
        changes, rates = list(audio.keep_running(user_talks)), (audio.mic_rate, audio.speaker_rate)
        # The stream sees to a speaker's new buffer, as to any slip of it.
        is_another_way = any((change.role, change.kind) != ("speaker", "adjusted") for change in changes)
        if self._capture and (is_another_way or self._capture.rates != rates):
            self._capture.restart(*rates)
        yield from (session_events.DeviceNotice(self._told(change)) for change in changes if change.kind != "adjusted")
        for role, lost_s in audio.lost_s.items():
            if lost_s > self._patience_s and not user_talks:
                raise TalkError(f"the {role} has stopped", "Check its cable and the sound server, then try again.")
        if audio.is_real and self._mic_s >= SILENT_S and not self._is_recorded:
            yield from self._judge_mic()

    def remark(self) -> Reply | None:
        """What is to be said aloud, once. With no speaker it waits, since newer news may replace it."""
        if not self._unsaid or "speaker" in self._audio.lost_s:
            return None
        unsaid, self._unsaid = self._unsaid, None
        return self._resources.speech(*unsaid)

    def close(self) -> None:
        self._loading.request()

    def _told(self, change: DeviceChange) -> str:
        is_lost = change.kind == "lost"
        if change.role == "microphone":
            self._mic_s = self._zeros_s = 0.0
            self._is_recorded = self._has_warned = False
            if is_lost or self._mic_was_lost:
                self._say(MIC_LOST if is_lost else MIC_BACK)
            self._mic_was_lost = is_lost
        if not is_lost:
            return f"now using the {change.role} `{change.name}`."
        missing = ", so words may be missing" * (change.role == "microphone")
        return f"lost the {change.role} `{change.name}`{missing}. Looking for it or another."

    def _judge_mic(self) -> Iterator[session_events.DeviceNotice]:
        """A headset with a noise gate gives zeros too, so a microphone that has ever been heard gets no warning."""
        if not (silent := self.silent_mic()):
            self._is_recorded = True
            with suppress(OSError):
                private_folder(self._record().parent)
                self._record().touch()
        elif not self._has_warned:
            self._has_warned = True
            with suppress(OSError):
                if self._record().exists():
                    return
            yield session_events.DeviceNotice(f"{silent} Still listening.")
            self._say(f"The microphone gives no sound. {silent.remedy}")

    def _record(self) -> Path:
        name = self._audio.name("microphone").encode(errors="replace")
        return platformdirs.user_state_path("talk", False) / "microphones" / f"{zlib.crc32(name):08x}"

    def _say(self, text: str) -> None:
        """`listen` has no voice of its own. If none can be had, the printed line must do."""
        resources = self._resources

        def load(_: Cancel) -> Iterator[Callable[[], Synthesizer]]:
            synthesizer = resources.synthesizer or choose.synthesizer(resources.settings, text)
            synthesizer()
            yield synthesizer

        def loaded(synthesizer: Callable[[], Synthesizer]) -> None:
            self._unsaid = (text, synthesizer)

        self._loading.request()
        self._unsaid = None
        if self._audio.speaker_rate:
            self._loading = resources.jobs.start(None, load, loaded, on_error=lambda _: None)
