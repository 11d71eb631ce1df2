"""faster-whisper's greedy transcript of one file: `faster_whisper_file.py WHISPER_CT2_DIR AUDIO`."""

import sys

from faster_whisper import WhisperModel

model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8")
segments, _ = model.transcribe(sys.argv[2], language="en", beam_size=1)
print("".join(segment.text for segment in segments))
