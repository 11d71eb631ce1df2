"""Splits Kokoro in two: the planner, which needs the whole clause, and the vocoder, which can run on a part of it."""

from pathlib import Path

import onnx
from onnx import GraphProto, TensorProto, helper
from onnx.utils import Extractor

from talk.tts.kokoro.network import MEASURED, STORED, USE_STORED

# The tensors at which the published graph is split. Its revision is pinned, so their names hold.
DURATIONS = "/encoder/Clip_output_0"
FRAMES = {
    "features": "/decoder/decoder/decode.3/Div_4_output_0",
    "pitch": "/decoder/decoder/Unsqueeze_output_0",
    # The harmonics' phases add up over the clause, so the vocoder could not work them out from a part.
    "phases": "/decoder/decoder/generator/m_source/l_sin_gen/Mul_4_output_0",
}


def convert(published: Path, into: Path) -> None:
    """Writes the planner and the vocoder into the folder."""
    model = onnx.load(published)
    _rename(model.graph, {DURATIONS: "durations"} | {tensor: name for name, tensor in FRAMES.items()})
    # The extractor can cut only at tensors whose type is declared.
    for name in ("durations", *FRAMES):
        model.graph.value_info.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    extractor = Extractor(model)
    onnx.save(extractor.extract_model(["input_ids", "style", "speed"], ["durations", *FRAMES]), into / "planner.onnx")
    vocoder = extractor.extract_model([*FRAMES, "style"], ["waveform"])
    _expose_statistics(vocoder.graph)
    onnx.save(vocoder, into / "vocoder.onnx")


def _rename(graph: GraphProto, new_names: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [new_names.get(name, name) for name in node.input]
        node.output[:] = [new_names.get(name, name) for name in node.output]


def _expose_statistics(graph: GraphProto) -> None:
    """Makes each mean and variance of the instance normalizations an output, and lets an input take its place.

    The export writes each of them as a `ReduceMean` over time, and the vocoder has no other use for that operator.
    """
    graph.input.append(helper.make_tensor_value_info(USE_STORED, TensorProto.BOOL, []))
    positions = [position for position, node in enumerate(graph.node) if node.op_type == "ReduceMean"]
    for number, position in enumerate(positions):
        stored = f"{STORED}{number}"
        measured = f"{MEASURED}{number}"
        graph.input.append(helper.make_tensor_value_info(stored, TensorProto.FLOAT, [1, None, 1]))
        graph.output.append(helper.make_tensor_value_info(measured, TensorProto.FLOAT, [1, None, 1]))
        position_now = position + number  # each earlier one has had a node put after it
        reduction = graph.node[position_now]
        choice = helper.make_node("Where", [USE_STORED, stored, measured], reduction.output)
        reduction.output[0] = measured
        graph.node.insert(position_now + 1, choice)
