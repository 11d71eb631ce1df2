"""Runs the test on the devices: a moment of quiet, a passage from the speaker, and a sentence from the user."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from talk.audio.capture.pipeline import AudioFrame, CapturePipeline
from talk.audio.device.duplex import AudioBlock
from talk.audio.device.microphone_start import LONGEST_START_S
from talk.audio.player import Player, Track
from talk.audio.samples import FRAME_S, RATE, Samples, resampled, silence
from talk.errors import TalkError
from talk.notices import notice
from talk.session.events import Stopped
from talk.session.playback_arbiter import PlaybackArbiter
from talk.session.resources import SessionResources
from talk.tts.sample import spoken

PASSAGE = (
    "This is a test of your speaker and microphone. Please stay quiet while I listen for my own echo, "
    "and measure how much of it can be taken out."
)
PROMPT = "Now say any sentence, as you would to your agent."
QUIET_S = 1.0
ECHO_TAIL_S = 0.7
ANSWER_BEGINS_WITHIN_S = 8
ANSWER_ENDS_AFTER_S = 1.2  # of quiet
LONGEST_ANSWER_S = 15
LEAST_VOICE_S = 0.2
LOCK_WAIT_S = 30
CONTROLS_EVERY_S = 0.1
PLAYBACK_SLACK_S = 10


@dataclass
class Take:
    """One part of the test. Its sounds are given at 16 kHz."""

    rates: tuple[int, int] = (RATE, RATE)  # of the microphone and the speaker
    blocks: list[AudioBlock] = field(default_factory=list)
    frames: list[AudioFrame] = field(default_factory=list)  # with the echo taken out

    @property
    def mic(self) -> Samples:
        return resampled(np.concatenate([silence(), *(block.mic for block in self.blocks)]), self.rates[0], RATE)

    @property
    def played(self) -> Samples:
        return resampled(np.concatenate([silence(), *(block.played for block in self.blocks)]), self.rates[1], RATE)

    @property
    def cleaned(self) -> Samples:
        return np.concatenate([silence(), *(frame.audio for frame in self.frames)])

    @property
    def voice_s(self) -> float:
        return FRAME_S * sum(frame.voiced for frame in self.frames)


@dataclass
class Recording:
    """All that the test has heard. It stays in memory."""

    quiet: Take = field(default_factory=Take)
    passage: Take = field(default_factory=Take)
    answer: Take = field(default_factory=Take)
    start_s: float | None = None  # from the microphone's opening to its first sound
    dropouts: int = 0
    device_changes: int = 0


class RoomRecorder:
    """Records one test. It holds the audio lock throughout, so that no agent takes the user's sentence for a turn."""

    def __init__(self, resources: SessionResources) -> None:
        self._resources = resources
        self._audio = resources.audio
        self._jobs = resources.jobs
        self._arbiter = PlaybackArbiter(resources.settings)
        self._player = Player()
        self._capture = CapturePipeline(self._audio.mic_rate, self._audio.speaker_rate, resources.settings)
        self._recording = Recording()
        self._take = Take()
        self._has_sound = False
        self._controls_due_at = 0.0

    def record(self) -> Recording:
        assert self._resources.synthesizer
        voice = self._resources.synthesizer()
        rate = self._audio.speaker_rate
        passage = spoken(voice, PASSAGE, rate)
        prompt = spoken(voice, PROMPT, rate)
        try:
            self._take_lock()
            notice("testing the room: please stay quiet until you are asked to speak.")
            self._audio.start(self._player, lambda block: self._jobs.post(lambda: self._take_block(block)))
            self._record_parts(Track.of(passage, rate), Track.of(prompt, rate))
        finally:
            self._audio.close()
            self._arbiter.close()
        return self._recording

    def _record_parts(self, passage: Track, prompt: Track) -> None:
        recording = self._recording
        opened_at = self._jobs.now()
        if self._run(LONGEST_START_S, until=lambda: self._has_sound):
            recording.start_s = self._jobs.now() - opened_at
        self._take = recording.quiet
        self._run(QUIET_S)
        self._take = recording.passage
        self._play(passage)
        self._run(ECHO_TAIL_S)
        self._take = Take()
        notice("now say any sentence.")
        self._play(prompt)
        self._take = recording.answer
        if self._run(ANSWER_BEGINS_WITHIN_S, until=lambda: recording.answer.voice_s >= LEAST_VOICE_S):
            self._run(LONGEST_ANSWER_S, until=self._has_answer_ended)
        recording.dropouts = self._audio.underruns + self._audio.overruns

    def _has_answer_ended(self) -> bool:
        latest = self._recording.answer.frames[-round(ANSWER_ENDS_AFTER_S / FRAME_S) :]
        return not any(frame.voiced for frame in latest)

    def _take_lock(self) -> None:
        deadline = self._jobs.now() + LOCK_WAIT_S
        self._obey_controls()
        while not self._arbiter.may_speak:
            if self._jobs.now() > deadline:
                raise TalkError("another program keeps speaking", "Run `talk stop`, and then the test again.")
            self._jobs.sleep(FRAME_S)
            self._obey_controls()

    def _obey_controls(self) -> None:
        """Keeps the claim to the audio lock, and raises if the user has muted or stopped talk."""
        self._controls_due_at = self._jobs.now() + CONTROLS_EVERY_S
        events = list(self._arbiter.look(speaking=True, user_is_talking=False))
        if self._arbiter.is_muted:
            raise TalkError("the microphone is muted", "Run `talk unmute`, and then the test again.")
        if any(isinstance(event, Stopped) for event in events):
            raise TalkError("the test was stopped", "Run it again for a result.")
        list(self._arbiter.claim("talk status"))

    def _play(self, track: Track) -> None:
        self._player.track = track
        if not self._run(track.buffered_s + PLAYBACK_SLACK_S, until=lambda: track.finished):
            raise TalkError("the speaker has stopped", "Check its cable and the sound server, then try again.")

    def _run(self, seconds: float, until: Callable[[], bool] = lambda: False) -> bool:
        """Takes in sound for so long at most, and returns whether the condition came true."""
        deadline = self._jobs.now() + seconds
        while not until():
            if self._jobs.now() >= deadline:
                return False
            self._jobs.sleep(FRAME_S)
            if self._jobs.now() >= self._controls_due_at:
                self._obey_controls()
            if changes := list(self._audio.keep_running(user_talks=False)):
                self._recording.device_changes += sum(change.kind != "adjusted" for change in changes)
                self._capture.restart()
        return True

    def _take_block(self, block: AudioBlock) -> None:
        if not len(block.mic):
            return
        self._has_sound = self._has_sound or bool(block.mic.any())
        self._take.blocks.append(block)
        self._take.frames += self._capture.frames(block)
        self._take.rates = self._capture.rates
