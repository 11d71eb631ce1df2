"""Turns Whisper's published weights into two ONNX graphs made for conversation.

Unlike the stock exports, the encoder takes a window of any length, the decoder takes several tokens on top of its
cache (which is what checks a draft), and the output layer is int8 like the rest.

Whisper was trained on 30 s at a time, and on a shorter window it loses words or repeats itself. So the keys and values
of 30 s of silence are worked out once and stored in the encoder. Every layer attends to those that lie beyond the
window, as if the silence were there, but only the window's own frames are computed.

Only every fourth frame of that silence is stored, so in the encoder each must weigh four times as much. An attention
bias would do that, but onnxruntime then cannot use flash attention, which is twice as quick on a long window. So each
head of the queries and keys has one more dimension: 1 in a query, 0 in the window's keys, and the bias in stored keys.
"""

import json
import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from onnx import TensorProto

from talk.models.graph_builder import OMITTED, integers
from talk.models.onnx_runtime import run_once
from talk.models.safetensors_files import fetch_weights
from talk.stt.whisper.layers import WhisperGraph

SILENT_LEVEL = -0.6  # of the spectrogram, after speech of the usual loudness
SILENCE_STRIDE = 4  # one frame of the silence is kept for so many, and in the encoder weighs as much
MEL_FRAMES_PER_POSITION = 2  # the stride of the encoder's second convolution
NO_BIASES_OR_MASK = (OMITTED,) * 3  # the inputs of MultiHeadAttention that follow the query, key and value

Config = dict[str, Any]  # the content of the model's `config.json`
Silence = dict[str, npt.NDArray[np.float32]]  # the keys and values of 30 s of silence, by their names in the graph


def convert(fetch: Callable[[str], Path], into: Path) -> None:
    """Fills the folder with a prepared model. `fetch` gives the path of each published file by its name."""
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(fetch(name), into / name)
    config = json.loads((into / "config.json").read_bytes())
    weights = fetch_weights(fetch)

    # The encoder is built twice. The first one serves only to work out the silence that the second one stores.
    encoder_path = into / "encoder.onnx"
    _encoder(WhisperGraph(weights), config, silence={}).save(encoder_path)
    window_frames = MEL_FRAMES_PER_POSITION * config["max_source_positions"]
    silent_mel = np.full((1, config["num_mel_bins"], window_frames), SILENT_LEVEL, np.float32)
    silence = run_once(encoder_path, {"mel": silent_mel})
    _add_attention_bias(silence, config)
    _encoder(WhisperGraph(weights), config, silence).save(encoder_path)

    _decoder(WhisperGraph(weights), config, _alignment_heads(into, config)).save(into / "decoder.onnx")


def _alignment_heads(folder: Path, config: Config) -> list[list[int]]:
    """Returns each layer and head whose attention follows the speech. Failing a list, it is all of the later half."""
    generation_config = json.loads((folder / "generation_config.json").read_bytes())
    published = generation_config.get("alignment_heads") or []
    # A distilled model may keep its teacher's list, though it has fewer layers.
    present = [
        [layer, head]
        for layer, head in published
        if layer < config["decoder_layers"] and head < config["decoder_attention_heads"]
    ]
    if present:
        return present
    later_layers = range(config["decoder_layers"] // 2, config["decoder_layers"])
    return [[layer, head] for layer in later_layers for head in range(config["decoder_attention_heads"])]


def _encoder(graph: WhisperGraph, config: Config, silence: Silence) -> WhisperGraph:
    """Builds the graph that turns a spectrogram into the keys and values that each layer of the decoder attends to.

    With an empty `silence`, its own layers' keys and values come out too, so that a run on silence gives them all.
    """
    x, length = _embed_spectrogram(graph, config)

    def extend_with_silence(tensor: str, name: str, time_axis: int) -> str:
        """Appends the stored frames that lie beyond the window to a tensor of keys or values, and names the result."""
        if not silence:
            return graph.op("Identity", tensor, outputs=[name])
        every_frame = silence[name]
        stored = every_frame.take(range(0, every_frame.shape[time_axis], SILENCE_STRIDE), time_axis)
        start = graph.op("Div", length, integers(SILENCE_STRIDE))
        beyond = graph.op("Slice", stored, start, integers(stored.shape[time_axis]), integers(time_axis))
        return graph.op("Concat", tensor, beyond, axis=time_axis, outputs=[name])

    heads = config["encoder_attention_heads"]
    for index in range(config["encoder_layers"]):
        layer = f"encoder.layers.{index}"
        query, key, value = _widened_attention_inputs(graph, x, layer, heads)
        key = extend_with_silence(key, f"own_k{index}", time_axis=1)
        value = extend_with_silence(value, f"own_v{index}", time_axis=1)
        if not silence:
            graph.output(key)
            graph.output(value)
        attended = graph.op("MultiHeadAttention", query, key, value, num_heads=heads, scale=_attention_scale(config))
        x = graph.op("Add", x, graph.linear(attended, f"{layer}.self_attn.out_proj"))
        x = graph.feed_forward(x, layer)
    x = graph.layer_norm(x, "encoder.layer_norm")

    for index in range(config["decoder_layers"]):
        for part in "kv":
            projected = graph.linear(x, f"decoder.layers.{index}.encoder_attn.{part}_proj")
            by_head = _split_heads(graph, projected, config)
            graph.output(extend_with_silence(by_head, f"audio_{part}{index}", time_axis=2))
    return graph


def _embed_spectrogram(graph: WhisperGraph, config: Config) -> tuple[str, str]:
    """Adds the encoder's input, convolutions and positions. Returns the embedded frames, and their number."""
    x = graph.input("mel", TensorProto.FLOAT, 1, config["num_mel_bins"], "frames")
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", MEL_FRAMES_PER_POSITION)):
        convolved = graph.op("Conv", x, *graph.weight_and_bias(name), pads=[1, 1], strides=[stride])
        x = graph.op("Gelu", convolved)
    x = graph.op("Transpose", x, perm=[0, 2, 1])
    length = graph.op("Shape", x, start=1, end=2)
    positions = graph.op("Slice", graph.weight("encoder.embed_positions.weight"), integers(0), length)
    return graph.op("Add", x, positions), length


def _widened_attention_inputs(graph: WhisperGraph, x: str, layer: str, heads: int) -> list[str]:
    """Adds an encoder layer's query, key and value. Each head of the query ends in a 1, and each of the key in a 0."""
    normalized = graph.layer_norm(x, f"{layer}.self_attn_layer_norm")
    query_weight, query_bias = graph.weight_and_bias(f"{layer}.self_attn.q_proj")
    key_weight = graph.weight(f"{layer}.self_attn.k_proj.weight")
    head_width = len(query_bias) // heads
    head_ends = head_width * np.arange(1, heads + 1)
    query_weight = np.insert(query_weight, head_ends, 0, axis=0)
    query_bias = np.insert(query_bias, head_ends, 1)
    key_weight = np.insert(key_weight, head_ends, 0, axis=0)
    return [
        graph.quantized_product(normalized, query_weight, query_bias),
        graph.quantized_product(normalized, key_weight),
        graph.linear(normalized, f"{layer}.self_attn.v_proj"),
    ]


def _add_attention_bias(silence: Silence, config: Config) -> None:
    """Writes into the last dimension of each head of the encoder's keys what makes them weigh `SILENCE_STRIDE`."""
    widened_head = config["d_model"] // config["encoder_attention_heads"] + 1
    bias = np.log(SILENCE_STRIDE) / _attention_scale(config)
    for index in range(config["encoder_layers"]):
        silence[f"own_k{index}"][..., widened_head - 1 :: widened_head] = bias


def _attention_scale(config: Config) -> float:
    """Returns the factor on attention's scores. Whisper's encoder and decoder have heads of the same width."""
    return math.sqrt(config["encoder_attention_heads"] / config["d_model"])


def _decoder(graph: WhisperGraph, config: Config, alignment_heads: list[list[int]]) -> WhisperGraph:
    """Builds the graph that takes new tokens, the encoded audio and the cache.

    It gives the logits after each new token, the frame that each attends to most, and then the longer cache.
    """
    x = _embed_tokens(graph)
    logits = graph.output("logits")
    attended_frames = graph.output("heeded", TensorProto.INT64)  # the name that prepared models have for it
    alignments = []
    for index in range(config["decoder_layers"]):
        past = _key_and_value_inputs(graph, config, "past", index, batch="beams")
        audio_keys, audio_values = _key_and_value_inputs(graph, config, "audio", index, batch="one")
        x = _causal_self_attention(graph, config, x, index, past)
        x, weights = _cross_attention(graph, config, x, index, audio_keys, audio_values)
        x = graph.feed_forward(x, f"decoder.layers.{index}")
        heads = [head for layer, head in alignment_heads if layer == index]
        if heads:
            alignments.append(graph.op("Gather", weights, integers(*heads), axis=1))

    all_alignments = graph.op("Concat", *alignments, axis=1)
    mean_alignment = graph.op("ReduceMean", all_alignments, axes=[0, 1], keepdims=0)
    graph.op("ArgMax", mean_alignment, axis=1, keepdims=0, outputs=[attended_frames])
    x = graph.layer_norm(x, "decoder.layer_norm")
    graph.finely_quantized_linear(x, "decoder.embed_tokens", logits)
    return graph


def _embed_tokens(graph: WhisperGraph) -> str:
    """Adds the decoder's inputs for the new tokens and their positions, and returns their embeddings."""
    tokens = graph.input("tokens", TensorProto.INT64, "beams", "new")
    positions = graph.input("positions", TensorProto.INT64, "new")
    of_tokens = graph.op("Gather", graph.weight("decoder.embed_tokens.weight").astype(np.float16), tokens)
    of_positions = graph.op("Gather", graph.weight("decoder.embed_positions.weight"), positions)
    return graph.op("Add", graph.op("Cast", of_tokens, to=TensorProto.FLOAT), of_positions)


def _key_and_value_inputs(graph: WhisperGraph, config: Config, source: str, index: int, batch: str) -> list[str]:
    """Declares one decoder layer's inputs for the keys and the values of the `past` tokens, or of the `audio`."""
    heads = config["decoder_attention_heads"]
    shape = (batch, heads, source, config["d_model"] // heads)
    return [graph.input(f"{source}_{part}{index}", TensorProto.FLOAT, *shape) for part in "kv"]


def _causal_self_attention(graph: WhisperGraph, config: Config, x: str, index: int, past: list[str]) -> str:
    """Adds a decoder layer's attention to the tokens so far, and the outputs for its longer cache."""
    layer = f"decoder.layers.{index}"
    normalized = graph.layer_norm(x, f"{layer}.self_attn_layer_norm")
    query, key, value = (graph.linear(normalized, f"{layer}.self_attn.{part}_proj") for part in "qkv")
    outputs = [f"said{index}", graph.output(f"present_k{index}"), graph.output(f"present_v{index}")]
    inputs = (query, key, value, *NO_BIASES_OR_MASK, *past)
    heads = config["decoder_attention_heads"]
    attended = graph.op("MultiHeadAttention", *inputs, num_heads=heads, unidirectional=1, outputs=outputs)
    return graph.op("Add", x, graph.linear(attended, f"{layer}.self_attn.out_proj"))


def _cross_attention(
    graph: WhisperGraph, config: Config, x: str, index: int, keys: str, values: str
) -> tuple[str, str]:
    """Adds a decoder layer's attention to the audio. Returns the result, and each head's weights on the frames."""
    layer = f"decoder.layers.{index}"
    normalized = graph.layer_norm(x, f"{layer}.encoder_attn_layer_norm")
    # Every beam attends to the same audio, so they go through as one sequence.
    query = _split_heads(graph, graph.linear(normalized, f"{layer}.encoder_attn.q_proj"), config)
    # The keys are the left operand, because onnxruntime would repack the right one for every token.
    by_frame = graph.op("FusedMatMul", keys, query, transB=1, alpha=_attention_scale(config))
    weights = graph.op("Softmax", graph.op("Transpose", by_frame, perm=[0, 1, 3, 2]))
    attended = graph.op("Transpose", graph.op("MatMul", weights, values), perm=[0, 2, 1, 3])
    by_beam = graph.op("Reshape", attended, graph.op("Shape", x))
    return graph.op("Add", x, graph.linear(by_beam, f"{layer}.encoder_attn.out_proj")), weights


def _split_heads(graph: WhisperGraph, x: str, config: Config) -> str:
    """Reshapes any number of frames or tokens to (1, head, time, width of a head), for the decoder's heads."""
    heads = config["decoder_attention_heads"]
    split = graph.op("Reshape", x, integers(1, -1, heads, config["d_model"] // heads))
    return graph.op("Transpose", split, perm=[0, 2, 1, 3])
