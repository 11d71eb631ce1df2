"""Reading what providers send: audio, errors, and keys that must not be shown."""

import io
import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from talk.errors import TalkError
from talk.net.faults import Fault, Garbled
from talk.net.keys import without_key
from talk.net.pcm import COMPRESSED_SIGNATURES, Decoder
from talk.tts.registry import chosen_voices
from tests.support.commands import BASE
from tests.support.engines import configured
from tests.text.test_languages import every


@given(
    st.sampled_from(["RAW", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "FLAC"]),
    st.integers(1, 2),
    st.integers(1, 90),
    st.sampled_from(["once", "repeated", "no length", "trailer"]),
)
def test_audio_decodes_however_it_is_cut(kind, channels, size, header):
    samples = np.linspace(-0.9, 0.9, 50, dtype="f")
    file = io.BytesIO()
    is_wav = kind not in ("RAW", "FLAC")
    container = "WAV" if is_wav else kind
    frames = np.stack([samples] * (channels if is_wav else 1), axis=1)
    soundfile.write(file, frames, 24_000, kind if is_wav else "PCM_16", format=container)
    data = file.getvalue()
    if is_wav and header == "no length":
        at = data.index(b"data") + 4
        data = data[:at] + bytes(4) + data[at + 4 :]
    elif is_wav and header == "repeated":
        data = data * 2
        samples = np.tile(samples, 2)
    elif is_wav and header == "trailer":
        data += b"LIST\x04\0\0\0INFO"
    decoder = Decoder(24_000)
    decoded = [*(decoder.feed(data[at : at + size]) for at in range(0, len(data), size)), decoder.finish()]
    assert np.allclose(np.concatenate(decoded), samples, atol=1e-4)


@given(st.sampled_from([b"", b"RIFF\0\0\0\0WAVE", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0", b"OggS"]), st.binary(max_size=80))
def test_any_bytes_are_audio_or_are_called_garbled(start, rest):
    decoder = Decoder(24_000)
    try:
        assert np.all(np.abs(np.concatenate([decoder.feed(start + rest), decoder.finish()])) <= 1.5)
    except Garbled:
        assert (start + rest).startswith((b"RIFF", *COMPRESSED_SIGNATURES))


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["error", "detail", "x"]), inner),
    max_leaves=6,
)


@given(JSON, st.sampled_from([400, 422, 503]))
def test_an_error_of_any_shape_is_read_without_the_request_in_it(body, status):
    fault = Fault(status, json.dumps({"detail": [body, {"input": {"message": "my private voice"}}]}))
    assert "private" not in fault.message
    assert (fault.kind == "busy") == (status == 503)


@given(st.text("ab-1*.", min_size=12, max_size=30), st.text("ab '", max_size=10))
def test_neither_a_key_nor_its_ends_are_shown(key, around):
    shown = without_key(f"{around}{key}{around} {key[:8]}…{key[-4:]}", key)
    assert key[:8] not in shown
    assert key[-4:] not in shown


@every("voice", ["http://127.0.0.1:1/x.wav", "/etc/passwd", "../x", "hf://a/b"])
def test_a_voice_is_never_something_for_a_server_to_fetch(voice):
    with pytest.raises(TalkError, match="not the name of a voice"):
        chosen_voices(configured(BASE, tts="pocket", pocket_url="http://127.0.0.1:1", voice=voice))
