"""Set-up runs this module in a new environment, and keeps the old one unless every compiled library loads."""

from importlib import import_module

from talk.process import tune

# Not sounddevice: talk is of use without PortAudio, which on Linux is installed afterwards.
COMPILED = (
    "av", "onnx", "onnxruntime", "opencc", "piper_tts", "psutil", "pywebrtc_audio", "soundfile",
    "soxr", "xllamacpp",
)  # fmt: skip

if __name__ == "__main__":
    tune()
    for name in (*COMPILED, "talk.cli"):
        import_module(name)
