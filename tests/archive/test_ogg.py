"""Ogg pages, and the joining of Opus files."""

import io
import random

import numpy as np
import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st

from talk.archive.ogg import join_opus
from talk.archive.ogg_pages import DamagedOgg, Packet, read_packets, write_packets

RATE = 48_000
FULL_PAGE_BYTES = 255 * 255


def packet(size, ends_page=False):
    return Packet(random.Random(size).randbytes(size), size, ends_page)


sizes = st.integers(0, 800) | st.sampled_from([255, 510, FULL_PAGE_BYTES - 1, FULL_PAGE_BYTES, 2 * FULL_PAGE_BYTES + 1])
streams = st.lists(st.builds(packet, sizes, st.booleans()), min_size=1, max_size=8)


def encoded(packets):
    file = io.BytesIO()
    assert write_packets(file, packets) == len(packets)
    return file.getvalue()


def assert_gives_a_start_and_then_our_error(content, packets):
    read = []
    with pytest.raises(DamagedOgg):
        read.extend(read_packets(io.BytesIO(content)))
    assert read == [each.content for each in packets[: len(read)]]


def write_tone(path, hertz, seconds=1, channels=1):
    tone = 0.2 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)
    soundfile.write(path, np.tile(tone[:, None], channels), RATE, "OPUS", format="OGG")
    return path


@given(streams)
@example([packet(0)] * 600)
def test_packets_come_back_as_they_were_written(packets):
    assert list(read_packets(io.BytesIO(encoded(packets)))) == [each.content for each in packets]


@given(streams, st.data())
def test_a_truncated_file_gives_our_error(packets, data):
    content = encoded(packets)
    length = data.draw(st.integers(0, len(content) - 1))
    assert_gives_a_start_and_then_our_error(content[:length], packets)


@given(streams, st.data())
def test_a_changed_byte_gives_our_error(packets, data):
    content = bytearray(encoded(packets))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    assert_gives_a_start_and_then_our_error(content, packets)


@given(st.sampled_from([b"", b"OggS\0"]), st.binary(max_size=400))
def test_other_bytes_give_our_error(start, rest):
    assert_gives_a_start_and_then_our_error(start + rest, [])


def test_libsndfile_decodes_the_joined_file(tmp_path):
    sources = [write_tone(tmp_path / f"{hertz}.opus", hertz) for hertz in (300, 600, 900)]
    stereo = write_tone(tmp_path / "stereo.opus", 450, channels=2)
    unusable = []
    assert join_opus([stereo, *sources], tmp_path / "joined.opus", unusable.append)
    sound, rate = soundfile.read(tmp_path / "joined.opus")
    pitches = [np.abs(np.fft.rfft(part[2000:-2000], rate)).argmax() for part in np.array_split(sound, 3)]
    assert pitches == [300, 600, 900]
    assert len(sound) / rate == pytest.approx(3.05, abs=0.05)
    assert unusable == [stereo]


def test_libsndfile_decodes_packets_that_span_pages(tmp_path):
    source = write_tone(tmp_path / "source.opus", 300)
    with source.open("rb") as file:
        identification, comments, *audio = read_packets(file)
    padded_comments = comments + bytes(FULL_PAGE_BYTES)
    source.write_bytes(encoded([Packet(content, 0) for content in (identification, padded_comments, *audio)]))
    assert join_opus([source], tmp_path / "joined.opus", pytest.fail)
    assert len(soundfile.read(tmp_path / "joined.opus")[0]) / RATE == pytest.approx(1, abs=0.05)


def test_a_truncated_file_is_joined_as_far_as_it_is_whole(tmp_path):
    source = write_tone(tmp_path / "source.opus", 300, seconds=5)
    source.write_bytes(source.read_bytes()[:-100])
    assert join_opus([source], tmp_path / "joined.opus", pytest.fail)
    assert 3 < len(soundfile.read(tmp_path / "joined.opus")[0]) / RATE <= 5


def test_the_target_is_kept_if_there_is_nothing_to_join(tmp_path):
    folder = tmp_path / "session"
    folder.mkdir()
    source, target = folder / "source.opus", folder / "joined.opus"
    source.write_bytes(b"not Opus")
    target.write_bytes(b"the last merge")
    assert not join_opus([source], target, lambda _: None)
    assert target.read_bytes() == b"the last merge"
    assert set(folder.iterdir()) == {source, target}
