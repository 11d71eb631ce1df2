"""The simulated devices' faults are those that their names say."""

import numpy as np
import pytest
import soundfile

from talk.audio.samples import RATE, rms
from talk.diagnostics.sim.acoustics import Acoustics, Faults

WALLS = ((0, 1.0), (20, 0.5))


def echo_of(played, faults):
    acoustics = Acoustics(RATE, WALLS, faults)
    return np.concatenate([acoustics.echo_of(block, delay_ms=10) for block in played.reshape(-1, RATE // 100)])


def click_at(seconds, level=0.01):
    played = np.zeros(round((seconds + 0.2) * RATE), np.float32)
    played[round(seconds * RATE)] = level
    return played


def arrivals(seconds, faults):
    """The samples from a click to its direct sound, and to its reflection."""
    echo = echo_of(click_at(seconds), faults)[round(seconds * RATE) :]
    return echo[:300].argmax(), 300 + echo[300:].argmax()


def test_drift_delays_the_whole_echo_and_movement_only_its_reflections():
    direct, reflected = arrivals(1.25, Faults())
    assert arrivals(1.25, Faults(drift_ppm=200)) == (direct + 4, reflected + 4)
    assert arrivals(1.25, Faults(moving=True)) == (direct, reflected + 8)


def test_both_devices_clip():
    faults = Faults(clipping=True)
    assert echo_of(click_at(0, 0.3), faults) == pytest.approx(echo_of(click_at(0, 0.9), faults), abs=1e-6)
    assert Acoustics(RATE, WALLS, faults).captured(np.array([0.1, 0.3, -0.5])) == pytest.approx([0.4, 1, -1])


def test_a_measured_response_keeps_its_shape_and_loses_its_scale(tmp_path):
    response = np.random.default_rng(0).normal(0, 0.2, 2000) * np.geomspace(1, 0.01, 2000)
    soundfile.write(tmp_path / "room.wav", response, RATE, "FLOAT")
    echo = echo_of(click_at(0), Faults(response=tmp_path / "room.wav"))[160:2160]
    assert rms(echo / 0.01 - response / np.linalg.norm(response)) < 0.1 * rms(echo / 0.01)
