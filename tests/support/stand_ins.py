"""What stands in for an engine: a loopback server, or a tiny model with the inputs and outputs of the real one."""

import asyncio
import json
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import onnx
import pytest

from talk.net import event_loop
from talk.net import provider as net
from talk.tts.kokoro import graph as kokoro_graph
from tests.support.commands import BASE
from tests.support.engines import configured
from tests.support.providers import HEARD, Provider, tone

HEADER = '<ir_version: 9, opset_import: ["" : 18]>'


@pytest.fixture
def serve(monkeypatch):
    """Starts the stand-in of that name. It has `chosen`, the settings that point at it."""
    monkeypatch.setattr(net, "BACKOFF_S", (0, 0))
    started = []

    def start(name, **more):
        started.append(server := Provider(name))
        server.chosen = configured(BASE, **{"engine_timeout_s": 60} | server.settings | more)
        return server

    async def stop_warming():
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()

    yield start
    event_loop.awaited(stop_warming())
    for server in started:
        server.close()


def save(path, graph):
    onnx.save(onnx.parser.parse_model(HEADER + graph), path)


def kokoro(folder, monkeypatch):
    """A tone of four frames a phoneme at speed 1, whose RMS is the style's level.

    Like the real model, it is normalized over the whole clause, and has the tensors at which talk splits it.
    """
    durations = f'"{kokoro_graph.DURATIONS}"'
    features, pitch, phases = (f'"{name}"' for name in kokoro_graph.FRAMES.values())
    save(
        folder / "model.onnx",
        f"""g (int64[1, n] input_ids, float[1, 256] style, float[1] speed) => (float[1, m] waveform)
            <float zero = {{0}}, float one = {{1}}, float[1] two = {{2}}, int64[1] time = {{2}},
             int64[3] row = {{1, 1, -1}}, int64[2] flat = {{1, -1}}, float[3] to_samples = {{1, 1, 300}}> {{
            steps = Div(two, speed)
            shape = Shape(input_ids)
            {durations} = Expand(steps, shape)
            total_steps = ReduceSum<keepdims = 0>({durations})
            total_frames = Add(total_steps, total_steps)
            frame_numbers = Range(zero, total_frames, one)
            {pitch} = Reshape(frame_numbers, row)
            {features} = Add({pitch}, {pitch})
            {phases} = Add({features}, {pitch})
            first_sum = Add({pitch}, {features})
            angles = Add(first_sum, {phases})
            finer = Resize<mode = "linear">(angles, , to_samples)
            tone = Sin(finer)
            squares = Mul(tone, tone)
            variance = ReduceMean(squares, time)
            deviation = Sqrt(variance)
            normalized = Div(tone, deviation)
            level = ReduceMax<keepdims = 0>(style)
            samples = Mul(normalized, level)
            waveform = Reshape(samples, flat)
        }}""",
    )
    vocabulary = {chr(code): code for code in range(32, 0x2FF)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
    for level, name in ((0.25, "af_heart"), (0.5, "ef_dora")):
        np.full((510, 256), level, "<f4").tofile(folder / f"{name}.bin")
    monkeypatch.setattr("talk.models.hub.download", lambda repo, name, *_: folder / name.rpartition("/")[2])
    return {"models_dir": str(folder / "models")}


def parakeet(folder, monkeypatch):
    """For the real onnx-asr: each token calls for the next word, and the last for blanks."""
    (export := folder / "export").mkdir()
    tokens = [*(f"▁{word}" for word in HEARD.split()), "<blk>"]
    (export / "vocab.txt").write_text("".join(f"{token} {n}\n" for n, token in enumerate(tokens)), "utf-8")
    (export / "config.json").write_text('{"features_size": 128, "subsampling_factor": 8}')
    save(
        export / "encoder-model.onnx",
        """g (float[b, 128, t] audio_signal, int64[b] length) => (float[b, 128, t] outputs, int64[b] encoded_lengths) {
            outputs = Identity(audio_signal)
            encoded_lengths = Identity(length)
        }""",
    )
    count = len(tokens)
    table = np.hstack([9 * np.roll(np.eye(count), 1, axis=1), np.tile([0, 9], (count, 1))])  # then the step: 1
    save(
        export / "decoder_joint-model.onnx",
        f"""g (float[1, 128, 1] encoder_outputs, int32[1, 1] targets, int32[1] target_length,
               float[1, 1, 1] input_states_1, float[1, 1, 1] input_states_2)
            => (float[1, 1, {count + 2}] outputs, float[1, 1, 1] output_states_1, float[1, 1, 1] output_states_2) {{
            table = Constant<value = float[{count}, {count + 2}] {{{", ".join(map(str, table.ravel()))}}}>()
            outputs = Gather(table, targets)
            output_states_1 = Identity(input_states_1)
            output_states_2 = Identity(input_states_2)
        }}""",
    )
    return {"stt": "local", "stt_model": str(export), "models_dir": str(folder / "models")}


def pocket(folder, monkeypatch):
    class TTSModel:
        sample_rate = 24_000

        @classmethod
        def load_model(cls, language):
            assert language == "english"
            return cls()

        def get_state_for_audio_prompt(self, voice):
            return {"alba": "state"}[voice]

        def generate_audio_stream(self, state, text, stop):
            assert state == "state"
            return (tone(word, self.sample_rate) for word in text.split() if not stop.is_set())

    module = ModuleType("pocket_tts")
    module.TTSModel, module.__spec__ = TTSModel, ModuleSpec("pocket_tts", None)
    monkeypatch.setitem(sys.modules, "pocket_tts", module)
    return {"models_dir": str(folder / "models")}
