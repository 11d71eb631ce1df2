"""Splits a Piper voice in three: the planner, which needs the whole clause, and two stages that can run on a part."""

from pathlib import Path
from typing import NamedTuple

import onnx
from onnx import GraphProto, TensorProto, helper
from onnx.utils import Extractor

from talk.models.onnx_runtime import save_simplified

# Node names vary between exports, but these weights keep theirs. `cond` is only in voices with several speakers.
VOCODER_ENTRY_WEIGHTS = ("dec.conv_pre.weight", "dec.cond.weight")


class _Boundaries(NamedTuple):
    """The names of the tensors at which the graph is split."""

    durations: str  # of each phoneme, in frames
    prior: str  # what the planner gives the flow
    masks: list[str]
    latent: str  # what the flow gives the vocoder
    speaker: list[str]  # its embedding, or nothing if the voice has only one speaker


def convert(voice: Path, into: Path) -> None:
    """Writes the voice's planner, flow and vocoder into the folder, each as a graph of its own."""
    model = onnx.load_model_from_string(voice.read_bytes())
    graph = model.graph
    durations, prior, masks, latent, speaker = _find_boundaries(graph)
    # The extractor can cut only at tensors whose type is declared.
    for name in {durations, prior, *masks, latent, *speaker}:
        graph.value_info.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    extractor = Extractor(model)

    def save_stage(name: str, inputs: list[str], outputs: list[str]) -> None:
        stage = extractor.extract_model(inputs, outputs)
        save_simplified(stage.SerializeToString(), into / f"{name}.onnx")

    save_stage("planner", inputs=[each.name for each in graph.input], outputs=[durations, prior, *speaker])
    save_stage("flow", inputs=[prior, *masks, *speaker], outputs=[latent])
    save_stage("vocoder", inputs=[latent, *speaker], outputs=[graph.output[0].name])


def _find_boundaries(graph: GraphProto) -> _Boundaries:
    """Finds the tensors between the stages, by the operations around them."""
    nodes = graph.node
    vocoder_inputs = [node.input[0] for weight in VOCODER_ENTRY_WEIGHTS for node in nodes if weight in node.input]
    durations = [node.output[0] for node in nodes if node.op_type == "Ceil"]
    # The flow starts from the means plus noise of their shape, and its result is masked on the way to the vocoder.
    means = {node.input[0] for node in nodes if node.op_type == "RandomNormalLike"}
    priors = [node.output[0] for node in nodes if node.op_type == "Add" and node.input[0] in means]
    masks = [node.input[1] for node in nodes if node.op_type == "Mul" and list(node.output) == vocoder_inputs[:1]]
    if len(durations) != 1 or not priors or not masks:
        raise ValueError("it is not a Piper voice")
    latent, *speaker = vocoder_inputs
    return _Boundaries(durations[0], priors[-1], masks, latent, speaker)
