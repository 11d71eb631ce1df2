"""Splits a Piper voice where its vocoder begins, so that the vocoder can run on a chunk at a time."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper
from onnx.utils import Extractor

from talk.engines.runtime import save_simplified

# Node names vary between exports, but these weights keep theirs. `cond` is only in voices with several speakers.
VOCODER_ENTRIES = ("dec.conv_pre.weight", "dec.cond.weight")


def convert(voice: Path, into: Path) -> None:
    model = onnx.load_model_from_string(voice.read_bytes())
    graph = model.graph
    cuts = [node.input[0] for weight in VOCODER_ENTRIES for node in graph.node if weight in node.input]
    durations = [node.output[0] for node in graph.node if node.op_type == "Ceil"]
    if not cuts or len(durations) != 1:
        raise ValueError("it is not a Piper voice")
    graph.value_info.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in cuts + durations)
    extractor = Extractor(model)
    planner = extractor.extract_model([each.name for each in graph.input], durations + cuts)
    save_simplified(planner.SerializeToString(), into / "planner.onnx")
    save_simplified(extractor.extract_model(cuts, [graph.output[0].name]).SerializeToString(), into / "vocoder.onnx")
