"""Text to speech. Each voice engine is a module here that offers an `ENGINE`, and `registry` lists them.

This is a whole engine. Its row in `VOICE_ENGINES` has a function that imports it only when it is used.

    class Hum(Synthesizer):
        rate = 16_000

        def synthesize(self, text, how=PLAIN):
            yield Speech(0.2 * np.sin(np.arange(8000, dtype=np.float32) / 5))

    ENGINE = VoiceEngine(VoiceSettings, create=lambda settings, folders: Hum())

An engine with weights gives `models`, and `create` then gets their folders. One with an address or a key gets a group
in `settings/providers.py`, and one on a server derives from a class in `remote.py`, which has the connections, retries
and errors. A variant of OpenAI's speech route needs only its row and a preset in `openai_presets.py`.
`tests/net/test_engine_contract.py` fails until it knows the engine.

A recognizer in `talk/stt` is the same, with a `Recognizer`, a `RecognizerEngine` and a row in `RECOGNIZERS`.
"""
