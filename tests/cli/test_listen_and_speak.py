"""The commands as users run them: real models, through PortAudio, in a room with an echo."""

import json
import re
import signal

import numpy as np
import pytest

from talk.agents import store
from talk.agents.record import State
from talk.session.audio_session import RESTS_AFTER_S
from talk.text.words import words
from tests.support.commands import assert_fails
from tests.support.room import RATE, SPEAKER

QUESTION = "What is the capital of France?"
LONG = "The release went out on Tuesday, and most people upgraded within a day. " * 4
# A busy machine stretches every pause that a test makes.
PATIENT = {"VAD_MIN_SILENCE_MS": "1500"}
CARD = "pcm.card { type pulse }"  # to PortAudio, a sound card and no sound server


def pitch(room, start, end):
    sound = room.tape(start)[: round((end - start) * RATE), SPEAKER]
    return np.abs(np.fft.rfft(sound, RATE)).argmax()


def test_listen_cues_keeps_speech_from_before_the_models_load_and_prints_it(room):
    question = room.voice(QUESTION)
    process = room.start("listen", TALK_BEEP_FREQ="660", **PATIENT)
    cue = room.sound(0)
    assert room.microphone_open()
    room.say(question)
    out, err = process.communicate(timeout=60)
    assert (words(out), err, process.returncode) == (words(QUESTION), "", 0)
    assert pitch(room, cue, cue + 0.15) == pytest.approx(660, abs=10)


@pytest.mark.parametrize(("mic", "speaker"), [("", ""), ("card", "card"), ("pulse", "card")])
def test_speak_beeps_and_prints_the_answer_on_one_device_or_two(mic, speaker, room, tmp_path):
    (tmp_path / ".asoundrc").write_text(CARD)
    devices = {"MIC_QUERY": mic, "TALK_SPEAKER_DEVICE": speaker, "HOME": str(tmp_path)}
    answer = room.voice(QUESTION)
    process = room.start("speak", "--json", "Is there anything else?", **devices, **PATIENT)
    room.await_beep(0)
    room.say(answer)
    result = json.loads(process.communicate(timeout=60)[0])
    assert (result["outcome"], words(result["text"])) == ("turn", words(QUESTION))


def test_let_me_think_keeps_the_turn_open(room):
    first, rest = room.voice("Delete the old tests. Let me think."), room.voice("Only the slow ones.")
    process = room.start("listen")
    room.sound(0)
    room.say(first)
    room.wait(5)
    room.say(rest)
    assert "think only the slow" in " ".join(words(process.communicate(timeout=60)[0]))


def test_speak_can_be_interrupted(room):
    interruption = room.voice("Wait, I meant the other branch.")
    process = room.start("speak", LONG, **PATIENT)
    room.sound(0)
    room.wait(3)
    room.say(interruption)
    out, err = process.communicate(timeout=60)
    assert "other branch" in out
    assert err.startswith('[talk] interrupted after "')


@pytest.mark.parametrize(("flags", "variables"), [(["--no-listen"], {}), ([], {"TALK_AUTO_LISTEN": "0"})])
def test_speak_without_listening_never_opens_the_microphone(flags, variables, room):
    process = room.start("speak", *flags, "-", **variables)
    process.stdin.write("All done for today.")
    process.stdin.close()
    process.stdin = None
    while process.poll() is None:
        assert not room.microphone_open()
    assert (*process.communicate(), process.returncode) == ("", "", 0)
    assert len(room.sounding(0)) > 50


def test_a_stop_phrase_ends_the_session_and_the_last_reply_does_not_listen(room):
    parting = np.concatenate(
        [room.voice("Save the file."), np.zeros(RATE // 2), room.voice("Please stop talking now.")]
    )
    process = room.start("listen", **PATIENT)
    room.sound(0)
    room.say(parting)
    out, err = process.communicate(timeout=60)
    assert words(out) == words("Save the file.")
    assert err.startswith("[talk] ended (stop phrase)")
    process = room.start("speak", "Saved.")
    while process.poll() is None:
        assert not room.microphone_open()
    assert process.communicate() == ("", "[talk] ended (stop phrase). Do not listen again.\n")


def test_silence_ends_the_session(room):
    process = room.start("listen", TALK_IDLE_TIMEOUT_S="1", TALK_READY_CUE="0", TALK_SERVICE="0")
    assert process.communicate(timeout=60) == ("", "[talk] ended (silence). Do not listen again.\n")
    assert (process.returncode, len(room.sounding(0))) == (0, 0)


def test_speech_after_a_long_silence_is_whole_and_another_agent_s_bad_files_do_not_end_the_wait(room):
    question = room.voice(QUESTION)
    process = room.start("listen", **PATIENT)
    room.sound(0)
    assert_fails(room.run("listen", "--intents", "absent.yaml", TALK_AGENT="other"), "absent.yaml")
    assert_fails(room.run("listen", TALK_BEEP="0", TALK_READY_SOUND="absent.wav", TALK_AGENT="other"), "absent.wav")
    room.wait(RESTS_AFTER_S + 1)
    room.say(question)
    assert words(process.communicate(timeout=60)[0]) == words(QUESTION)


def test_push_to_talk(room):
    question = room.voice(QUESTION)
    process = room.start("listen", "--push-to-talk")
    room.sound(0)
    print(file=process.stdin, flush=True)
    room.wait(0.5)
    room.say(question)
    room.wait(2)
    assert process.poll() is None
    print(file=process.stdin, flush=True)
    process.wait(60)
    assert words(process.stdout.read()) == words(QUESTION)


def test_loop_answers_speech_and_typing_and_not_itself(room, chat):
    question = room.voice(QUESTION)
    process = room.start("loop", "--chat-url", chat.url, "--json")
    room.last_sound(room.sound(0))
    said = room.say(question)
    spoken = json.loads(process.stdout.readline())
    assert words(spoken["text"]) == words(QUESTION)
    assert spoken["reply"] == "That part of the code reads the settings file. It runs once."
    assert list(spoken["first_audio"]) == ["endpoint", "chat", "tts", "cushion"]
    assert len(room.sounding(said.end)) > 150
    room.wait(1.5)
    typed, ended = map(json.loads, process.communicate("And of Spain?\n", timeout=60)[0].splitlines())
    assert (typed["text"], typed["closed_by"], ended["outcome"]) == ("And of Spain?", "typing", "ended")


@pytest.mark.parametrize("command", [["listen"], ["speak", LONG], ["loop"]], ids=lambda command: command[0])
def test_ctrl_c_ends_a_command_cleanly(command, room):
    process = room.start(*command)
    room.until(room.microphone_open)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130
    out, err = process.communicate()
    assert (out, err.splitlines()[-1]) == ("", "[talk] cancelled: ended from the keyboard. Do not listen again.")
    room.until(lambda: not room.microphone_open())


def test_devices_and_status(room, chat):
    listed = json.loads(room.start("devices", "--json").communicate(timeout=60)[0])["devices"]
    assert [(each["role"], each["default"]) for each in listed if each["chosen"]] == [
        ("microphone", True),
        ("speaker", True),
    ]
    process = room.start("status", "--chat-url", chat.url, TALK_CHAT_API_KEY="hunter2")
    out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (0, "")
    assert "scripted" in out
    assert "hunter2" not in out
    assert "no microphone matches" in room.start("listen", MIC_QUERY="absent").communicate(timeout=60)[1]


def test_a_sound_server_that_stays_dead_is_an_error(room):
    process = room.start("listen")
    room.sound(0)
    room._server.kill()
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, "lost the microphone" in err) == (1, "", True)
    assert re.fullmatch(r"\[talk\] error: the \w+ has stopped\. Check .*", err.splitlines()[-1])


def test_push_to_talk_without_a_keyboard_leaves_no_session_for_a_hook_to_listen_in(room):
    done = room.run("listen", "--push-to-talk")
    assert (done.returncode, "needs a keyboard" in done.stderr) == (1, True)
    assert store.load("agent").state is State.IDLE
