"""The microphone and the speaker as one source of blocks, kept running through whatever happens to the devices.

Each has a stream of its own even on one card, since in a duplex stream a late speaker costs the microphone samples.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from talk.audio.device.aligner import HEAD_START_S, StreamAligner
from talk.audio.device.selection import Device, Role, find_device, rescan
from talk.audio.device.stream import CHECK_EVERY_S, DeviceStream
from talk.audio.device.system_defaults import Defaults, DefaultsWatch
from talk.audio.player import Player
from talk.audio.samples import FRAME_S, Samples, silence
from talk.errors import TalkError

RETRY_CHECKS = 4
RESTING_BLOCK_S = 0.16


@dataclass(frozen=True)
class AudioBlock:
    """What the microphone gave and what went to the speaker meanwhile. One is empty if there is no such device."""

    mic: Samples
    played: Samples
    is_speech: bool
    slipped: bool = False  # the last echo has died away, and the next will come after another delay


@dataclass(frozen=True)
class DeviceChange:
    """After any of these the echo takes another way. `adjusted`: the same device, with another buffer or rate."""

    role: Role
    kind: Literal["lost", "moved", "adjusted"]
    name: str


class AudioIO(Protocol):
    """A microphone, a speaker or both. The rate of an absent one is 0, and a `DeviceChange` may alter either."""

    mic_rate: int
    speaker_rate: int
    latency_s: float
    underruns: int
    is_real: bool  # and so shared with other processes
    resting: bool  # set while nothing is urgent, so that the blocks may be fewer and longer

    @property
    def follows_system(self) -> bool:
        """Whether a sound server stands between, which finds new devices by itself."""

    @property
    def lost_s(self) -> Mapping[Role, float]:
        """For how long each device that has stopped has been gone."""

    def name(self, role: Role) -> str: ...

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None: ...

    def switch_mic(self, on: bool) -> None:
        """Off, the device is really closed, and the system's indicator goes out."""

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        """Called often. A microphone that works is left alone while the user talks."""

    def close(self) -> None: ...


class DuplexAudio:
    is_real, resting = True, False

    def __init__(self, devices: Mapping[Role, Device], queries: Mapping[Role, str]) -> None:
        self._devices = dict(devices)
        # The numbers shift as devices come and go.
        self._queries = {
            role: each.name if queries[role].isdigit() else queries[role] for role, each in devices.items()
        }
        self._ports: dict[Role, DeviceStream] = {}
        self.lost_s: dict[Role, float] = {}
        self.latency_s, self.underruns = 0.0, 0
        self._player = Player()
        self._watch: DefaultsWatch | None = None  # for as long as it runs
        self._defaults: Defaults = {}
        self._captured: list[Samples] = []
        self._mic_is_on, self._is_speech = True, False
        self._checked_at, self._checks_to_retry = 0.0, 0
        self._tune()

    @property
    def follows_system(self) -> bool:
        return bool(self._devices) and all(device.is_server for device in self._devices.values())

    def name(self, role: Role) -> str:
        device = self._devices[role]
        return self._defaults.get(role, device.name) if device.is_server else device.name

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None:
        self._player, self._deliver = player, deliver
        self._defaults, self.lost_s = {}, {}
        self._watch = DefaultsWatch(any(device.is_server for device in self._devices.values()))
        try:
            for role in self._wanted:
                self._open(role)
        except TalkError:  # perhaps only because the list of devices is old
            if failure := self._reopen():
                raise failure from None

    def switch_mic(self, on: bool) -> None:
        self._mic_is_on = on
        self._close("microphone")
        self.lost_s.pop("microphone", None)
        if self._watch and "microphone" in self._wanted:
            with suppress(TalkError):  # the next check finds it lost
                self._open("microphone")

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        if (due := time.monotonic() - CHECK_EVERY_S) < self._checked_at:
            return
        self._checked_at = max(self._checked_at + CHECK_EVERY_S, due)  # in step, as the checks are counted for time
        for role in self._wanted:
            yield from self._check(role, user_talks)
        if user_talks and "microphone" in self._ports:
            return
        yield from self._follow_defaults()
        self._checks_to_retry -= 1
        # Looking for devices means closing them all, so a reply that can be heard is not broken up for it.
        is_heard = self._is_speech and "speaker" in self._ports
        if self.lost_s.keys() - self._ports.keys() and self._checks_to_retry <= 0 and not is_heard:
            self._checks_to_retry = RETRY_CHECKS
            self._reopen()

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None
        for role in self._devices:
            self._close(role)

    @property
    def _wanted(self) -> list[Role]:
        roles: list[Role] = ["speaker", "microphone"] if self._mic_is_on else ["speaker"]
        return [role for role in roles if role in self._devices]

    def _check(self, role: Role, user_talks: bool) -> Iterator[DeviceChange]:
        port = self._ports.get(role)
        if not port or port.has_stopped():
            self._close(role)
            if role not in self.lost_s:
                self.lost_s[role] = 0.0
                yield DeviceChange(role, "lost", self.name(role))
        elif role in self.lost_s and port.samples:
            del self.lost_s[role]
            yield DeviceChange(role, "moved", self.name(role))
        elif port.corrects_rate():
            self._tune()
            yield DeviceChange(role, "adjusted", self.name(role))
        elif (port.is_too_small and not (user_talks and role == "microphone")) or (
            port.is_too_large and not (user_talks or self._is_speech)
        ):
            self._close(role)
            with suppress(TalkError):
                self._open(role)
            yield DeviceChange(role, "adjusted", self.name(role))
        if role in self.lost_s:
            self.lost_s[role] += CHECK_EVERY_S

    def _follow_defaults(self) -> Iterator[DeviceChange]:
        assert self._watch
        before, now = self._defaults, self._watch.now
        self._defaults = now
        changed = [role for role in self._wanted if role in before and before[role] != now[role]]
        moved = [role for role in changed if self._devices[role].is_server or not self._queries[role]]
        if not all(self._devices[role].is_server for role in moved):  # a server moves the streams itself
            self._reopen()
        for role in moved:
            yield DeviceChange(role, "moved", self.name(role))

    def _reopen(self) -> TalkError | None:
        """Opens whichever devices can be found now, and gives the reason for one that cannot."""
        for role in self._devices:
            self._close(role)
        failure = None
        try:
            rescan()
        except TalkError as error:
            return error
        for role in self._wanted:
            try:
                self._open(role)
            except TalkError as error:
                failure = error
        return failure

    def _open(self, role: Role) -> None:
        self._devices[role] = device = find_device(role, self._queries[role])
        self._tune(anew=role == "microphone")
        if role == "microphone":
            self._captured = []
        elif "microphone" in self._ports:
            self._aligner.note_loss(math.inf)
        for other in self._ports.values():  # a headset's speaker pauses while its microphone starts
            other.expect_stall()
        self._ports[role] = port = DeviceStream(device, self._capture if role == "microphone" else self._play)
        self.latency_s = port.latency_s if role == "speaker" else self.latency_s

    def _close(self, role: Role) -> None:
        if port := self._ports.pop(role, None):
            port.close()

    def _tune(self, anew: bool = False) -> None:
        rates = {role: self._ports.get(role, device).rate for role, device in self._devices.items()}
        self.mic_rate, self.speaker_rate = rates.get("microphone", 0), rates.get("speaker", 0)
        self._player.rate = self.speaker_rate
        if anew or not self._ports or self._aligner.rates != (self.mic_rate or 1, self.speaker_rate):
            self._aligner: StreamAligner = StreamAligner(self.mic_rate or 1, self.speaker_rate)
            self._aligner.played(silence(round(HEAD_START_S * self.speaker_rate)))

    def _play(self, out: Samples, lost_s: float) -> bool:
        mic = self._ports.get("microphone")
        is_paired = mic and mic.samples
        if lost_s:
            self.underruns += self._is_speech
            self._aligner.note_loss(lost_s)
        if is_paired and self._aligner.is_astray:
            samples = silence(len(out))
        else:
            samples, self._is_speech = self._player.fill(len(out))
        out[:] = samples[:, None]
        if is_paired:
            self._aligner.played(samples)
        elif not self.resting:
            self._deliver(AudioBlock(silence(), samples, self._is_speech))
        return self._is_speech

    def _capture(self, captured: Samples, lost_s: float) -> bool:
        if lost_s:
            self._aligner.note_loss(lost_s)
        self._captured.append(captured.copy())
        if self.resting and sum(map(len, self._captured)) < FRAME_S * self.mic_rate:
            return True
        captured, self._captured = np.concatenate(self._captured), []
        if "speaker" not in self._ports:
            self._deliver(AudioBlock(_mono(np.concatenate([*self._aligner.unpaired(), captured])), silence(), False))
            return True
        aligner = self._aligner
        aligner.captured(captured)
        if not (self.resting and aligner.waiting_s < RESTING_BLOCK_S) and (pair := aligner.paired()):
            slipped, aligner.has_moved_echo = aligner.has_moved_echo, False
            self._deliver(AudioBlock(_mono(pair[0]), pair[1], self._is_speech, slipped))
        return True


def _mono(channels: Samples) -> Samples:
    weights = np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
    return np.asarray(channels @ weights)
