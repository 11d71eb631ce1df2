"""`listen --file` on any kind of recording, and on files that name others."""

import io
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from talk.audio import headers
from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.errors import TalkError
from talk.text.words import words
from tests.support.commands import assert_fails, run
from tests.support.media import write_media

SENTENCE = "The build finished a minute ago and everything passed."
KINDS = {
    "memo.m4a": ("ipod", "aac"),
    "memo.aac": ("adts", "aac"),
    "call.webm": ("webm", "libopus"),
    "film.mp4": ("mp4", "aac", True),
    "misnamed.ogg": ("ipod", "aac"),
    "named like a playlist.m3u8": ("mp3", "libmp3lame"),
}


def assert_heard(done):
    assert (done.returncode, words(done.stdout), done.stderr) == (0, words(SENTENCE), "")


def test_every_container_gives_the_same_text(clip):
    for name, kind in KINDS.items():
        write_media(name, clip(SENTENCE), *kind)
        assert_heard(run("listen", "--file", name))


def test_a_pipe_may_bring_a_wav_of_unknown_size_or_an_m4a_with_its_index_last(clip):
    wav = clip(SENTENCE).read_bytes()
    write_media("memo.m4a", clip(SENTENCE), "ipod", "aac")
    Path("-").write_text("not what is meant")
    for content in (wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:], Path("memo.m4a").read_bytes()):
        assert_heard(run("listen", "--file", "-", stdin=content))
    assert_fails(run("listen", "--file", "-"), "standard input is empty")


@pytest.mark.parametrize("stated_bytes", [0, 20_000])
def test_a_killed_recorders_wav_gives_all_its_text_and_a_note(stated_bytes, clip):
    wav = clip(SENTENCE).read_bytes()
    sizes = struct.pack("<I", 36 + stated_bytes), struct.pack("<I", stated_bytes)
    Path("a.wav").write_bytes(wav[:4] + sizes[0] + wav[8:40] + sizes[1] + wav[44:])
    done = run("listen", "--file", "a.wav")
    assert (done.returncode, words(done.stdout)) == (0, words(SENTENCE))
    assert done.stderr.startswith("[talk] ") and "unfinished" in done.stderr


def test_times_in_a_video_count_from_its_first_picture(clip):
    write_media("film.mkv", clip(SENTENCE), "matroska", "aac", has_video=True, delay_s=5)
    (segment,) = json.loads(run("listen", "--json", "--file", "film.mkv").stdout)["segments"]
    assert segment["start"] == pytest.approx(5, abs=0.4)


@pytest.mark.parametrize("kind", [("matroska", "libopus", True), ("ipod", "aac", False, 0, {"movflags": "faststart"})])
def test_a_container_that_is_cut_short_says_so(kind, clip, capsys):
    soundfile.write("long.wav", np.tile(read_audio(clip(SENTENCE), RATE), 4), RATE)
    write_media("a", Path("long.wav"), *kind)
    whole = Path("a").read_bytes()
    assert len(read_audio(Path("a"), RATE)) and not capsys.readouterr().err
    Path("a").write_bytes(whole[: len(whole) * 2 // 3])
    assert len(read_audio(Path("a"), RATE)) and "cut short" in capsys.readouterr().err


@pytest.mark.parametrize(("container", "codec"), [("MAT5", "PCM_16"), ("HTK", "PCM_16"), ("WAV", "G721_32")])
def test_a_format_that_only_libsndfile_has(container, codec, clip):
    speech = read_audio(clip(SENTENCE), RATE)
    soundfile.write("a", speech, RATE, codec, format=container)
    assert np.corrcoef(read_audio(Path("a"), RATE)[: len(speech)], speech)[0, 1] > 0.95


def with_external_sound(movie, path):
    """Turns a movie's reference to its own data into an alias of another file. Its index must come last."""
    alias = bytes(130) + struct.pack(">hh", 1, 1) + bytes(16)
    target = str(path).replace("/", ":").encode()
    target += bytes(len(target) % 2)
    alias += struct.pack(">hH", 2, len(target)) + target + struct.pack(">hH", -1, 0)
    entry_at = movie.index(b"dref") + 12
    changed = bytearray(movie[:entry_at] + struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size_at = movie.index(box, movie.rindex(b"moov")) - 4
        struct.pack_into(">I", changed, size_at, struct.unpack_from(">I", movie, size_at)[0] + len(alias))
    return bytes(changed) + movie[entry_at + 12 :]


def test_no_playlist_or_address_in_a_file_is_followed(clip, tmp_path):
    write_media("secret.aac", clip(SENTENCE), "adts", "aac")
    write_media("secret.mov", clip(SENTENCE), "mov", "aac")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        files = {"reference.mov": with_external_sound(Path("secret.mov").read_bytes(), tmp_path / "secret.mov")}
        for n, target in enumerate(("secret.aac", f"http://127.0.0.1:{port}/secret.aac")):
            files |= {
                f"{n}.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{target}\n#EXT-X-ENDLIST\n".encode(),
                f"{n}.wav": f"ffconcat version 1.0\nfile '{target}'\n".encode(),
                f"{n}.mpd": (
                    '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period><AdaptationSet '
                    f'mimeType="audio/mp4"><Representation id="1"><BaseURL>{target}</BaseURL></Representation>'
                    "</AdaptationSet></Period></MPD>"
                ).encode(),
            }
        files["a.sdp"] = f"v=0\nc=IN IP4 127.0.0.1\nm=audio {port} RTP/AVP 0\n".encode()
        for name, content in files.items():
            Path(name).write_bytes(content)
            done = run("listen", "--file", name)
            assert "build" not in done.stdout
            assert_fails(done, name)
        for address in (f"http://127.0.0.1:{port}/secret.aac", "concat:secret.aac|secret.aac"):
            assert_fails(run("listen", "--file", address), "cannot read")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_ffmpegs_libraries_wait_for_a_file():
    modules = "talk.cli.listen, talk.service.server, talk.stt.files, talk.archive.playback, talk.audio.cues"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('av' in sys.modules)"], check=True)


@given(st.sampled_from([b"RIFF\0\0\0\0WAVE", b"RIFF\0\0\0\0WAVEdata", b"RF64", b"riff", b"OggS", b""]), st.binary())
def test_any_header_can_be_inspected(start, rest):
    found = headers.inspect(io.BytesIO(start + rest))
    assert not (found.is_cut_short and found.is_unfinished)


def test_a_damaged_file_gives_sound_or_a_plain_error(clip):
    chance = np.random.default_rng(0)
    for kind in [*KINDS.values(), ("wav", "pcm_s16le"), ("flac", "flac"), ("ogg", "libopus")]:
        write_media("whole", clip(SENTENCE), *kind)
        whole = np.fromfile("whole", np.uint8)
        for reach in (60, 600, len(whole)) * 3:
            damaged = whole.copy()
            damaged[chance.integers(reach, size=4)] = chance.integers(256, size=4)
            damaged.tofile("damaged")
            try:
                assert np.isfinite(read_audio(Path("damaged"), RATE)).all()
            except TalkError as error:
                assert "damaged" in str(error)
