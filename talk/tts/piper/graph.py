"""Splits a Piper voice in three: the planner, which needs the whole clause, and two stages that can run on a part."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper
from onnx.utils import Extractor

from talk.models.onnx_runtime import save_simplified

# Node names vary between exports, but these weights keep theirs. `cond` is only in voices with several speakers.
VOCODER_ENTRIES = ("dec.conv_pre.weight", "dec.cond.weight")


def convert(voice: Path, into: Path) -> None:
    model = onnx.load_model_from_string(voice.read_bytes())
    graph = model.graph
    cuts = [node.input[0] for weight in VOCODER_ENTRIES for node in graph.node if weight in node.input]
    durations = [node.output[0] for node in graph.node if node.op_type == "Ceil"]
    # The flow starts from the means plus noise of their shape, and its result is masked on the way to the vocoder.
    noised = {node.input[0] for node in graph.node if node.op_type == "RandomNormalLike"}
    priors = [node.output[0] for node in graph.node if node.op_type == "Add" and node.input[0] in noised]
    masks = [node.input[1] for node in graph.node if node.op_type == "Mul" and list(node.output) == cuts[:1]]
    if len(durations) != 1 or not (priors and masks):
        raise ValueError("it is not a Piper voice")
    planned = [priors[-1], *masks, *cuts[1:]]
    graph.value_info.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in {*cuts, *durations, *planned}
    )
    extractor = Extractor(model)
    for name, inputs, outputs in (
        ("planner", [each.name for each in graph.input], [*durations, priors[-1], *cuts[1:]]),
        ("flow", planned, cuts[:1]),
        ("vocoder", cuts, [graph.output[0].name]),
    ):
        save_simplified(extractor.extract_model(inputs, outputs).SerializeToString(), into / f"{name}.onnx")
