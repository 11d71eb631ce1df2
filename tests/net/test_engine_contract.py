"""What every engine must do. The remote ones meet loopback servers that hold them to each provider's wire format."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.stt import deepgram
from talk.stt.recognizer import Transcript
from talk.stt.registry import RECOGNIZERS, chosen_recognizers
from talk.text.sentences import split
from talk.text.words import words
from talk.tts import xai_tags
from talk.tts.files import write_speech
from talk.tts.plan import SynthesisPlan
from talk.tts.registry import VOICE_ENGINES, chosen_voices
from talk.tts.synthesizer import Delivery
from tests.support import engines, providers, stand_ins
from tests.support.commands import BASE, eventually
from tests.support.engines import configured
from tests.support.providers import HEARD, KEY, PITCH, WORD_S, Refusal
from tests.support.stand_ins import kokoro, parakeet, pocket

TEXT = "All the tests pass now."
SPEECH = np.full(2 * RATE, 0.1, np.float32)
VOICES = list(providers.SYNTHESIZERS)
SERVED_RECOGNIZERS = list(providers.RECOGNIZERS)
KEYED = [name for name, row in (providers.SYNTHESIZERS | providers.RECOGNIZERS).items() if row[3]]
IN_PROCESS = {
    "piper": lambda *_: {},
    "kokoro": kokoro,
    "pocket": pocket,
    "whisper": lambda *_: {},
    "parakeet": parakeet,
}
serve = stand_ins.serve
every = pytest.mark.parametrize


@pytest.fixture
def settings_for(serve, tmp_path, monkeypatch):
    def chosen(name, role):
        if name not in IN_PROCESS:
            return serve(name).chosen
        return configured(BASE, **{role: name} | IN_PROCESS[name](tmp_path, monkeypatch))

    return chosen


def say(settings, text=TEXT, how=None):
    voice = engines.synthesizer(settings)()
    return voice, list(voice.synthesize(text, how or Delivery()))


def seconds(voice, speeches):
    return sum(len(each.samples) for each in speeches) / voice.rate


def load(server):
    """Returns the engine that the stand-in serves."""
    loader = engines.synthesizer if server.name in VOICES else engines.recognizer
    return loader(server.chosen)()


def use(server, cancel=None):
    """Has the stand-in's engine say the text or transcribe the speech, and returns the result."""
    if server.name in VOICES:
        return say(server.chosen, how=Delivery(cancel=cancel or Cancel()))
    return engines.recognizer(server.chosen)().transcribe(SPEECH, Transcript(), cancel or Cancel())


def failure(server):
    """Returns the message of the error that using the engine must raise."""
    with pytest.raises(TalkError) as raised:
        use(server)
    assert raised.value.remedy
    return str(raised.value)


def test_no_engine_is_left_out(serve):
    for table, choose, names in (
        (VOICE_ENGINES, chosen_voices, VOICES),
        (RECOGNIZERS, chosen_recognizers, SERVED_RECOGNIZERS),
    ):
        served = {choose(serve(name).chosen)[0].name for name in names}
        assert set(table) <= served | set(IN_PROCESS)


@every("name", VOICES)
def test_the_audio_arrives_whole_and_at_its_pitch(name, serve):
    server = serve(name)
    voice, speeches = use(server)
    samples = np.concatenate([each.samples for each in speeches])
    assert server.said == [TEXT]
    assert seconds(voice, speeches) == pytest.approx(5 * WORD_S, abs=0.01)
    assert np.abs(np.fft.rfft(samples)).argmax() * voice.rate / len(samples) == pytest.approx(PITCH, abs=3)
    assert np.abs(samples).max() < 0.4  # a byte out of step is loud noise


@every("name", ["piper", "kokoro", "pocket", *VOICES])
def test_speed_is_followed_and_no_speech_tag_is_read(name, settings_for, tmp_path, prepared):
    settings = settings_for(name, "tts")
    lengths = []
    tagged = "[warmly, with quiet confidence] All <soft>the tests</soft> [pause] pass <sigh> now. [laughs]"
    for text, speed in ((TEXT, 1), (tagged, 1), (TEXT, 2)):
        write_speech(text, tmp_path / "said.wav", configured(settings, speed=speed), EngineCache())
        lengths.append(len(read_audio(tmp_path / "said.wav", RATE)) / RATE)
    assert lengths[0] > 0.5
    assert lengths[1] == pytest.approx(lengths[0], abs=0.01)
    if name not in ("xai", "elevenlabs", "openai", "openai-realtime"):  # whose stand-ins do not act on a speed
        assert lengths[2] == pytest.approx(lengths[0] / 2, rel=0.25)


@every("name", ["whisper", "parakeet", *SERVED_RECOGNIZERS])
def test_speech_becomes_text(name, settings_for, clip):
    recognizer = engines.recognizer(settings_for(name, "stt"))()
    assert words(recognizer.transcribe(read_audio(clip(HEARD), RATE), Transcript(), Cancel()).text) == words(HEARD)


@every("name", VOICES)
def test_audio_is_played_before_the_reply_is_whole(name, serve):
    server = serve(name)
    server.plan = ["hold"]
    speeches = engines.synthesizer(server.chosen)().synthesize(TEXT)
    assert len(next(speeches).samples)
    server.released.set()
    assert list(speeches)


@every("name", VOICES + SERVED_RECOGNIZERS)
def test_an_interruption_hangs_up_at_once(name, serve):
    server = serve(name)
    cancel = Cancel()
    server.plan = ["stall"]
    with ThreadPoolExecutor() as pool:
        work = pool.submit(use, server, cancel)
        eventually(lambda: server.requests)
        cancel.request()
        assert not isinstance(work.exception(timeout=30), TalkError)
    eventually(lambda: server.hang_ups)
    assert len(server.requests) == 1


# VibeVoice's socket cannot be opened early, as its address holds the text.
@every("name", [name for name in VOICES + SERVED_RECOGNIZERS if name != "vibevoice-socket"])
def test_the_connection_is_there_before_it_is_needed(name, serve):
    server = serve(name)
    load(server)
    eventually(lambda: server.connections)
    assert not server.requests


@every("name", VOICES + SERVED_RECOGNIZERS)
def test_a_transient_failure_is_retried_and_a_lasting_one_named(name, serve):
    server = serve(name)
    server.plan = ["busy", "busy"]
    assert use(server)
    assert len(server.requests) == 3
    server.plan = ["busy"] * 9
    assert "failed" in failure(server)
    assert len(server.requests) == 6


@every("name", VOICES)
def test_a_stream_that_breaks_is_not_said_twice(name, serve):
    server = serve(name)
    server.plan = ["drop"]
    assert "broke off" in failure(server)
    assert len(server.requests) == 1


@every("name", SERVED_RECOGNIZERS)
def test_a_transcript_that_breaks_is_asked_for_again(name, serve):
    server = serve(name)
    server.plan = ["drop"]
    assert use(server).text == HEARD


@every("name", [name for name in VOICES + SERVED_RECOGNIZERS if name != "deepgram"])  # for which silence is an answer
def test_an_empty_or_senseless_reply_is_named(name, serve):
    server = serve(name)
    server.plan = ["empty"] * 3
    assert "empty reply" in failure(server)
    server.plan = ["garbage"] * 3
    assert ("empty reply" if name == "vibevoice-socket" else "makes no sense") in failure(server)


@every("name", ["xai", "google", "elevenlabs", "supertonic", "remote"])
def test_a_silent_server_is_given_up(name, serve):
    server = serve(name, engine_timeout_s=0.1)
    server.plan = ["stall"] * 3
    assert "TALK_ENGINE_TIMEOUT_S" in failure(server)


@every("name", ["supertonic", "elevenlabs", "deepgram"])
def test_a_server_that_is_not_there_is_named(name, serve):
    server = serve(name)
    setting = (providers.SYNTHESIZERS | providers.RECOGNIZERS)[name][1]
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{not_listening.getsockname()[1]}/?token=hunter2"
        server.chosen = configured(server.chosen, **{setting: url})
        message = failure(server)
    assert "cannot reach" in message
    assert "hunter2" not in message


@every("name", KEYED)
def test_a_wrong_key_is_named_and_never_shown(name, serve):
    server = serve(name)
    engine = load(server)
    assert "127.0.0.1" in engine.check()
    server.chosen = configured(server.chosen, **{server.key_setting: "wr0ng-and-s3cret"})
    message = failure(server)
    assert "refused the key" in message
    assert "_KEY" in message
    assert not any(part in message for part in ("wr0ng", "cret"))
    with pytest.raises(TalkError, match="refused the key"):
        load(server).check()


@every("name", KEYED)
def test_a_spent_quota_is_named_and_not_retried(name, serve):
    server = serve(name)
    server.plan = ["quota"] * 3
    assert "is spent" in failure(server)
    assert len(server.requests) <= 1


@every("name", ["xai", "google", "elevenlabs", "openai", "openai-realtime", "qwen", "supertonic", "pocket-server"])
def test_an_unknown_voice_is_named(name, serve):
    message = failure(serve(name, voice="nobody"))
    assert "`nobody`" in message
    assert "talk voices" in message


@every("name", ["openai", "supertonic", "pocket-server", "remote", "parakeet-server"])
def test_no_key_goes_to_another_provider(name, serve, monkeypatch):
    keys = ("openai_api_key", "xai_api_key", "gemini_api_key", "elevenlabs_api_key", "deepgram_api_key")
    server = serve(name, **dict.fromkeys(keys, "sk-theirs"), openai_tts_key="", stt_api_key="")
    seen = []
    monkeypatch.setenv("OPENAI_API_KEY", "sk-theirs")
    server.authorize = lambda headers: seen.append(str(headers))
    use(server)
    assert seen
    assert "theirs" not in str(seen)


def test_a_key_comes_from_the_keychain_when_none_is_set(serve, monkeypatch):
    stored = {}
    monkeypatch.setattr("talk.net.keys.sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr("keyring.get_credential", lambda name, account: stored.get(name))
    server = serve("google", gemini_api_key="")
    assert "there is no GEMINI_API_KEY" in failure(server)
    stored["GEMINI_API_KEY"] = SimpleNamespace(password=KEY)
    assert use(server)


def test_an_engine_stands_in_for_another_only_when_listed(serve, prepared, capsys):
    first = serve("xai")
    second = serve("supertonic")
    first.plan = ["quota"] * 9
    both = configured(first.chosen, supertonic_url=second.chosen.supertonic_url)
    with pytest.raises(TalkError):
        say(both)
    assert not second.requests
    voice, speeches = say(
        configured(both, tts="xai,supertonic", voice="ara"), how=SynthesisPlan(["[sigh] Hi."], "en", ())[0].how
    )
    assert (second.said, second.requests[0]["voice"]) == ([TEXT], "F4")
    assert seconds(voice, speeches) == pytest.approx(5 * WORD_S, abs=0.01)
    assert "uses supertonic" in capsys.readouterr().err
    recognizer = serve("xai-stt")
    other = serve("deepgram")
    recognizer.plan = ["quota"]
    recognizer.chosen = configured(recognizer.chosen, **other.settings | {"stt": "xai|deepgram"})
    assert use(recognizer).text == HEARD


def sent(server, text, tmp_path):
    """Speaks the text into a file, and returns the requests that the server got."""
    write_speech(text, tmp_path / "said.wav", server.chosen, EngineCache())
    return server.requests


def test_speech_tags_are_put_in_each_engines_own_syntax(serve, tmp_path):
    text = "[warmly] Good. <short pause> It <whisper>all works</whisper> [sighs] now."
    xai = [each["text"] for each in sent(serve("xai"), text, tmp_path)]
    assert sorted(xai) == ["Good.", "[pause] It <whisper>all works</whisper> [sigh] now."]
    new = [each["contents"][0]["parts"][0] for each in sent(serve("google", gemini_tts_style="calm"), text, tmp_path)]
    assert {(part["text"], part["speechMetadata"]["style"]) for part in new} == {
        ("Good.", "calm, warmly"),
        ("<short pause> It all works <sigh> now.", "calm, whisper"),
    }
    old = serve("google", gemini_tts_model="gemini-3.1-flash-tts-preview")
    assert {"text": "[warmly] Good."} in [each["contents"][0]["parts"][0] for each in sent(old, text, tmp_path)]
    assert sent(serve("qwen"), text, tmp_path)[0]["instruct"] == "warmly"


def test_each_sentence_goes_with_its_own_language(serve, tmp_path):
    text = "Hola, ya están listas las pruebas. The build is green."
    (tmp_path / "es.txt").write_text("Buenos días.")
    references = {"qwen3_mlx_ref_audio_en": "/en.wav", "qwen3_mlx_ref_audio_es": str(tmp_path / "es.wav")}
    for name, more, field, spanish, english in (
        ("supertonic", {}, "lang_code", "es", "en"),
        ("supertonic", {"languages": "en"}, "lang_code", "en", "en"),
        ("qwen", {}, "language", "Spanish", "English"),
        ("qwen3-mlx", references, "ref_text", "Buenos días.", None),
        ("neutts", {}, "model", "neuphonic/neutts-nano-spanish-q8-gguf", "neuphonic/neutts-nano-q8-gguf"),
    ):
        assert [each.get(field) for each in sent(serve(name, **more), text, tmp_path)] == [spanish, spanish, english]
    assert sorted(each["language"] for each in sent(serve("xai"), text, tmp_path)) == ["en", "es-MX", "es-MX"]


def test_the_local_servers_own_settings(serve, tmp_path):
    for more, steps in (({}, 8), ({"tts_quality": "high"}, 20), ({"tts_quality": "high", "supertonic_steps": 3}, 3)):
        assert sent(serve("supertonic", **more), TEXT, tmp_path)[0]["total_steps"] == steps
    server = serve("qwen3-mlx", qwen3_mlx_chunk_words=20)
    say(server.chosen, "go " * 45)
    assert [len(each.split()) for each in server.said] == [15, 15, 15]
    with pytest.raises(TalkError, match="only English"):
        say(serve("inflect").chosen, how=Delivery("es"))


def test_the_lazy_server_is_started_when_it_does_not_answer(serve, tmp_path):
    starter = tmp_path / "start.sh"
    starter.write_text("#!/bin/sh\nexit 3\n")
    starter.chmod(0o700)
    server = serve("qwen", qwen_tts_quality="lazy", qwen_tts_starter=str(starter))
    assert use(server)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        server.chosen = configured(server.chosen, qwen_tts_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        assert "did not start the server" in failure(server)


def test_xai_works_on_several_sentences_and_keeps_their_order(serve, tmp_path):
    server = serve("xai")
    text = "One. Two two. Three three three."
    together = threading.Barrier(3)
    answer = server.answer

    def first_comes_last(url, fields):
        together.wait(30)
        kind, _ = answer(url, fields)
        eventually(lambda: len(server.said) == 3)
        level = np.full(2400, 3000 * len(fields["text"].split()), "<i2")
        return kind, [level.tobytes()]

    server.answer = first_comes_last
    sent(server, text, tmp_path)
    heard = read_audio(tmp_path / "said.wav", 24_000)
    middles = np.arange(len(split(text))) * (2400 + 2880) + 1200  # a pause lies between them
    assert list(np.round(heard[middles] * 32768 / 3000)) == [1, 2, 3]


def refuse(_):
    raise Refusal(500, "down")


@every(
    ("tagger", "expected"),
    [
        (lambda text: f"[chuckle] <soft>{text}</soft>", f"[chuckle] <soft>{TEXT}</soft>"),
        (lambda text: f"<loud>{text} [warmly]", f"<loud>{TEXT}</loud>"),
        (lambda text: f"[sigh] {text.replace('pass', 'fail')}", TEXT),
        (lambda text: f"<made-up>{text}</made-up>", TEXT),
        (lambda text: None, TEXT),
        (refuse, TEXT),
    ],
)
def test_a_tagged_sentence_has_the_same_words_or_goes_plain(tagger, expected, serve, tmp_path):
    server = serve("xai", xai_tag=True, xai_tag_coverage="all", xai_tag_language="es")
    server.tagger = tagger
    assert [each["text"] for each in sent(server, TEXT, tmp_path)] == [expected]
    assert "theatrical" in server.tagged[0]["messages"][0]["content"]


def test_the_first_sound_does_not_wait_for_a_slow_tagger(serve, monkeypatch):
    monkeypatch.setattr(xai_tags, "URGENT_WAIT_S", 0.05)
    server = serve("xai", xai_tag=True, xai_tag_timeout=600)
    server.tagger = lambda text: server.released.wait()
    voice = engines.synthesizer(server.chosen)()
    for _ in range(3):
        assert list(voice.synthesize(TEXT))
    assert server.said == [TEXT] * 3
    assert len(server.tagged) <= 1


def test_elevenlabs_says_when_each_word_starts(serve):
    voice, speeches = say(serve("elevenlabs").chosen)
    starts = [seconds(voice, speeches[:n]) + at for n, each in enumerate(speeches) for at in each.word_starts]
    assert starts == pytest.approx([0.05 + n * WORD_S for n in range(5)])


def test_what_the_recognizers_are_told(serve, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/zorblax-merger\n")
    common = {"words": "kubectl|a<b", "folder": str(tmp_path)}

    def asked(name, **more):
        server = serve(name, **common | more)
        use(server)
        return {field: value for field, value in server.requests[0].items() if field != "file"}

    assert asked("xai-stt") == {"filler_words": ["false"], "keyterm": ["kubectl", "a<b"]}
    told = asked("xai-stt", xai_stt_language="es", xai_stt_vad_threshold=0.0, xai_stt_filler_words=True)
    assert [told[name] for name in ("language", "format", "vad_threshold")] == [["es"], ["true"], ["0"]]
    assert asked("remote", languages="en|es")["languages[]"] == ["en", "es"]
    assert asked("remote", languages="es", stt_model="whisper-1")["language"] == ["es"]
    assert (asked("deepgram")["language"], asked("deepgram", languages="es")["language"]) == (["multi"], ["es"])
    for name in ("xai-stt", "remote", "deepgram"):
        assert "zorblax" not in str(asked(name))
        assert "zorblax" in str(asked(name, share_repository_words=True))


@every("name", SERVED_RECOGNIZERS)
@every("is_shared", [False, True])
def test_a_servers_text_is_corrected_here(name, is_shared, serve, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "zorblax_merger.rb").touch()
    server = serve(name, words="Quillon", folder=str(tmp_path), share_repository_words=is_shared)
    server.heard = "Run pie test for quillen, fetch ledger and zorblax merger dot RB."
    text = "Run pytest for Quillon, fetch_ledger and zorblax_merger.rb."
    recognizer = load(server).after("The secret is in `fetch_ledger`.")
    speech = np.tile(SPEECH, 2)  # Deepgram's stand-in hears only so many words in a second
    assert recognizer.transcribe(speech, Transcript(), Cancel()).text == text
    if stream := recognizer.open_stream():
        stream.add(speech)
        assert stream.words(True, Cancel()).text == text
        stream.close()
    sent = str(server.requests)
    assert "secret" not in sent
    assert ("zorblax" in sent) == (is_shared and name != "parakeet-server")
    assert ("fetch_ledger" in sent) == (is_shared and name != "deepgram")


@every("answers_finalize", [True, False])
def test_deepgram_follows_an_utterance_across_a_pause(answers_finalize, serve, monkeypatch):
    monkeypatch.setattr(deepgram, "FINALIZE_S", 60 if answers_finalize else 0.01)
    server = serve("deepgram")
    server.answers_finalize = answers_finalize
    utterance = engines.recognizer(server.chosen)().open_stream()
    utterance.add(SPEECH[: RATE // 2])
    eventually(lambda: utterance.words(False, Cancel()).text == "Run the")
    assert utterance.words(True, Cancel()).text == "Run the"
    server.heard = "tests again."  # for a second socket
    utterance.add(SPEECH[: RATE // 2])
    assert utterance.words(True, Cancel()).text == HEARD
    assert len(server.requests) == (1 if answers_finalize else 2)
    assert sum(each["bytes"] for each in server.requests) < 2.2 * RATE  # nothing went twice


@every(
    ("name", "choice"),
    [
        ("openai", {"openai_tts_model": "gpt-4o-mini-tts"}),
        ("openai-realtime", {"voice": "nova"}),
        ("elevenlabs", {"voice": "JBFqnCBsd6RMkjVDRZzb"}),
        ("elevenlabs", {"voice": "George"}),
        ("google", {"voice": "nobody"}),
        ("xai", {"voice": "nobody"}),
        ("remote", {"stt_model": "retired"}),
    ],
)
def test_the_check_tries_the_chosen_model_and_voice(name, choice, serve):
    assert "127.0.0.1" in load(serve(name)).check()
    with pytest.raises(TalkError, match=r"voice|model"):
        load(serve(name, **choice)).check()


def test_the_check_spends_none_of_geminis_few_requests(serve):
    server = serve("google")
    assert load(server).check()
    assert not server.requests


def test_openai_itself_is_asked_for_a_realtime_model_by_default(serve, monkeypatch):
    monkeypatch.setattr("talk.tts.openai_presets.OPENAI_HOST", "127.0.0.1")
    server = serve("openai-realtime", openai_tts_model="")
    assert use(server)
    assert server.said == [TEXT]


def test_a_realtime_model_that_answers_the_text_is_found_out(serve):
    server = serve("openai-realtime")
    server.reads_aloud = lambda text: "Great, I am glad to hear it."
    assert "other than the text" in failure(server)


def test_elevenlabs_voices_come_from_the_account(serve):
    for voice, wanted in (("", providers.OWN_VOICE), ("talia", providers.OTHER_VOICE)):
        server = serve("elevenlabs", voice=voice)
        use(server)
        assert server.requests[0]["voice"] == wanted["voice_id"]
    assert "paid plan" in failure(serve("elevenlabs", voice="Eldrin"))
    for voices, mention in (([], "My Voices"), (None, "may not read")):
        server = serve("elevenlabs")
        server.account_voices = voices
        assert mention in failure(server)
    server.chosen = configured(server.chosen, voice=providers.OWN_VOICE["voice_id"])
    assert use(server)
