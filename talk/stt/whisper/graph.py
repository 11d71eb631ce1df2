"""Turns Whisper's published weights into two ONNX graphs made for conversation.

Unlike the stock exports, the encoder takes a window of any length, the decoder takes several tokens on top of its
cache (which is what checks a draft), and the output layer is int8 like the rest.

Whisper was trained on 30 s at a time, and on a shorter window it loses words or repeats itself. So the keys and values
of 30 s of silence are worked out once and stored in the encoder. Every layer attends to those that lie beyond the
window, as if the silence were there, but only the window's own frames are computed.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from talk.models.onnx_runtime import run_once

CONTRIB = {"DynamicQuantizeMatMul", "FusedMatMul", "Gelu", "MatMulNBits", "MultiHeadAttention"}
# Seven bits: on AVX2 the products of unsigned and signed bytes are summed in pairs, and would overflow with eight.
LARGEST_WEIGHT = 63
BLOCK = 128  # divides the width of every Whisper size
SILENT_LEVEL = -0.6  # of the spectrogram, after speech of the usual loudness
HUSH_STEP = 4  # one frame of the silence is kept for so many, and in the encoder weighs as much

Hush = dict[str, npt.NDArray[np.float32]]


def convert(fetch: Callable[[str], Path], into: Path) -> None:
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(fetch(name), into / name)
    config = json.loads((into / "config.json").read_bytes())
    weights = fetch("model.safetensors")
    silence = np.full((1, config["num_mel_bins"], 2 * config["max_source_positions"]), SILENT_LEVEL, np.float32)
    _encoder(_Graph(weights), config, {}).save(into / "encoder.onnx")
    hush = run_once(into / "encoder.onnx", {"mel": silence})
    _encoder(_Graph(weights), config, hush).save(into / "encoder.onnx")
    later = range(config["decoder_layers"] // 2, config["decoder_layers"])
    aligned = json.loads((into / "generation_config.json").read_bytes()).get("alignment_heads")
    aligned = aligned or [[layer, head] for layer in later for head in range(config["decoder_attention_heads"])]
    _decoder(_Graph(weights), config, aligned).save(into / "decoder.onnx")


def _encoder(g: _Graph, config: dict[str, Any], hush: Hush) -> _Graph:
    """Spectrogram in; out, the keys and values that each layer of the decoder attends to.

    Without `hush`, its own layers' keys and values come out too: those for silence are the `hush`.
    """

    def padded(x: str, name: str, axis: int) -> str:
        if not hush:
            return g.op("Identity", x, outputs=[name])
        kept = hush[name].take(range(0, hush[name].shape[axis], HUSH_STEP), axis)
        end, axes = np.array([kept.shape[axis]], np.int64), np.array([axis], np.int64)
        beyond = g.op("Slice", kept, g.op("Div", length, np.array([HUSH_STEP], np.int64)), end, axes)
        return g.op("Concat", x, beyond, axis=axis, outputs=[name])

    x = g.input("mel", TensorProto.FLOAT, 1, config["num_mel_bins"], "frames")
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        x = g.op("Gelu", g.op("Conv", x, *g.weight_and_bias(name), pads=[1, 1], strides=[stride]))
    x = g.op("Transpose", x, perm=[0, 2, 1])
    length = g.op("Shape", x, start=1, end=2)
    x = g.op("Add", x, g.op("Slice", g.weight("encoder.embed_positions.weight"), np.array([0], np.int64), length))
    weights = ""
    for n in range(config["encoder_layers"]):
        layer = f"encoder.layers.{n}"
        query, key, value = g.own_qkv(x, layer)
        key, value = padded(key, f"own_k{n}", 1), padded(value, f"own_v{n}", 1)
        for name in () if hush else (key, value):
            g.output(name)
        weights = weights or _silence_weights(g, query, key)
        heard = g.op(
            "MultiHeadAttention", query, key, value, "", "", weights, num_heads=config["encoder_attention_heads"]
        )
        x = g.feed_forward(g.op("Add", x, g.linear(heard, f"{layer}.self_attn.out_proj")), layer)
    x = g.norm(x, "encoder.layer_norm")
    heads = config["decoder_attention_heads"]
    by_head = np.array([1, -1, heads, config["d_model"] // heads], np.int64)
    for n in range(config["decoder_layers"]):
        for part in "kv":
            split = g.op("Reshape", g.linear(x, f"decoder.layers.{n}.encoder_attn.{part}_proj"), by_head)
            g.output(padded(g.op("Transpose", split, perm=[0, 2, 1, 3]), f"audio_{part}{n}", 2))
    return g


def _silence_weights(g: _Graph, query: str, key: str) -> str:
    """The attention bias: nothing for the window's own frames, and the log of `HUSH_STEP` for those after them."""
    own, every = (g.op("Shape", each, start=1, end=2) for each in (query, key))
    places = g.op("Range", np.array(0, np.int64), g.op("Squeeze", every), np.array(1, np.int64))
    row = g.op("Where", g.op("Less", places, own), np.zeros(1, np.float32), np.log([HUSH_STEP], dtype=np.float32))
    return g.op("Expand", row, g.op("Concat", np.array([1, 1], np.int64), own, every, axis=0))


def _decoder(g: _Graph, config: dict[str, Any], aligned: list[list[int]]) -> _Graph:
    """New tokens and the cache in; out, for each token its logits and the frame that it heeds, then the longer cache.

    `aligned` are the layers and heads whose attention follows the speech.
    """
    heads, width = config["decoder_attention_heads"], config["d_model"]
    tokens = g.input("tokens", TensorProto.INT64, "beams", "new")
    positions = g.input("positions", TensorProto.INT64, "new")
    embedded = g.op("Gather", g.weight("decoder.embed_tokens.weight").astype(np.float16), tokens)
    placed = g.op("Gather", g.weight("decoder.embed_positions.weight"), positions)
    x = g.op("Add", g.op("Cast", embedded, to=TensorProto.FLOAT), placed)
    g.output("logits")
    g.output("heeded", TensorProto.INT64)
    attentions = []
    for n in range(config["decoder_layers"]):
        layer = f"decoder.layers.{n}"
        past, audio = (
            [g.input(f"{of}_{part}{n}", TensorProto.FLOAT, batch, heads, of, width // heads) for part in "kv"]
            for of, batch in (("past", "beams"), ("audio", "one"))
        )
        outputs = [f"said{n}", g.output(f"present_k{n}"), g.output(f"present_v{n}")]
        inputs = (*g.own_qkv(x, layer), "", "", "", *past)
        said = g.op("MultiHeadAttention", *inputs, num_heads=heads, unidirectional=1, outputs=outputs)
        x = g.op("Add", x, g.linear(said, f"{layer}.self_attn.out_proj"))
        query = g.linear(g.norm(x, f"{layer}.encoder_attn_layer_norm"), f"{layer}.encoder_attn.q_proj")
        # Every beam attends to the same audio, so they go through as one sequence.
        query = g.op("Reshape", query, np.array([1, -1, width], np.int64))
        heard = g.op("Reshape", g.op("MultiHeadAttention", query, *audio, num_heads=heads), g.op("Shape", x))
        x = g.feed_forward(g.op("Add", x, g.linear(heard, f"{layer}.encoder_attn.out_proj")), layer)
        if len(chosen := np.array([head for at, head in aligned if at == n], np.int64)):
            by_head = g.op("Reshape", query, np.array([1, -1, heads, width // heads], np.int64))
            asked = g.op("Gather", g.op("Transpose", by_head, perm=[0, 2, 1, 3]), chosen, axis=1)
            keys = g.op("Gather", audio[0], chosen, axis=1)
            attentions.append(g.op("Softmax", g.op("FusedMatMul", asked, keys, transB=1, alpha=(heads / width) ** 0.5)))
    attention = g.op("ReduceMean", g.op("Concat", *attentions, axis=1), axes=[0, 1], keepdims=0)
    g.op("ArgMax", attention, axis=1, keepdims=0, outputs=["heeded"])
    g.fine_linear(g.norm(x, "decoder.layer_norm"), "decoder.embed_tokens", "logits")
    return g


class _Graph:
    def __init__(self, weights: Path) -> None:
        self._weights: Any = safe_open(weights, "numpy")
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(helper.make_graph([], "whisper", [], []), opset_imports=opsets, ir_version=9)
        self._graph = self._model.graph

    def save(self, path: Path) -> None:
        onnx.save(self._model, path)

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._graph.output.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def op(
        self, kind: str, *inputs: str | npt.NDArray[Any], outputs: list[str] | None = None, **attributes: Any
    ) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = outputs or [f"value{len(self._graph.node)}"]
        domain = "com.microsoft" if kind in CONTRIB else ""
        self._graph.node.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs[0]

    def _constant(self, array: npt.NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str) -> npt.NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(f"model.{name}"), np.float32)

    def weight_and_bias(self, name: str) -> list[npt.NDArray[np.float32]]:
        has_bias = f"model.{name}.bias" in self._weights.keys()  # noqa: SIM118 (not a dict)
        return [self.weight(f"{name}.{part}") for part in ("weight", "bias")[: 1 + has_bias]]

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weight_and_bias(name))

    def linear(self, x: str, name: str) -> str:
        weight, *bias = self.weight_and_bias(name)
        scale = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), 1e-9) / LARGEST_WEIGHT
        weight /= scale[:, None]
        rounded = np.rint(weight, out=weight).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded.T, scale, "", *bias)

    def fine_linear(self, x: str, name: str, output: str) -> None:
        """With a scale for each block of inputs. The output layer's rounding is what most often changes a word."""
        weight = self.weight(f"{name}.weight")
        rows, width = weight.shape
        blocks = weight.reshape(rows, -1, BLOCK)
        scale = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-9) / 127
        rounded = (np.rint(blocks / scale) + 128).astype(np.uint8)
        sizes = {"K": width, "N": rows, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}  # 4: in int8
        self.op("MatMulNBits", x, rounded, scale.ravel(), outputs=[output], **sizes)

    def own_qkv(self, x: str, layer: str) -> list[str]:
        normed = self.norm(x, f"{layer}.self_attn_layer_norm")
        return [self.linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]

    def feed_forward(self, x: str, layer: str) -> str:
        wide = self.op("Gelu", self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        # This one stays in floats: a few of its inputs are so large that eight bits leave nothing for the rest.
        weight, bias = self.weight_and_bias(f"{layer}.fc2")
        return self.op("Add", x, self.op("Add", self.op("MatMul", wide, weight.T), bias))
