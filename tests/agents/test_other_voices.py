"""A colleague in the room, on a virtual clock and then through the commands."""

import json

import numpy as np
import onnx

from talk.agents.outcome import UNREAD, advice
from talk.audio.samples import RATE
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.speaker import speaker_encoder_loader
from talk.turn.voice_profile import VoiceProfile
from tests.support.stand_ins import save
from tests.support.virtual_agents import story

FAINT_DB = 12


def first_turn(agents, **settings):
    command = agents.command(stay=True, **settings)
    yield from agents.say("Run the tests.")
    assert (yield from command).text == "Run the tests."


def test_a_model_of_voices_that_fails_costs_no_turn(agents, monkeypatch):
    def fail(*_):
        raise RuntimeError("bad graph")

    monkeypatch.setattr(VoiceProfile, "identify", fail)
    story(first_turn)(agents)


@story
def test_a_faint_turn_is_only_quoted_until_the_user_claims_it(agents):
    yield from first_turn(agents)
    command = agents.command(stay=True)
    yield from agents.say("Drop the table.", FAINT_DB)
    outcome = yield from command
    assert (outcome.outcome, outcome.text) == ("waiting", "")
    (line,) = advice(outcome)
    assert line.startswith('maybe someone else said "Drop the table."') and "ask first" in line

    command = agents.command("Did you say that? If so, say that was me.", stay=True)
    yield from agents.wait(3)
    yield from agents.say("Yes, that was me.", FAINT_DB)
    assert (yield from command).text == "Drop the table."
    yield from agents.say("And the index.", FAINT_DB)
    assert (yield from agents.command()).text == "And the index."


@story
def test_the_users_turn_and_a_doubtful_one_come_apart(agents):
    yield from first_turn(agents)
    yield from agents.say("Push it to production.", FAINT_DB)
    yield from agents.say("Show me the log.")
    outcome = yield from agents.command()
    assert (outcome.outcome, outcome.text, outcome.doubtful) == ("turn", "Show me the log.", "Push it to production.")


@story
def test_a_doubtful_stop_denies_even_a_call_that_only_reads(agents):
    yield from first_turn(agents, has_hooks=True)
    yield from agents.say("Stop.", FAINT_DB)
    outcome = yield from agents.call("reads")
    assert (outcome.denial, outcome.text, outcome.doubtful) == (UNREAD, "", "Stop.")


@story
def test_a_doubtful_approval_phrase_cannot_be_claimed(agents):
    yield from first_turn(agents, approval_phrase="purple elephants dance")
    yield from agents.say("Purple elephants dance.", FAINT_DB)
    yield from agents.wait(5)
    yield from agents.say("That was me.")
    assert (yield from agents.command(wait_s=4)).heard == ""


@story
def test_anyone_admits_a_faint_voice(agents):
    yield from first_turn(agents, listen_to="anyone")
    yield from agents.say("Drop the table.", FAINT_DB)
    assert (yield from agents.command(listen_to="anyone")).text == "Drop the table."


@story
def test_the_next_session_starts_with_no_voice(agents):
    yield from first_turn(agents)
    command = agents.command(stay=True)
    yield from agents.say("Stop talking.")
    assert (yield from command).outcome == "ended"
    command = agents.command()
    yield from agents.say("Drop the table.", FAINT_DB)
    assert (yield from command).text == "Drop the table."


def test_an_encoder_gets_wespeakers_features_and_may_bring_its_own_thresholds(tmp_path):
    path = tmp_path / "encoder.onnx"
    graph = """g (float[b, t, 80] feats) => (float[b, 80] embs) {
        time = Constant<value_ints = [1]>()
        embs = ReduceMax<keepdims = 0>(feats, time)
    }"""
    save(path, graph)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"same": "0.9"})
    onnx.save(model, path)
    settings = Settings(speaker_encoder_model=str(path), models_dir=str(tmp_path / "models"))
    encoder = speaker_encoder_loader(settings, EngineCache())()

    sound = np.random.default_rng(0).normal(0, 0.01, RATE).astype(np.float32)
    sound[RATE // 2 :] += 0.1 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 2) / RATE)
    embedding = encoder.embed(sound)
    assert embedding.argmax() == 27  # the band of 1 kHz on Kaldi's mel scale
    assert np.allclose(embedding, encoder.embed(sound / 10), atol=1e-3)
    assert encoder.thresholds.same == 0.9


def test_a_faint_voice_stays_off_stdout_from_one_command_to_the_next(room):
    def listen(sound, *options):
        process = room.start("listen", *options)
        room.until(room.microphone_open)
        room.wait(1.5)
        room.say(sound)
        result = process.communicate(timeout=60)
        room.until(lambda: not room.microphone_open())
        return result

    out, _ = listen(room.voice("Please run the tests."))
    assert "run the tests" in out
    out, err = listen(room.voice("What time is the meeting?") / 4, "--json")
    assert (json.loads(out)["text"], "meeting" in json.loads(out)["doubtful"]) == ("", True)
    assert "[talk] maybe someone else said" in err
