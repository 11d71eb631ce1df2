"""`listen --file` and `speak -o`."""

import json

import numpy as np
import pytest
import soundfile
from conftest import assert_fails, run

from talk.audio.files import read_audio
from talk.text.words import words

SENTENCE = "The build finished a minute ago and everything passed."
THINGS = ["island", "window", "garden", "river", "mountain", "kitchen", "yellow", "doctor", "summer", "paper"]


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "PCM_16"), ("a b é.FLAC", "PCM_16"), ("a.opus", "OPUS")])
def test_what_speak_writes_listen_reads(name, codec, prepared):
    written = run("speak", "-o", name, "-", stdin="\ufeff" + SENTENCE)
    assert (written.returncode, written.stdout, written.stderr) == (0, "", "")
    assert soundfile.info(name).subtype == codec
    assert words(run("listen", "--file", name).stdout) == words(SENTENCE)


@pytest.mark.parametrize(("name", "rate", "codec"), [("a.wav", 96_000, "FLOAT"), ("a.mp3", 44_100, None)])
def test_any_rate_format_and_a_dead_channel(name, rate, codec, clip):
    speech = read_audio(clip(SENTENCE), rate)
    soundfile.write(name, np.stack([0 * speech, speech], axis=1), rate, codec)
    result = json.loads(run("listen", "--json", "--file", name).stdout)
    assert (result["outcome"], words(result["text"])) == ("turn", words(SENTENCE))


def test_a_long_file_keeps_every_sentence_once_and_in_order(clip):
    parts = [
        read_audio(clip(f"The next word on our long list of simple words is {thing}."), 16_000) for thing in THINGS
    ]
    pauses = [0.3] * 8 + [45, 0.3]
    soundfile.write(
        "a.wav", np.concatenate([np.pad(x, (0, int(s * 16_000))) for x, s in zip(parts, pauses, strict=True)]), 16_000
    )
    assert [word for word in words(run("listen", "--file", "a.wav").stdout) if word in THINGS] == THINGS


@pytest.mark.parametrize("seconds", [0, 5])
def test_a_file_without_speech_invents_none(seconds, prepared):
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.05, seconds * 16_000), 16_000)
    result = run("listen", "--file", "a.wav")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("[talk] no speech")


def test_unreadable_files(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    assert_fails(run("listen", "--file", "notes.wav"), "notes.wav", "WAV, FLAC")
    assert_fails(run("listen", "--file", "absent.wav"), "absent.wav", "No such file")
    assert_fails(run("listen", "--file", "."), "directory")


def test_speak_refuses_what_it_cannot_say_or_write(tmp_path, prepared):
    assert_fails(run("speak", "-o", "a.wav", "🎉 ..."), "no words")
    assert_fails(run("speak", "-o", "a.wav", "-", stdin="Hello".encode("utf-16")), "UTF-8")
    assert_fails(run("speak", "-o", "a.wav", "-", stdin="word " * 300_000), "1,000,000")
    assert_fails(run("speak", "-o", "notes.txt", "Hello"), ".wav")
    assert_fails(run("speak", "-o", "absent/a.wav", "Hello"), "cannot write")
    assert [path.name for path in tmp_path.iterdir()] == ["settings.yaml"]


def test_speed(prepared):
    for speed in (1, 2):
        run("speak", "-o", f"{speed}.wav", "--speed", speed, SENTENCE)
    assert soundfile.info("2.wav").duration < 0.8 * soundfile.info("1.wav").duration


def test_a_recording_can_be_piped_in(clip):
    assert words(run("listen", "--file", "/dev/stdin", stdin=clip(SENTENCE).read_bytes()).stdout) == words(SENTENCE)
