"""Remote engines inside whole conversations and behind the commands."""

import json
import re
import shlex
from copy import replace
from pathlib import Path

import pytest
from engine_delay import unused_imports

from talk.agents.in_process import run_in_process
from talk.agents.request import Request
from talk.assistant.loop import Loop
from talk.assistant.ui.screen import PlainScreen
from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cli.options import unasked_settings
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.diagnostics.sim.user import User
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.paths import runtime_path
from talk.service.remote_clients import remote_settings
from talk.session.resources import SessionResources
from talk.settings import SPECS
from talk.settings.load import load_settings
from talk.tts.registry import VOICE_ENGINES
from talk.tts.reply import Reply, Voice
from talk.turn import events as e
from tests.assistant.test_conversation import ScriptedChat
from tests.support import engines, stand_ins
from tests.support.commands import BASE, assert_fails, eventually, run
from tests.support.engines import configured
from tests.support.providers import HEARD, KEY

LONG = "Please run all of the tests again and then show me the end of the report for today."
serve = stand_ins.serve


def staged(*servers):
    """Returns a simulated room, and the resources for a session in it that uses those servers."""
    room = Room(echo=0, rate=RATE, paced=False)
    settings = configured(BASE, audio_archive=False, engine_timeout_s=60)
    for server in servers:
        settings = configured(settings, **server.settings)
    resources = SessionResources.with_engines(settings, room)
    return room, replace(resources, jobs=VirtualJobs(room, {"stt": 0.05, "tts": 0.05}))


def converse(clip, *servers, again=0):
    room, resources = staged(*servers)
    chat = ScriptedChat("It all works.")
    seen = []
    question = read_audio(clip(LONG), RATE)
    loop = Loop(resources, lambda: chat, PlainScreen(), [seen.append])
    user = User(question, None, 0, [question] * again, False)
    room.script = user.script(room, lambda: True, lambda: loop.session.is_idle)
    loop.run(keyboard=False, done=lambda: room.finished and loop.is_at_rest)
    return loop, seen


def variables(server):
    return {SPECS[name].env[0]: str(value) for name, value in server.settings.items()}


def test_a_paid_recognizer_gets_the_utterance_once(serve, clip):
    recognizer = serve("xai-stt")
    voice = serve("google")
    loop, _ = converse(clip, recognizer, voice)
    assert [(each.text, each.reply) for each in loop.reports] == [(HEARD, "It all works.")]
    assert len(recognizer.requests) == 1


def test_deepgrams_interim_words_reach_the_policy(serve, clip):
    recognizer = serve("deepgram")
    recognizer.heard = "Run all of the tests again and show me the report."
    loop, seen = converse(clip, recognizer, serve("elevenlabs"))
    assert [(each.text, each.reply) for each in loop.reports] == [(recognizer.heard, "It all works.")]
    assert any(isinstance(each, e.Judged) and each.text and each.text != recognizer.heard for each in seen)
    assert len(recognizer.requests) == 1


def test_a_reply_asks_ahead_and_drops_every_request_when_it_is_interrupted(serve):
    server = serve("xai")
    jobs = Jobs()
    server.plan = ["stall"] * 9
    reply = Reply(jobs, Voice.of(engines.synthesizer(server.chosen), RATE, server.chosen))
    reply.write("One. Two. Three. Four. Five. Six.")
    reply.finish()
    eventually(lambda: reply.advance() or len(server.requests) == 4)
    reply.cancel()
    eventually(lambda: server.hang_ups == 4)
    assert {each["text"] for each in server.requests} == {"One.", "Two.", "Three.", "Four."}


def test_loop_says_what_failed_and_carries_on(serve, clip, capsys):
    recognizer = serve("remote")
    voice = serve("openai")
    recognizer.plan = ["quota"]
    voice.plan = ["drop"]
    loop, _ = converse(clip, recognizer, voice, again=2)
    told = capsys.readouterr().err
    assert "is spent" in told
    assert "broke off" in told
    assert (len(loop.reports), loop.failed, len(voice.said)) == (2, False, 2)


@pytest.mark.parametrize("name", ["xai-stt", "deepgram"])
def test_speech_that_was_not_recognized_is_kept_whole(name, serve, clip):
    recognizer = serve(name)
    speech = read_audio(clip(LONG), RATE)
    told = []
    room, resources = staged(recognizer)
    recognizer.plan = ["quota"] * 9
    room.script = room.say(speech)
    run_in_process(Request(replace(resources.settings, agent="agent"), "", "turn"), resources, told.append)
    cause, remedy = told[-1].error
    assert "is spent" in cause
    command = shlex.split(re.search("`(talk listen .*)`", remedy)[1])
    assert len(read_audio(Path(command[-1]), RATE)) >= len(speech)
    if name == "xai-stt":
        recognizer.plan.clear()
        assert run(*command[1:], **variables(recognizer)).stdout == f"{HEARD}\n"


def test_a_flag_reaches_no_cloud_that_the_settings_do_not_name(monkeypatch, tmp_path):
    monkeypatch.setenv("XAI_API_KEY", KEY)
    for flags in ({"stt": "xai"}, {"stt": "local,DEEPGRAM"}, {"tts": "gemini"}, {"tts": "openai"}):
        with pytest.raises(TalkError, match="do not name that engine"):
            unasked_settings(flags)
        load_settings(flags)
    (tmp_path / "settings.yaml").write_text("tts: google\ncloud_engines: [deepgram]\n")
    assert unasked_settings({"tts": "gemini", "stt": "deepgram"}).stt == ("deepgram",)
    assert unasked_settings({"tts": "kokoro"}).tts == ("kokoro",)
    assert remote_settings({"stt": "xai", "tts": "xai"}).stt == ("local",)


def test_the_service_uses_each_commands_own_engine_and_key(serve, service, tmp_path):
    server = serve("xai")
    out = tmp_path / "said.wav"
    given = variables(server)
    assert_fails(run("speak", "--tts", "xai", "-o", out, "Hi", **given | {"TTS_ENGINE": ""}), "TTS_ENGINE=xai")
    assert not server.connections
    assert_fails(run("speak", "-o", out, "Hi", **given | {"XAI_API_KEY": "wr0ng-key", "TALK_SEED": ""}), "XAI_API_KEY")
    assert run("speak", "-o", out, "Private words.", **given, TALK_SEED="").returncode == 0
    assert server.said == ["Private words."]
    assert service()
    assert not re.search(f"{KEY}|wr0ng|Private", (runtime_path() / "service.log").read_text())


def test_status_checks_the_chosen_engines_and_shows_no_key(serve):
    given = variables(serve("deepgram")) | variables(serve("google")) | {"GEMINI_API_KEY": "wr0ng-key"}
    shown = run("status", "--json", **given, TALK_CHAT="/none.gguf")
    parts = {each["part"]: each for each in json.loads(shown.stdout)["parts"]}
    assert (parts["recognition"]["ok"], parts["voice"]["ok"]) == (True, False)
    assert "GEMINI_API_KEY" in parts["voice"]["detail"]
    assert not re.search(f"{KEY}|wr0ng", shown.stdout + shown.stderr)


def test_voices_lists_every_engine():
    voices = json.loads(run("voices", "--json").stdout)["voices"]
    assert {"engine": "google", "name": "Sulafat", "tone": "warm", "language": "many"} in voices
    assert sum(each["engine"] == "google" for each in voices) == 30
    assert {each["engine"] for each in voices} == set(VOICE_ENGINES) - {"pocket-server"}


def test_a_voice_can_be_tried_and_a_failure_is_told(serve, room):
    server = serve("google")
    began = room.now
    given = variables(server) | {"TTS_ENGINE": ""}
    tried = room.start("voices", "--try", "sulafat", **given)
    room.sound(began)
    assert tried.wait(60) == 0
    server.plan = ["quota"]
    assert_fails(room.run("speak", "--no-listen", "Hello.", **variables(server)), "is spent")


def test_an_unused_engine_is_not_imported(prepared):
    assert unused_imports() == []


def test_voices_asks_only_a_chosen_provider_for_the_accounts_voices(serve):
    given = variables(serve("elevenlabs"))
    talia = {"engine": "elevenlabs", "name": "Talia", "tone": "warm, soft", "language": "many"}
    assert talia in json.loads(run("voices", "--json", **given).stdout)["voices"]
    assert talia not in json.loads(run("voices", "--json", **given | {"TTS_ENGINE": ""}).stdout)["voices"]


def test_gemini_gets_the_later_clauses_in_one_request(serve):
    server = serve("google")
    jobs = Jobs()
    reply = Reply(jobs, Voice.of(engines.synthesizer(server.chosen), RATE, server.chosen))
    later = "the build is green. Two tests were skipped, as they need a network. Shall I commit?"
    reply.write(f"Done, {later}")
    reply.finish()
    eventually(lambda: jobs.run_next(0) or reply.advance() or reply.track.closed)
    assert sorted(server.said) == ["Done,", later]
    reply.skip_sentence()
    assert 0 < reply.track.skip_to < reply.track.length / 2
    reply.track.played = reply.track.length
    assert reply.chunks_played == len(reply.chunks)


def test_a_skip_while_gemini_is_asked_for_several_sentences_drops_only_one(serve):
    server = serve("google")
    jobs = Jobs()
    reply = Reply(jobs, Voice.of(engines.synthesizer(server.chosen), RATE, server.chosen))
    reply.write("Done, the build is green. Two tests were skipped, as they need a network. Shall I commit?")
    reply.finish()
    while not reply.chunks_played:
        jobs.run_next(1)
        reply.track.played = reply.track.length
    reply.skip_sentence()
    eventually(lambda: jobs.run_next(0) or reply.advance() or reply.track.closed)
    assert reply.track.played < reply.track.skip_to < reply.track.length / 2
