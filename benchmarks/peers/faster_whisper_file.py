"""faster-whisper's greedy transcript of one file: `faster_whisper_file.py WHISPER_CT2_DIR AUDIO`."""

import sys

import soundfile
import soxr
from faster_whisper import WhisperModel

model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8")
samples, rate = soundfile.read(sys.argv[2], dtype="float32")  # its own decoder breaks on new PyAV
segments, _ = model.transcribe(soxr.resample(samples, rate, 16000), language="en", beam_size=1)
print("".join(segment.text for segment in segments))
