"""Devices that are silent, late, odd or gone: through the commands in the virtual room, and on the virtual clock."""

import json
import os
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile

from talk.audio.device.duplex import AudioBlock
from talk.audio.device.selection import Device, choose
from talk.audio.device.system_defaults import input_fault
from talk.audio.files import read_audio
from talk.audio.samples import RATE, rms
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.audio_session import AudioSession
from talk.session.resources import SessionResources
from talk.session.silent_microphone import SilenceDetector
from talk.text.words import words
from talk.turn.events import EndTurn
from talk.turn.timing import Timing
from tests.support.commands import BASE, assert_fails, run
from tests.support.engines import configured
from tests.support.room import RATE as ROOM_RATE
from tests.support.room import SPEAKER

QUESTION, REFUSAL = "What is the capital of France?", "Don't delete the branch."
REPLY = "The release went out on Tuesday, and most people upgraded within a day."
PATIENT = {"VAD_MIN_SILENCE_MS": "1500"}


@pytest.fixture
def faults(room, tmp_path):
    """Sets what is wrong with the devices from now on."""

    def give(**wrong):
        (tmp_path / "faults.new").write_text(json.dumps(wrong))
        (tmp_path / "faults.new").replace(tmp_path / "faults.json")

    path = [str(Path(__file__).parents[1] / "support/faulty"), *filter(None, [os.environ.get("PYTHONPATH")])]
    room.env |= {"FAULTS": str(tmp_path / "faults.json"), "PYTHONPATH": os.pathsep.join(path)}
    give()
    return give


def words_in(room, sound):
    soundfile.write("sound.wav", sound, ROOM_RATE)
    return " ".join(words(room.run("listen", "--file", "sound.wav").stdout))


def test_exact_zeros_are_explained_on_a_new_microphone_and_are_never_taken_for_silence(room, chat):
    room.pactl("set-source-mute", "mic", "1")
    question, process = room.voice(QUESTION), room.start("listen", TALK_READY_CUE="0", **PATIENT)
    room.last_sound(room.sound(0), quiet=1)
    remedy = room.tape()[:, SPEAKER]
    room.pactl("set-source-mute", "mic", "0")
    room.say(question)
    out, err = process.communicate(timeout=60)
    assert (words(out), err.count("\n")) == (words(QUESTION), 1)
    assert err.startswith("[talk] the microphone `mic` gives no sound at all. Unmute it")
    assert words_in(room, remedy).count("sound settings") == 1

    room.until(lambda: not room.microphone_open())
    room.pactl("set-source-mute", "mic", "1")  # now it may be a headset with a noise gate
    assert_fails(room.run("listen", "--wait", "2.5"), "the microphone `mic` gives no sound")
    result = room.run("loop", "--chat-url", chat.url, "--idle-timeout", "2.5")
    assert (result.returncode, result.stderr.count("gives no sound")) == (1, 1)
    assert result.stderr.splitlines()[-1].startswith("[talk] error: the microphone `mic` gives no sound")


def test_devices_that_vanish_lose_neither_the_reply_nor_the_words_so_far(room, faults):
    answer = room.voice(QUESTION)
    process = room.start("speak", REPLY, VAD_MIN_SILENCE_MS="4000")  # the turn must outlast the second unplugging
    room.until(lambda: len(room.sounding(0)) or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    room.wait(1)
    faults(unplugged=True)
    room.wait(1)
    replugged = room.now
    faults(rate=16_000)
    room.await_beep(replugged)
    room.last_sound(room.now, quiet=0.3)
    room.say(answer)
    faults(unplugged=True)
    out, err = process.communicate(timeout=60)
    assert (words(out), process.returncode) == (words(QUESTION), 0)
    assert (err.count("lost the microphone"), err.count("now using the speaker")) == (2, 1)
    assert "upgraded within a day" in words_in(room, room.tape(replugged)[:, SPEAKER])
    assert_fails(room.run("listen"), "cannot open")


def test_a_headset_that_stalls_and_then_runs_at_another_rate_with_one_faint_channel(room, faults, tmp_path):
    question = room.voice(QUESTION)
    faults(rate=48_000, real_rate=32_000, stall_s=2, gains=[0, 0.02])
    process = room.start("listen", "--json", TALK_SERVICE="0", TALK_DEBUG="1", **PATIENT)
    log = []
    log_reader = threading.Thread(target=lambda: log.extend(process.stderr), daemon=True)
    log_reader.start()
    room.until(lambda: any("the microphone runs at 32000 Hz" in line for line in log))
    room.last_sound(room.sound(0), quiet=2.5)  # the recognizer loads meanwhile
    room.say(question)
    assert process.wait(60) == 0
    log_reader.join()
    assert words(json.loads(process.stdout.read())["text"]) == words(QUESTION)
    # ALSA itself reports an underrun on a busy machine.
    assert [line for line in log if not line.startswith(("[debug]", "ALSA lib"))] == []
    (clip,) = (tmp_path / "archive").glob("*/*-heard-*.opus")
    # The clip has the pause too, unless it was read at the wrong rate. A slow recognizer makes it longer still.
    assert soundfile.info(clip).duration - len(question) / ROOM_RATE > 1.4


def test_the_loop_rides_out_late_callbacks_sleep_and_a_new_default(room, faults, chat):
    question, chat.reply = room.voice(QUESTION), f"{REPLY} Two of them reported slow start times. The fix is small."
    faults(late_s=0.15)
    process = room.start("loop", "--chat-url", chat.url, "--json", TALK_DEBUG="1", **PATIENT)
    log = []
    threading.Thread(target=lambda: log.extend(process.stderr), daemon=True).start()
    room.last_sound(room.sound(0), quiet=0.5)
    room.sound(room.say(question).end)
    room.wait(4)
    process.send_signal(signal.SIGSTOP)
    room.wait(2.5)
    process.send_signal(signal.SIGCONT)
    first = json.loads(process.stdout.readline())
    assert (words(first["text"]), first["reply"]) == (words(QUESTION), chat.reply), "".join(log[-40:])

    chat.reply = "Paris is the capital."
    room.add_microphone("headset")
    room.pactl("set-default-source", "headset")
    room.pactl("set-source-mute", "mic", "1")
    room.until(lambda: any("now using the microphone `headset`" in line for line in log))
    room.wait(0.5)
    room.say(question)
    second = json.loads(process.stdout.readline())
    assert words(second["text"]) == words(QUESTION), "".join(log[-40:])
    assert int(re.findall(r"role='speaker'.* a buffer of (\d+) ms", "".join(log))[-1]) > 150
    assert not any("lost the" in line for line in log)
    process.kill()


def test_the_first_word_is_kept_from_the_moment_that_a_cold_start_opens_the_microphone(room):
    refusal = room.voice(REFUSAL)
    process = room.start("listen", **PATIENT)
    room.until(room.microphone_open)
    room.say(refusal)  # the room's own buffers put it a tenth of a second later
    assert words(process.communicate(timeout=60)[0]) == words(REFUSAL)


def test_a_file_that_is_far_too_quiet_keeps_its_first_word(clip, tmp_path):
    soundfile.write(tmp_path / "faint.wav", read_audio(clip(REFUSAL), RATE) / 100, RATE)
    assert words(run("listen", "--file", "faint.wav").stdout) == words(REFUSAL)


def test_windows_gets_the_device_that_follows_its_default():
    def mic(index, name, default=False, virtual=False):
        return Device("microphone", index, name, "MME", 2, 44_100, default, virtual)

    mapper, usb = mic(0, "Microsoft Sound Mapper - Input"), mic(2, "USB Mic")
    assert choose([mapper, mic(1, "Built-in", default=True), usb], "microphone", "") == mapper
    assert choose([mapper, mic(1, "Built-in", default=True), usb], "microphone", "usb") == usb
    assert choose([mapper, mic(1, "NoMachine", default=True, virtual=True), usb], "microphone", "") == usb


class Wired(Room):
    """Its microphone is turned up or down, and clips."""

    gain = 1.0

    def start(self, player, deliver):
        def turned(block):
            deliver(AudioBlock((block.mic * self.gain).clip(-1, 1), block.played, block.is_speech))

        super().start(player, turned)


@pytest.fixture(scope="module")
def turns_in(loaders):
    """Returns the turns that the real engine takes from a script, which gets the audio session."""

    def turns(room, script, **settings):
        jobs = VirtualJobs(room, {"stt": 0.15, "tts": 0.06})
        resources = SessionResources(configured(BASE, **settings), room, *loaders, jobs=jobs)
        heard = []
        with AudioSession(resources, Timing.for_listen(resources.settings)) as session:
            room.script = script(session)
            for event in session:
                if isinstance(event, EndTurn):
                    heard.append(words(event.text))
                if room.finished and session.is_idle and not session.is_busy:
                    break
        return heard

    return turns


@pytest.mark.parametrize(("rate", "gain"), [(8000, 1), (96_000, 1), (44_100, 0.01), (16_000, 15)])
def test_any_rate_and_level_gives_the_words_and_never_the_echo(rate, gain, turns_in, clip):
    room = Wired(rate=rate, paced=False)
    room.gain = gain

    def script(session):
        reply = session.new_reply()
        reply.write(REPLY)
        reply.finish()
        session.say(reply)
        while session.reply:
            yield
        yield from room.wait(0.7)
        yield from room.say(read_audio(clip(REFUSAL), rate))

    assert turns_in(room, script) == [words(REFUSAL)]


@pytest.mark.parametrize("after_s", [0.1, 0.3, 2.5])
def test_a_loud_cue_is_no_word(after_s, turns_in, clip):
    room = Room(echo=1.5, rate=RATE, paced=False)

    def script(session):
        yield from room.wait(0.2)
        session.cue()
        yield from room.wait(after_s)
        yield from room.say(read_audio(clip("Do not deploy."), RATE))
        for name in ("heard", "muted", "unmuted", "ended"):
            yield from room.wait(1.5)
            session.signal(name)
        yield from room.wait(1)

    assert turns_in(room, script) == [words("Do not deploy.")]


def test_a_minute_of_fan_and_keyboard_is_no_turn(turns_in, clip):
    random, times = np.random.default_rng(1), np.arange(60 * RATE) / RATE
    fan = np.convolve(random.normal(0, 1, len(times)), np.hanning(24), "same") + 2 * np.sin(2 * np.pi * 120 * times)
    noise = fan / rms(fan)
    for at in np.cumsum(random.exponential(0.15, 300) + 0.04):
        ring = np.sin(2 * np.pi * random.uniform(300, 3000) * times[:640]) + random.normal(0, 1, 640)
        key = noise[round(at * RATE) :][:640]
        key += (random.uniform(4, 12) * ring * np.exp(-times[:640] / 0.006))[: len(key)]
    room = Room(rate=RATE, paced=False)

    def script(_):
        for sound in (read_audio(clip(QUESTION), RATE), noise.astype(np.float32), read_audio(clip("Thank you."), RATE)):
            yield from room.wait(0.3)
            yield from room.say(sound)

    assert turns_in(room, script) == [words(QUESTION), words("Thank you.")]


def test_a_turn_that_was_delivered_is_not_repeated_by_an_early_interruption(turns_in, clip):
    room = Room(echo=0, rate=RATE, paced=False)

    def script(session):
        yield from room.say(read_audio(clip(REFUSAL), RATE))
        yield from room.wait(2)
        reply = session.new_reply()
        reply.write(REPLY)
        reply.finish()
        session.say(reply)
        yield from room.wait(0.6)
        yield from room.say(read_audio(clip(QUESTION), RATE))

    assert turns_in(room, script) == [words(REFUSAL), words(QUESTION)]


def test_a_question_that_goes_unanswered_on_zeros_gets_a_warning_though_the_microphone_has_worked(room):
    assert "still waiting" in room.run("listen", "--stay", "--wait", "3").stderr
    room.pactl("set-source-mute", "mic", "1")
    process = room.start("speak", "--stay", "Shall I commit?")
    assert process.stderr.readline().startswith("[talk] the microphone `mic` gives no sound at all. Unmute it")
    warned = room.now
    room.last_sound(room.sound(warned), quiet=1)
    assert (process.poll(), "sound settings" in words_in(room, room.tape(warned)[:, SPEAKER])) == (None, True)


@pytest.mark.parametrize(
    ("change", "fault"),
    [(("set-source-mute", "mic", "1"), "muted"), (("set-source-volume", "mic", "0%"), "down to 0%")],
)
def test_a_microphone_that_has_worked_is_reported_when_the_system_turns_it_off(room, change, fault):
    assert "still waiting" in room.run("listen", "--stay", "--wait", "2", TALK_SERVICE="0").stderr
    room.pactl(*change)
    process = room.start("listen")
    assert process.stderr.readline().startswith("[talk] the microphone `mic` gives no sound at all")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULSE_SERVER", room.env["PULSE_SERVER"])
        assert fault in input_fault()


def test_a_headset_whose_gate_has_shown_itself_gets_no_such_warning():
    def warnings(*stretches):
        detector, count = SilenceDetector(), 0
        for seconds, level, user_talks in stretches:
            if seconds == "question":
                detector.expect_answer()
                continue
            for _ in range(round(10 * seconds)):
                detector.hear(np.full(RATE // 10, level, "f"), RATE)
                count += detector.should_warn("headset", user_talks)
        return count

    room_tone, speech, question, zeros = (12, 0.001, False), (2, 0.1, True), ("question", 0, 0), (9, 0, False)
    assert warnings(room_tone, question, zeros, question, zeros) == 1
    assert warnings((2, 0, False), speech, (0.5, 0, True), question, zeros) == 0
    assert warnings(question, zeros) == 0
    assert warnings(room_tone, question, zeros) == 1
