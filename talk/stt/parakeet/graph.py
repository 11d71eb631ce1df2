"""Turns Parakeet TDT's published weights into three ONNX graphs: the encoder, the predictor and the joint network.

The encoder is a FastConformer, which gives a vector for each 80 ms of audio. The predictor is an LSTM over the tokens
so far. From one vector of each, the joint network gives the next token and the number of frames to move on.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from onnx import TensorProto

from talk.models.graph_builder import OMITTED, GraphBuilder, integers

MOST_FRAMES = 400  # of the encoder, which is 32 s
POSITION_BASE = 10_000.0  # of the sinusoids that stand for a distance between two frames
BATCH_NORM_EPSILON = 1e-5
ONNX_GATE_ORDER = [0, 3, 1, 2]  # an LSTM's input, output, forget and cell gates, by their places in PyTorch's order

Config = dict[str, Any]  # the content of the model's `config.json`, or its `encoder_config`


def convert(fetch: Callable[[str], Path], into: Path) -> None:
    """Fills the folder with a prepared model. `fetch` gives the path of each published file by its name."""
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(fetch(name), into / name)
    config = json.loads((into / "config.json").read_bytes())
    weights = fetch("model.safetensors")
    _encoder(GraphBuilder(weights), config["encoder_config"]).save_with_weights_apart(into / "encoder.onnx")
    _predictor(GraphBuilder(weights), config).save(into / "predictor.onnx")
    _joint(GraphBuilder(weights), config).save(into / "joint.onnx")


def _encoder(graph: GraphBuilder, config: Config) -> GraphBuilder:
    """Builds the graph that turns a spectrogram into the vectors that the joint network takes."""
    x = _subsample(graph, config)
    length = graph.op("Shape", x, start=1, end=2)
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layers.{index}"
        x = graph.op("Add", x, _half_feed_forward(graph, x, layer, number=1))
        x = graph.op("Add", x, _self_attention(graph, config, x, layer, length))
        x = graph.op("Add", x, _convolution(graph, config, x, layer))
        x = graph.op("Add", x, _half_feed_forward(graph, x, layer, number=2))
        x = graph.layer_norm(x, f"{layer}.norm_out")
    graph.op("Identity", graph.float_linear(x, "encoder_projector"), outputs=[graph.output("encoded")])
    return graph


def _subsample(graph: GraphBuilder, config: Config) -> str:
    """Adds the encoder's input, and the three strided convolutions that leave one frame in eight."""
    name = "encoder.subsampling"
    halving: dict[str, Any] = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    x = graph.input("mel", TensorProto.FLOAT, 1, 1, "frames", config["num_mel_bins"])
    x = graph.op("Relu", graph.op("Conv", x, *graph.weight_and_bias(f"{name}.layers.0"), **halving))
    for depthwise in (2, 5):
        weight_and_bias = graph.weight_and_bias(f"{name}.layers.{depthwise}")
        x = graph.op("Conv", x, *weight_and_bias, group=config["subsampling_conv_channels"], **halving)
        x = graph.op("Relu", graph.op("Conv", x, *graph.weight_and_bias(f"{name}.layers.{depthwise + 1}")))
    by_frame = graph.op("Transpose", x, perm=[0, 2, 1, 3])
    return graph.float_linear(graph.op("Reshape", by_frame, integers(0, 0, -1)), f"{name}.linear")


def _half_feed_forward(graph: GraphBuilder, x: str, layer: str, number: int) -> str:
    """Adds one of a layer's two feed-forward networks, each of which counts for a half."""
    name = f"{layer}.feed_forward{number}"
    normalized = graph.layer_norm(x, f"{layer}.norm_feed_forward{number}")
    hidden = _swish(graph, graph.linear(normalized, f"{name}.linear1"))
    return graph.quantized_product(hidden, graph.weight(f"{name}.linear2.weight") / np.float32(2))


def _self_attention(graph: GraphBuilder, config: Config, x: str, layer: str, length: str) -> str:
    """Adds a layer's attention, which scores each pair of frames by their content and by their distance."""
    name = f"{layer}.self_attn"
    normalized = graph.layer_norm(x, f"{layer}.norm_self_att")
    query, key, value = (graph.linear(normalized, f"{name}.{part}_proj") for part in "qkv")
    by_distance = _scores_by_distance(graph, config, query, name, length)
    content_query = graph.op("Add", query, graph.weight(f"{name}.bias_u").ravel())
    heads = config["num_attention_heads"]
    attended = graph.op("MultiHeadAttention", content_query, key, value, OMITTED, OMITTED, by_distance, num_heads=heads)
    return graph.linear(attended, f"{name}.o_proj")


def _scores_by_distance(graph: GraphBuilder, config: Config, query: str, name: str, length: str) -> str:
    """Adds the attention bias, of the shape (1, head, time, time)."""
    heads = config["num_attention_heads"]
    keys = _distance_keys(graph, config, name, length)
    distance_query = graph.op("Add", query, graph.weight(f"{name}.bias_v").ravel())
    by_head = graph.op("Reshape", distance_query, integers(0, 0, heads, -1))
    scores = graph.op("MatMul", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]), keys)

    # Frame i's score for frame j stands in row i, at column `length - i + j`. Cutting the same numbers into rows that
    # are one shorter moves each row one place further than the last, which puts that score at column j.
    flat = graph.op("Reshape", scores, integers(1, heads, -1))
    from_first = graph.op("Slice", flat, length, integers(np.iinfo(np.int64).max), integers(2))
    shape = graph.op("Concat", integers(1, heads), length, integers(-1), axis=0)
    return graph.op("Slice", graph.op("Reshape", from_first, shape), integers(0), length, integers(3))


def _distance_keys(graph: GraphBuilder, config: Config, name: str, length: str) -> str:
    """Adds the keys of the distances from `length` down to `1 - length`, as (head, width of a head, distance).

    They do not depend on the audio, so those of every distance are worked out now.
    """
    width = config["hidden_size"]
    heads = config["num_attention_heads"]
    distances = np.arange(MOST_FRAMES, -MOST_FRAMES, -1)
    angles = distances[:, None] * POSITION_BASE ** (-np.arange(0, width, 2) / width)
    sinusoids = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(distances), width)
    keys = graph.weight(f"{name}.relative_k_proj.weight") @ sinusoids.T.astype(np.float32)
    keys = keys.reshape(heads, -1, len(distances)) * (heads / width) ** 0.5

    scales = np.abs(keys).max(axis=2, keepdims=True) / np.iinfo(np.int8).max
    stored = np.rint(keys / scales).astype(np.int8)
    start = graph.op("Sub", integers(MOST_FRAMES), length)
    end = graph.op("Add", integers(MOST_FRAMES), length)
    needed = graph.op("Slice", stored, start, end, integers(2))
    return graph.op("Mul", graph.op("Cast", needed, to=TensorProto.FLOAT), scales)


def _convolution(graph: GraphBuilder, config: Config, x: str, layer: str) -> str:
    """Adds a layer's convolution over time, between two linear layers."""
    name = f"{layer}.conv"
    normalized = graph.layer_norm(x, f"{layer}.norm_conv")
    doubled = graph.quantized_product(normalized, graph.weight(f"{name}.pointwise_conv1.weight")[:, :, 0])
    value, gate = f"{name}.value", f"{name}.gate"
    graph.op("Split", doubled, axis=2, outputs=[value, gate])
    gated = graph.op("Mul", value, graph.op("Sigmoid", gate))

    reach = config["conv_kernel_size"] // 2
    by_channel = graph.op("Transpose", gated, perm=[0, 2, 1])
    kernel_and_bias = _with_batch_norm(graph, name)
    convolved = graph.op("Conv", by_channel, *kernel_and_bias, group=config["hidden_size"], pads=[reach, reach])
    activated = _swish(graph, graph.op("Transpose", convolved, perm=[0, 2, 1]))
    return graph.quantized_product(activated, graph.weight(f"{name}.pointwise_conv2.weight")[:, :, 0])


def _with_batch_norm(graph: GraphBuilder, name: str) -> list[npt.NDArray[np.float32]]:
    """Returns the depthwise convolution's kernel and bias, with the normalization that follows it folded in."""
    gain, bias = graph.weight_and_bias(f"{name}.norm")
    scale = gain / np.sqrt(graph.weight(f"{name}.norm.running_var") + BATCH_NORM_EPSILON)
    kernel = graph.weight(f"{name}.depthwise_conv.weight") * scale[:, None, None]
    return [kernel, bias - graph.weight(f"{name}.norm.running_mean") * scale]


def _swish(graph: GraphBuilder, x: str) -> str:
    return graph.op("Mul", x, graph.op("Sigmoid", x))


def _predictor(graph: GraphBuilder, config: Config) -> GraphBuilder:
    """Builds the graph that takes tokens and the LSTM's state. It gives a vector after each, and the new state."""
    width = config["decoder_hidden_size"]
    tokens = graph.input("tokens", TensorProto.INT64, "new", "batch")
    embeddings = graph.weight("decoder.embedding.weight").astype(np.float16)
    x = graph.op("Cast", graph.op("Gather", embeddings, tokens), to=TensorProto.FLOAT)
    predicted = graph.output("predicted")
    for index in range(config["num_decoder_layers"]):
        state = [graph.input(f"{part}{index}", TensorProto.FLOAT, 1, "batch", width) for part in ("hidden", "cell")]
        outputs = [f"lstm{index}", *(graph.output(f"next_{name}") for name in state)]
        weights = [_by_onnx_gates(graph, f"weight_{source}_l{index}") for source in ("ih", "hh")]
        biases = np.hstack([_by_onnx_gates(graph, f"bias_{source}_l{index}") for source in ("ih", "hh")])
        lengths = OMITTED
        x = graph.op("LSTM", x, *weights, biases, lengths, *state, hidden_size=width, outputs=outputs)
        x = graph.op("Squeeze", x, integers(1))  # there is only one direction
    graph.op("Identity", graph.float_linear(x, "decoder.decoder_projector"), outputs=[predicted])
    return graph


def _by_onnx_gates(graph: GraphBuilder, name: str) -> npt.NDArray[np.float32]:
    """Reads one of the LSTM's tensors, in the layout that ONNX has for it."""
    gates = np.split(graph.weight(f"decoder.lstm.{name}"), len(ONNX_GATE_ORDER))
    return np.concatenate([gates[place] for place in ONNX_GATE_ORDER])[None]


def _joint(graph: GraphBuilder, config: Config) -> GraphBuilder:
    """Builds the graph from sums of an encoded and a predicted vector to the logits of the tokens and durations."""
    sums = graph.input("sums", TensorProto.FLOAT, "pairs", config["decoder_hidden_size"])
    graph.finely_quantized_linear(graph.op("Relu", sums), "joint.head", "unbiased")
    graph.op("Add", "unbiased", graph.weight("joint.head.bias"), outputs=[graph.output("logits")])
    return graph
