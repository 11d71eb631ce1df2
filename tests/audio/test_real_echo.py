"""The canceller against the faults of real devices: clipping, drift, and a path that moves."""

import numpy as np
import pytest

from talk.audio.files import read_audio
from talk.audio.samples import FRAME_S, RATE, rms
from talk.diagnostics.sim.acoustics import Faults
from talk.diagnostics.sim.room import VOICE_RMS, Room
from talk.turn.policy import HOLD_AFTER_S
from tests.support.echo import FAR, NEAR, NEAR_AT_S, heard_in


@pytest.fixture(scope="module")
def far(clip):
    return read_audio(clip(FAR), RATE)[: round(5.5 * RATE)]


def holds_reply(frames):
    return sum(frame.voiced for frame in frames) * FRAME_S >= HOLD_AFTER_S


def voice_over_damage_db(frames, voice):
    """How far the user's voice is above all that differs from it, in what the recognizer gets."""
    start = round(NEAR_AT_S * RATE)
    cleaned = np.concatenate([frame.audio for frame in frames])[start : start + len(voice)]
    voice = voice[: len(cleaned)] * (VOICE_RMS / rms(voice))
    return 20 * np.log10(rms(voice) / rms(cleaned - voice))


@pytest.mark.parametrize("echo", [4, 12])
def test_an_echo_that_clips_the_microphone_holds_no_reply(echo, far):
    frames = heard_in(Room(echo, 35, RATE, False, Faults(clipping=True)), far)
    assert not holds_reply(frames)


@pytest.mark.parametrize("faults", [Faults(), Faults(drift_ppm=-150)])
def test_a_voice_that_is_fainter_than_the_echo_is_kept_whole(faults, far, clip):
    near = read_audio(clip(NEAR), RATE)
    frames = heard_in(Room(1.5, 30, RATE, False, faults), far, near)
    assert NEAR_AT_S < next(frame.at for frame in frames if frame.voiced) < NEAR_AT_S + 0.3
    assert voice_over_damage_db(frames, near) > 10


def test_an_echo_whose_path_moves_holds_no_reply(far):
    frames = heard_in(Room(0.5, 120, RATE, False, Faults(moving=True)), far)
    assert not holds_reply(frames)


def test_an_echo_that_has_drifted_in_a_long_silence_is_found_again(far):
    played = np.concatenate([far[: RATE // 2], np.zeros(12 * RATE, np.float32), far[: 2 * RATE]])
    frames = heard_in(Room(1, 120, RATE, False, Faults(drift_ppm=300)), played)
    assert not holds_reply(frames)
    assert frames[-1].residual_echo_rms < 0.25 * rms(far)
