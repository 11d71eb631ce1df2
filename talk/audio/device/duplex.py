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
from talk.audio.device.headsets import audible_speaker
from talk.audio.device.microphone_start import MicrophoneStart
from talk.audio.device.selection import Device, Role, find_again, find_device, is_sound_mapper, list_devices, rescan
from talk.audio.device.stream import CHECK_EVERY_S, DeviceStream
from talk.audio.device.system_defaults import Defaults, DefaultsWatch
from talk.audio.player import Player
from talk.audio.samples import FRAME_S, Samples, silence
from talk.errors import TalkError

RETRY_CHECKS = 4  # between searches for a lost device
RESTING_BLOCK_S = 0.16  # the length of a block while nothing is urgent


@dataclass(frozen=True)
class AudioBlock:
    """What the microphone gave and what went to the speaker meanwhile. One is empty if there is no such device."""

    mic: Samples
    played: Samples
    is_speech: bool
    slipped: bool = False  # the last echo has died away, and the next will come after another delay
    rates: tuple[int, int] | None = None  # of `mic` and `played`, from devices that may change theirs


@dataclass(frozen=True)
class DeviceChange:
    """Something that has happened to a device, after which the echo takes another path."""

    role: Role
    kind: Literal["lost", "moved", "adjusted"]  # adjusted: the same device, with another buffer or rate
    name: str


class AudioIO(Protocol):
    """A microphone, a speaker or both. The rate of an absent one is 0, and a `DeviceChange` may alter either."""

    mic_rate: int
    speaker_rate: int
    latency_s: float
    underruns: int  # of the speaker, in speech
    overruns: int  # of the microphone
    is_real: bool  # and so shared with other processes
    resting: bool  # set while nothing is urgent, so that the blocks may be fewer and longer

    @property
    def follows_system(self) -> bool:
        """Whether a sound server stands between, which finds new devices by itself."""

    @property
    def lost_s(self) -> Mapping[Role, float]:
        """For how long each device that has stopped has been gone."""

    def name(self, role: Role) -> str:
        """Returns the name by which the user knows the device."""

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None:
        """Opens the devices. From then on it plays what `player` gives, and passes each block to `deliver`."""

    def switch_mic(self, on: bool) -> None:
        """Turns the microphone on or off. When off it is really closed, so the system's indicator goes out."""

    def expect_zeros(self) -> None:
        """Notes that the microphone may give only zeros, so that playback need not wait for its first sound."""

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        """Reopens the devices that need it, and yields what has changed. Call it often.

        A microphone that works is left alone while the user talks.
        """

    def close(self) -> None: ...


class DuplexAudio:
    """The `AudioIO` of real devices."""

    is_real = True
    resting = False

    def __init__(self, devices: Mapping[Role, Device], queries: Mapping[Role, str]) -> None:
        self.lost_s: dict[Role, float] = {}
        self.latency_s = 0.0
        self.underruns = 0
        self.overruns = 0
        self._devices = dict(devices)
        self._first_devices = dict(devices)  # as chosen at the start, to find one again that was given by number
        self._queries = dict(queries)
        self._streams: dict[Role, DeviceStream] = {}
        self._player = Player()
        self._watch: DefaultsWatch | None = None  # for as long as it runs
        self._defaults: Defaults = {}
        self._captured: list[Samples] = []
        self._mic_is_on = True
        self._mic_start: MicrophoneStart | None = None  # while the microphone is open
        self._is_speech = False  # of the block that was played last
        self._checked_at = 0.0
        self._checks_to_retry = 0
        self._update_rates()

    @property
    def follows_system(self) -> bool:
        return bool(self._devices) and all(device.is_server for device in self._devices.values())

    def name(self, role: Role) -> str:
        device = self._devices[role]
        stands_for_default = device.is_server or is_sound_mapper(device)
        return (stands_for_default and self._defaults.get(role)) or device.name

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None:
        self._player = player
        self._deliver = deliver
        self.lost_s = {}
        self._watch = DefaultsWatch(any(device.is_server for device in self._devices.values()))
        self._defaults = self._watch.now
        if "microphone" in self._wanted:  # already now, as the speaker opens first
            self._mic_start = MicrophoneStart(self.name("microphone"))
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
                if "speaker" in self._streams and self._find("speaker") != self._devices["speaker"]:
                    self._close("speaker")
                    self._open("speaker")
                self._open("microphone")

    def expect_zeros(self) -> None:
        if self._mic_start:
            self._mic_start.stop_waiting()

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        now = time.monotonic()
        if now < self._checked_at + CHECK_EVERY_S:
            return
        # Stalls are timed by counting checks, so they keep a fixed cadence. After a gap, one at most is made up.
        self._checked_at = max(self._checked_at + CHECK_EVERY_S, now - CHECK_EVERY_S)
        for role in self._wanted:
            yield from self._check(role, user_talks)
        if user_talks and "microphone" in self._streams:
            return
        yield from self._follow_defaults()
        self._search_for_lost_devices()

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None
        for role in self._devices:
            self._close(role)

    @property
    def _wanted(self) -> list[Role]:
        """The roles whose devices should be open."""
        roles: list[Role] = ["speaker", "microphone"] if self._mic_is_on else ["speaker"]
        return [role for role in roles if role in self._devices]

    def _check(self, role: Role, user_talks: bool) -> Iterator[DeviceChange]:
        """Deals with a device that has gone, has come back, or needs another rate or buffer."""
        stream = self._streams.get(role)
        if not stream or stream.has_stopped():
            self._close(role)
            if role not in self.lost_s:
                self.lost_s[role] = 0.0
                yield DeviceChange(role, "lost", self.name(role))
        elif role in self.lost_s and stream.samples:
            del self.lost_s[role]
            yield DeviceChange(role, "moved", self.name(role))
        elif stream.correct_rate():
            self._update_rates()
            yield DeviceChange(role, "adjusted", self.name(role))
        elif self._should_resize(stream, user_talks):
            self._close(role)
            with suppress(TalkError):
                self._open(role)
            yield DeviceChange(role, "adjusted", self.name(role))
        if role in self.lost_s:
            self.lost_s[role] += CHECK_EVERY_S

    def _should_resize(self, stream: DeviceStream, user_talks: bool) -> bool:
        """Says whether to reopen it now. Growing waits only for the user's words, and shrinking for any speech."""
        if stream.is_too_small:
            return not (user_talks and stream.device.role == "microphone")
        return stream.is_too_large and not (user_talks or self._is_speech)

    def _follow_defaults(self) -> Iterator[DeviceChange]:
        """Moves to the system's new default devices, but for those that the user has chosen."""
        assert self._watch
        before = self._defaults
        self._defaults = self._watch.now
        changed = [role for role in self._wanted if role in before and before[role] != self._defaults[role]]
        moved = [role for role in changed if self._devices[role].is_server or not self._queries[role]]
        if not all(self._devices[role].is_server for role in moved):  # a server moves the streams itself
            self._reopen()
        for role in moved:
            yield DeviceChange(role, "moved", self.name(role))

    def _search_for_lost_devices(self) -> None:
        self._checks_to_retry -= 1
        is_any_missing = any(role not in self._streams for role in self.lost_s)
        # Looking for devices means closing them all, so a reply that can be heard is not broken up for it.
        reply_is_audible = self._is_speech and "speaker" in self._streams
        if is_any_missing and self._checks_to_retry <= 0 and not reply_is_audible:
            self._checks_to_retry = RETRY_CHECKS
            self._reopen()

    def _reopen(self) -> TalkError | None:
        """Opens whichever devices can be found now, and returns the reason for one that cannot."""
        for role in self._devices:
            self._close(role)
        try:
            rescan()
        except TalkError as error:
            return error
        failure = None
        for role in self._wanted:
            try:
                self._open(role)
            except TalkError as error:
                failure = error
        return failure

    def _find(self, role: Role) -> Device:
        query = self._queries[role]
        device = find_again(self._first_devices[role]) if query.isdigit() else find_device(role, query)
        if role == "speaker" and "microphone" in self._wanted and not device.is_server:
            with suppress(TalkError):  # the microphone has gone
                microphone = self._find("microphone")
                return audible_speaker(device, microphone, list_devices("speaker"), list_devices("microphone"))
        return device

    def _open(self, role: Role) -> None:
        device = self._find(role)
        self._devices[role] = device
        self._update_rates(reset_aligner=role == "microphone")
        if role == "microphone":
            self._captured = []
            self._mic_start = MicrophoneStart(self.name(role))
        elif "microphone" in self._streams:
            self._aligner.note_loss(math.inf)
        for other in self._streams.values():  # a headset's speaker pauses while its microphone starts
            other.expect_stall()
        stream = DeviceStream(device, self._capture if role == "microphone" else self._play)
        self._streams[role] = stream
        if role == "speaker":
            self.latency_s = stream.latency_s

    def _close(self, role: Role) -> None:
        if stream := self._streams.pop(role, None):
            stream.close()
        if role == "microphone":
            self._mic_start = None

    def _update_rates(self, reset_aligner: bool = False) -> None:
        """Takes over the devices' present rates, and makes a new aligner unless the old one still fits."""
        self.mic_rate = self._rate_of("microphone")
        self.speaker_rate = self._rate_of("speaker")
        self._player.rate = self.speaker_rate
        rates = (self.mic_rate or 1, self.speaker_rate)  # the aligner divides by the first
        if reset_aligner or not self._streams or self._aligner.rates != rates:
            self._aligner: StreamAligner = StreamAligner(*rates)
            self._aligner.played(silence(round(HEAD_START_S * self.speaker_rate)))

    def _rate_of(self, role: Role) -> int:
        """Returns the rate of the open stream, else the one that its device states, or 0 if there is no such device."""
        source = self._streams.get(role) or self._devices.get(role)
        return source.rate if source else 0

    def _play(self, out: Samples, lost_s: float) -> bool:
        """Fills the speaker's next block, on PortAudio's thread. Returns whether a loss matters: only in speech."""
        mic = self._streams.get("microphone")
        mic_is_running = mic is not None and mic.samples > 0
        if lost_s:
            if self._is_speech:
                self.underruns += 1
            self._aligner.note_loss(lost_s)
        if self._awaits_microphone() or (mic_is_running and self._aligner.is_misaligned):
            samples = silence(len(out))
        else:
            samples, self._is_speech = self._player.fill(len(out))
        out[:] = samples[:, None]
        if mic_is_running:
            self._aligner.played(samples)
        elif not self.resting:
            self._deliver(AudioBlock(silence(), samples, self._is_speech))
        return self._is_speech

    def _awaits_microphone(self) -> bool:
        start = self._mic_start
        track = self._player.track
        return start is not None and start.holds_playback(is_reply=track is not None and not track.finished)

    def _capture(self, block: Samples, lost_s: float) -> bool:
        """Takes the microphone's next block, on PortAudio's thread. Returns whether a loss matters: it always does."""
        if lost_s:
            self.overruns += 1
            self._aligner.note_loss(lost_s)
        if start := self._mic_start:
            start.hear(block, self.mic_rate)
        self._captured.append(block.copy())
        if self.resting and sum(map(len, self._captured)) < FRAME_S * self.mic_rate:
            return True
        captured = np.concatenate(self._captured)
        self._captured = []
        if "speaker" in self._streams:
            self._deliver_paired(captured)
        else:
            mic = np.concatenate([*self._aligner.unpaired(), captured])
            rates = (self.mic_rate, self.speaker_rate)
            self._deliver(AudioBlock(_mono(mic), silence(), is_speech=False, rates=rates))
        return True

    def _deliver_paired(self, captured: Samples) -> None:
        """Delivers as much of the microphone's sound as the speaker has caught up with."""
        aligner = self._aligner  # another thread may replace it
        aligner.captured(captured)
        if self.resting and aligner.waiting_s < RESTING_BLOCK_S:
            return
        if pair := aligner.paired():
            mic, played = pair
            slipped = aligner.has_moved_echo
            aligner.has_moved_echo = False
            self._deliver(AudioBlock(_mono(mic), played, self._is_speech, slipped, aligner.rates))


def _mono(channels: Samples) -> Samples:
    weights = np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
    return np.asarray(channels @ weights)
