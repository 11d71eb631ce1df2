"""Writes recordings in the containers that phones, browsers and cameras make."""

import av
import numpy as np

from talk.audio.files import read_audio

MEDIA_RATE = 48_000


def write_media(name, speech_path, container, codec, has_video=False, delay_s=0, options=None):
    """Writes the speech in stereo. With `delay_s`, the sound starts so long after the picture."""
    speech = read_audio(speech_path, MEDIA_RATE)
    with av.open(name, "w", container, options=options) as file:
        video = file.add_stream("mpeg4", 1, width=32, height=32) if has_video else None
        audio = file.add_stream(codec, MEDIA_RATE, layout="stereo")
        if video:
            for _ in range(delay_s + len(speech) // MEDIA_RATE):
                file.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            file.mux(video.encode())
        frame = av.AudioFrame.from_ndarray(np.stack([speech, speech]), "fltp", "stereo")
        frame.sample_rate = MEDIA_RATE
        frame.pts = delay_s * MEDIA_RATE
        file.mux([*audio.encode(frame), *audio.encode()])
