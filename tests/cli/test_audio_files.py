"""`listen --file` and `speak -o`."""

import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import soundfile

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, RATE
from talk.stt import files
from talk.stt.parts import Part
from talk.stt.recognizer import Transcript
from talk.text.words import words
from tests.support.commands import assert_fails, run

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


def test_pieces_that_go_side_by_side_keep_their_order_and_a_short_last_one_its_language():
    third_is_done = Event()

    def transcribe(frames, draft, cancel):
        number = frames[0].audio[0]
        if number == 1:
            assert third_is_done.wait(30)
        if number == 2:
            third_is_done.set()
        return [Part(frames, Transcript(f"{number:.0f} after {draft.language}", language="de" if number < 3 else "fr"))]

    pieces = [[AudioFrame(0, np.full(FRAME, n, "f"), True)] * count for n, count in enumerate([700] * 4 + [30])]
    heard = [each.transcript.text for each in files._transcribed(pieces, transcribe, workers=2, give_way=None)]
    assert heard == ["0 after ", "1 after de", "2 after de", "3 after de", "4 after fr"]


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


@pytest.mark.parametrize(
    "text",
    [
        "✓ renders the header\n✓ opens the menu\n✗ closes on escape",
        "renders the header ✓\nopens the menu ✗\ncloses on escape ✓",
        "- [x] write the parser\n- [ ] update the manual\n- [x] tag the release",
    ],
)
def test_the_long_pauses_of_a_list_fall_between_its_items_and_never_after_a_mark(text, prepared):
    run("speak", "-o", "list.wav", "-", stdin=text)
    sound = read_audio(Path("list.wav"), RATE)
    frames = sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME)
    pauses_s = np.diff(np.flatnonzero(frames.std(axis=1) > 0.01)) * FRAME / RATE
    assert (pauses_s > 0.45).sum() == 2
    assert np.sort(pauses_s)[-3] < np.sort(pauses_s)[-2] - 0.1


def test_speed(prepared):
    for speed in (1, 2):
        run("speak", "-o", f"{speed}.wav", "--speed", speed, SENTENCE)
    assert soundfile.info("2.wav").duration < 0.8 * soundfile.info("1.wav").duration


def test_a_recording_can_be_piped_in(clip):
    assert words(run("listen", "--file", "/dev/stdin", stdin=clip(SENTENCE).read_bytes()).stdout) == words(SENTENCE)


def test_channels_that_cancel_are_dead_or_are_off_the_scale(clip):
    speech, forms = read_audio(clip(SENTENCE), 16_000), ([1, -1], [0, 0, 0, 1, 0, 0], [1, 1])
    for gains in forms:
        soundfile.write("a.wav", np.outer(speech, gains), 16_000, "FLOAT")
        assert np.abs(read_audio(Path("a.wav"), 16_000) - speech).max() < 1e-4
    soundfile.write("a.wav", np.outer(speech, [32_768, -32_768]), 16_000, "FLOAT")
    assert words(run("listen", "--file", "a.wav").stdout) == words(SENTENCE)


def test_eight_bits_and_a_piped_mp3(clip):
    soundfile.write("a.wav", read_audio(clip(SENTENCE), 11_025), 11_025, "PCM_U8")
    soundfile.write("a.mp3", read_audio(clip(SENTENCE), 44_100), 44_100)
    for done in (
        run("listen", "--file", "a.wav"),
        run("listen", "--file", "/dev/stdin", stdin=Path("a.mp3").read_bytes()),
    ):
        missing = set(words(SENTENCE)[-8:]) - set(words(done.stdout))
        assert len(missing) <= 1 and not done.stderr, done  # in eight bits, a word can go either way


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.mp3", "a.ogg"])
def test_no_part_of_a_file_is_lost_in_silence(name, clip, capsys):
    soundfile.write(name, speech := np.tile(read_audio(clip(SENTENCE), 16_000), 4), 16_000)
    whole = (path := Path(name)).read_bytes()
    assert (len(read_audio(path, 16_000)), capsys.readouterr().err) == (len(speech), "")
    path.write_bytes(whole[: len(whole) * 2 // 3])
    assert 0.4 < len(read_audio(path, 16_000)) / len(speech) < 0.7
    assert "cut short" in capsys.readouterr().err
    path.write_bytes(whole + whole)  # as people join files with `cat`
    is_all_read = len(read_audio(path, 16_000)) >= 2 * len(speech)
    assert is_all_read != ("only its first" in capsys.readouterr().err)


def test_a_flac_of_unknown_length_keeps_its_end(clip):
    soundfile.write("a.flac", speech := read_audio(clip(SENTENCE), 16_000), 16_000)
    with Path("a.flac").open("r+b") as file:
        file.seek(22)  # the count of samples, which an encoder that writes to a pipe leaves at 0
        file.write(bytes(4))
    assert len(read_audio(Path("a.flac"), 16_000)) == len(speech)


def test_a_recording_that_was_cut_off_gives_its_words_and_says_so(clip):
    soundfile.write("a.flac", np.tile(np.pad(read_audio(clip(SENTENCE), 16_000), (0, 32_000)), 2), 16_000)
    Path("a.flac").write_bytes(Path("a.flac").read_bytes()[: Path("a.flac").stat().st_size * 11 // 20])
    done = run("listen", "--file", "a.flac")
    assert (done.returncode, words(done.stdout)) == (0, words(SENTENCE))
    assert done.stderr.startswith("[talk] ") and "cut short" in done.stderr


def test_files_of_which_nothing_can_be_heard(clip):
    wav = clip(SENTENCE).read_bytes()
    for name, content, cause in (
        ("empty.wav", b"", "is empty"),
        ("slow.wav", wav[:24] + (1).to_bytes(4, "little") + wav[28:], "1 samples a second"),
        ("page.mp3", b"<html>" * 500, "no audio"),
        ("memo.m4a", b"\0\0\0\x1cftypM4A " + bytes(500), "no audio"),
    ):
        Path(name).write_bytes(content)
        assert_fails(run("listen", "--file", name), name, cause)
