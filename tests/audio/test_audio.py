import numpy as np
import pytest

from talk.audio.capture.pipeline import CapturePipeline
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.cues import ready_cue
from talk.audio.device.aligner import StreamAligner
from talk.audio.device.duplex import AudioBlock
from talk.audio.device.selection import Device, choose
from talk.audio.files import read_audio
from talk.audio.mixer import Mixer
from talk.audio.player import Player, Track
from talk.audio.samples import FRAME, FRAME_S, RATE, resampled, rms, silence
from talk.diagnostics.sim.room import Room
from talk.errors import NoDevice, TalkError
from talk.settings import Settings
from talk.turn.barge_in import is_noise
from tests.support.echo import FAR, NEAR, heard_in


def ramp(count):
    return np.linspace(0.1, 0.9, count, dtype=np.float32)


class Paced(StreamAligner):
    """An aligner whose clock advances with the microphone's samples."""

    def __init__(self, mic_rate, speaker_rate):
        self.now = 0
        super().__init__(mic_rate, speaker_rate, lambda: self.now)


def pairs_after(aligner, mic):
    aligner.now += len(mic) / aligner.rates[0]
    aligner.captured(mic)
    return filter(None, [aligner.paired()])


def test_a_hold_fades_out_and_resumes_where_it_stopped():
    track = Track(1000)
    track.add(ramp(100))
    track.read(40)
    track.held = True
    tail = track.read(10)
    assert tail[0] == ramp(100)[40]
    assert not tail[4:].any()
    assert not track.read(10).any()
    track.held = False
    assert np.array_equal(track.read(60)[5:], ramp(100)[45:])


def test_running_dry_is_one_pause_and_not_a_stutter():
    track = Track(1000)
    track.add(ramp(15))
    track.read(20)
    for _ in range(5):
        track.add(ramp(10))
        assert not track.read(20).any()
    track.add(ramp(400))
    assert track.read(20).any()
    assert track.gaps == 1


def test_choosing_a_microphone():
    def mic(index, name, default=False, virtual=False):
        return Device("microphone", index, name, "ALSA", 1, 48_000, default, virtual)

    remote, built_in, usb = mic(0, "NoMachine", default=True, virtual=True), mic(1, "Built-in"), mic(2, "USB Mic")
    assert choose([remote, built_in, usb], "microphone", "") == built_in
    assert choose([built_in, default := mic(2, "USB Mic", default=True)], "microphone", "") == default
    assert choose([remote], "microphone", "") == remote
    assert [choose([remote, built_in, usb], "microphone", query) for query in ("usb", "0")] == [usb, remote]
    with pytest.raises(TalkError, match="talk devices"):
        choose([usb], "microphone", "7")
    with pytest.raises(NoDevice):
        choose([], "microphone", "")


@pytest.mark.parametrize(("echo", "delay_ms"), [(0, 20), (0.35, 20), (1, 300)])
def test_the_echo_is_not_voice_and_the_user_over_it_is(echo, delay_ms, clip):
    far, near = read_audio(clip(FAR), RATE), read_audio(clip(NEAR), RATE)
    voiced = [frame.at for frame in heard_in(Room(echo, delay_ms, RATE, False), far, near) if frame.voiced]
    assert 4 < voiced[0] < 4.3
    assert max(voiced) < 4.2 + len(near) / RATE


@pytest.mark.parametrize("ending", ["silence", "restart", "closing"])
def test_frames_that_wait_for_lookahead_all_come_out_in_order_and_are_not_ignored_afterwards(ending, clip):
    far, near = (read_audio(clip(text), RATE)[: 16 * FRAME] for text in (FAR, NEAR))
    pipeline = CapturePipeline(RATE, RATE, Settings())
    quiet = silence(24 * FRAME)
    frames = list(pipeline.frames(AudioBlock(near, far, True)))
    assert len(frames) < 16
    pipeline.ignore(1)
    if ending == "restart":
        pipeline.restart()
    frames += (
        pipeline.silent_frames(24.5 * FRAME_S)
        if ending == "closing"
        else pipeline.frames(AudioBlock(quiet, quiet, False))
    )
    assert [round(frame.at / FRAME_S) for frame in frames] == list(range(1, 41))
    assert rms(np.concatenate([frame.audio for frame in frames[:16]]) - near) < 0.4 * rms(near)


def test_a_voice_after_a_long_quiet_is_noticed_as_soon_as_after_a_short_one(clip):
    def first_voice(quiet_frames):
        sound = np.pad(read_audio(clip(NEAR), RATE)[: 20 * FRAME], (quiet_frames * FRAME, 0)) / 4
        sound += np.random.default_rng(0).normal(0, 1e-3, len(sound))
        detector = VoiceActivityDetector(Settings().vad_threshold)
        return [detector.voiced(frame) for frame in sound.reshape(-1, FRAME)].index(True) - quiet_frames

    assert 0 <= first_voice(300) <= first_voice(20)


def heard_around_sweep(echo, delay_ms, near=None):
    room = Room(echo, delay_ms, RATE, False)
    player = Mixer()
    pipeline = CapturePipeline(RATE, RATE, Settings())
    frames = []

    def script():
        yield from room.wait(0.7)
        player.cue(ready_cue(Settings(), None, RATE, sweep=True), RATE)
        pipeline.canceller.expect_sweep()
        yield from room.wait(0.2)
        if near is not None:
            yield from room.say(near)
        yield from room.wait(1.5)

    room.script = script()
    room.start(player, lambda block: frames.extend(pipeline.frames(block)))
    while not room.finished:
        room.step()
    room.close()
    assert [round(frame.at / FRAME_S) for frame in frames] == list(range(1, int(room.now / FRAME_S + 1e-6) + 1))
    return frames


@pytest.mark.parametrize(("echo", "delay_ms"), [(0.35, 60), (1, 20), (1, 130), (1.5, 300)])
def test_the_sweep_is_no_voice(echo, delay_ms):
    assert not any(frame.voiced for frame in heard_around_sweep(echo, delay_ms))


def test_a_voice_over_the_sweep_is_heard_from_its_start(clip):
    frames = heard_around_sweep(0.35, 130, read_audio(clip(NEAR), RATE))
    assert next(frame.at for frame in frames if frame.voiced) < 1.2


def test_a_nearly_sure_detector_makes_up_for_a_recognizer_that_is_torn_between_spellings():
    assert not is_noise("4", confidence=0.24, peak=0.94)
    assert is_noise("Hah!", confidence=0.17, peak=0.9)


@pytest.mark.parametrize("settings", [{"aec": False}, {"barge_in": False}, {"barge_floor": 0.9}])
def test_half_duplex_and_a_high_floor_hear_nothing_over_a_reply(settings, clip):
    far, near = read_audio(clip(FAR), RATE), read_audio(clip(NEAR), RATE)
    assert not any(frame.voiced for frame in heard_in(Room(0.35, 120, RATE, False), far, near, **settings))


@pytest.mark.parametrize(("mic_rate", "speaker_rate"), [(8000, 48_000), (44_100, 16_000), (96_000, 44_100)])
def test_two_devices_at_any_rates(mic_rate, speaker_rate, clip):
    speech = read_audio(clip(FAR), RATE)[: 5 * RATE]
    mic = resampled(0.4 * np.pad(speech, (RATE // 8, 0)), RATE, mic_rate)[: 5 * mic_rate].reshape(500, -1)
    played = resampled(speech, RATE, speaker_rate).reshape(250, -1)  # it calls back half as often
    pipeline = CapturePipeline(mic_rate, speaker_rate, Settings())
    aligner = Paced(mic_rate, speaker_rate)
    late = []
    for n in range(500):
        if n % 2 == 0:
            aligner.played(played[n // 2])
        for pair in pairs_after(aligner, mic[n]):
            late += [frame for frame in pipeline.frames(AudioBlock(*pair, True)) if frame.at > 2.5]
    assert late[-1].at == pytest.approx(5, abs=0.1)
    assert not any(frame.voiced for frame in late)
    assert rms(np.concatenate([frame.audio for frame in late])) < 0.2 * rms(mic[250:].ravel())


def test_blocks_that_an_old_speaker_left_in_the_queue_do_not_shift_the_echo_of_the_new_one(clip):
    pipeline = CapturePipeline(RATE, 48_000, Settings())
    pipeline.restart()
    list(pipeline.frames(AudioBlock(silence(RATE // 5), silence(48_000 // 5), False, rates=(RATE, 48_000))))
    played = read_audio(clip(FAR), RATE)[: 5 * RATE]
    mic = 0.4 * np.pad(played, (RATE // 20, 0))[: 5 * RATE]
    pairs = zip(np.split(mic, 500), np.split(played, 500), strict=True)
    frames = [frame for pair in pairs for frame in pipeline.frames(AudioBlock(*pair, True, rates=(RATE, RATE)))]
    assert frames[-1].delay_s == pytest.approx(0.05, abs=0.01)
    assert not any(frame.voiced for frame in frames)


@pytest.mark.parametrize("extra", [1, -1])
def test_played_sound_stays_close_to_its_microphone_block_whichever_clock_is_fast(extra):
    aligner = Paced(100_000, 100_000)
    made = 0
    lags = []
    for _ in range(12_000):
        sound = np.arange(made, made + 1000 + extra, dtype=np.float32)
        made += len(sound)
        aligner.played(sound * (not aligner.is_misaligned))
        lags += [(made - played.max()) / 100_000 for _, played in pairs_after(aligner, ramp(1000)) if played.all()]
    assert 11_700 < len(lags) < 12_000
    assert max(lags) < 0.06


def test_a_small_drift_is_put_right_in_the_next_silence_and_never_pauses_a_reply():
    aligner = Paced(1000, 1000)
    moved_at = []
    for n in range(400):
        aligner.played(np.full(10 + 20 * (n == 100), 50 <= n < 200, np.float32))
        pairs_after(aligner, ramp(10))
        assert not aligner.is_misaligned
        if aligner.has_moved_echo:
            moved_at.append(n)
    assert 250 < moved_at[0] < 350


def test_a_speaker_that_catches_up_in_a_rush_after_a_stall_still_waits_for_its_echo_to_die():
    aligner = Paced(1000, 1000)
    paused_for = 0
    for n in range(200):
        if n == 50:
            aligner.note_loss(1)
            aligner.played(silence(1000))
        aligner.played(np.full(10, not aligner.is_misaligned, np.float32))
        pairs_after(aligner, ramp(10))
        paused_for += aligner.is_misaligned
    assert 45 < paused_for < 55


@pytest.mark.parametrize("stalled_blocks", [20, 200])
def test_a_speaker_that_stalls_in_a_reply_costs_the_microphone_nothing(stalled_blocks):
    aligner = Paced(1000, 1000)
    sound = ramp(500 + 10 * stalled_blocks)
    heard = []
    for n, block in enumerate(sound.reshape(-1, 10)):
        if n < 50:
            aligner.played(block)
        heard += [mic for mic, _ in pairs_after(aligner, block)]
        assert aligner.waiting_s < 1
    assert np.array_equal(np.concatenate([*heard, *aligner.unpaired()]), sound)


def test_a_speaker_that_never_stops_slipping_is_still_heard():
    aligner = Paced(1000, 1000)
    sounded = []
    for n in range(1000):
        if n % 10 == 0:
            aligner.note_loss(0.02)
        sounded.append(not aligner.is_misaligned)
        aligner.played(np.full(10, sounded[-1], np.float32))
        pairs_after(aligner, ramp(10))
    assert any(sounded[500:])


@pytest.mark.parametrize("lost_blocks", [3, 12])
@pytest.mark.parametrize("speaks_at", [2.9, 3.2, 3.7, None])
def test_around_a_slip_of_the_speaker_the_user_is_heard_at_once_and_the_echo_never(lost_blocks, speaks_at, clip):
    room = Room(1, 120, RATE, False)
    pipeline = CapturePipeline(RATE, RATE, Settings())
    aligner = Paced(RATE, RATE)
    frames = []
    lost = range(300, 300 + lost_blocks)

    class Slipping(Player):
        def fill(self, count):
            block = round(100 * room.now)
            if block in lost:
                return silence(count), True
            if block == lost.stop:
                aligner.note_loss(lost_blocks / 100)
            samples = silence(count) if aligner.is_misaligned else super().fill(count)[0]
            aligner.played(samples)
            return samples, True

    def capture(block):
        for pair in pairs_after(aligner, block.mic):
            slipped, aligner.has_moved_echo = aligner.has_moved_echo, False
            frames.extend(pipeline.frames(AudioBlock(*pair, True, slipped)))

    player, talking = Slipping(), room.say(read_audio(clip(NEAR), RATE))
    player.track = Track(RATE)
    player.track.add(read_audio(clip(FAR), RATE))
    aligner.played(silence(RATE // 50))
    room.start(player, capture)
    while room.now < 6:
        if speaks_at and room.now > speaks_at:
            next(talking, None)
        room.step()
    room.close()
    voiced = [frame.at for frame in frames if frame.voiced]
    if speaks_at:
        assert speaks_at < voiced[0] < speaks_at + 0.3
    else:
        assert not voiced
    assert player.track.played > 5.3 * RATE


@pytest.mark.parametrize("ahead", [0, 24, 90])
def test_the_streams_are_aligned_before_the_first_sound_so_that_jitter_does_not_move_its_echo(ahead):
    aligner = Paced(1000, 1000)
    pairs = []
    aligner.played(np.zeros(ahead, np.float32))
    for n in range(200):
        jitter = {100: 8, 150: -8, 151: -8}.get(n, 0)
        aligner.played(np.full(10 + jitter, n >= 60, np.float32))
        pairs += pairs_after(aligner, ramp(10))
    assert not (aligner.has_moved_echo or aligner.is_misaligned)
    assert len(pairs) == 200


def test_a_late_speaker_callback_does_not_move_the_echo():
    aligner = Paced(1000, 1000)
    sound = ramp(2000).reshape(200, 10)
    pairs = []
    for n in range(200):
        if n == 108:
            for overdue in sound[100:109]:
                aligner.played(overdue)
        elif not 100 <= n < 108:
            aligner.played(sound[n])
        pairs += pairs_after(aligner, sound[n])
    assert sum(len(mic) for mic, _ in pairs) == 2000
    assert all(np.array_equal(*pair) for pair in pairs)


def test_a_long_interruption_does_not_cost_the_canceller_what_it_has_learnt(clip):
    far, near = read_audio(clip(FAR), RATE), read_audio(clip(NEAR), RATE)
    played = np.concatenate([far[: int(4.3 * RATE)], np.zeros(3 * RATE, np.float32), far[: 2 * RATE]])
    after = [frame for frame in heard_in(Room(0.35, 120, RATE, False), played, near) if frame.at > 7]
    assert not any(frame.voiced for frame in after)
    assert max(frame.residual_echo_rms for frame in after) < 0.01
