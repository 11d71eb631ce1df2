"""Splits a Piper voice in three: the planner, which needs the whole clause, and two stages that can run on a part.

The voice is a VITS model. The planner turns phonemes into frames of the prior distribution, the flow turns those into
latent frames, and the vocoder turns those into samples.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TensorProto, helper
from onnx.utils import Extractor
from piper_tts.config import DEFAULT_HOP_LENGTH

from talk.log import trace
from talk.models.onnx_runtime import open_graph, run_once, save_simplified
from talk.tts.piper import WHOLE
from talk.tts.piper.vocoder import ClauseVocoder, Stages

TEXT_INPUTS = {"input", "input_lengths", "scales"}
TRIAL_IDS = (1, 0, 20, 0, 18, 0, 24, 0, 27, 0, 14, 0, 2)  # a few letters, in any voice's table
TRIAL_CHUNK_FRAMES = 16
TOLERANCE = 0.02  # of full scale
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
    """Writes the voice's stages into the folder or, if it is of an export that cannot be split, the whole of it."""
    whole = voice.read_bytes()
    model = onnx.load_model_from_string(whole)
    input_names = {each.name for each in model.graph.input}
    if not input_names >= TEXT_INPUTS:
        raise ValueError("it is not a Piper voice")
    try:
        _split(model, into)
        _compare(voice, into, has_speakers="sid" in input_names)
    except Exception as error:  # onnx and onnxruntime each have errors of their own
        trace("%s is kept whole: %s", voice.name, error)
        for stage in into.glob("*.onnx"):
            stage.unlink()
        (into / WHOLE).write_bytes(whole)


def _split(model: ModelProto, into: Path) -> None:
    """Writes the voice's planner, flow and vocoder into the folder, each as a graph of its own."""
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


def _compare(voice: Path, folder: Path, has_speakers: bool) -> None:
    """Raises unless the stages, run in chunks, give what the whole voice gives for a few phonemes."""
    feed = {
        "input": np.array([TRIAL_IDS], np.int64),
        "input_lengths": np.array([len(TRIAL_IDS)], np.int64),
        "scales": np.array([0, 1, 0], np.float32),  # no noise
    }
    if has_speakers:
        feed["sid"] = np.zeros(1, np.int64)
    expected = next(iter(run_once(voice, feed).values())).ravel()
    _, prior, *speaker = run_once(folder / "planner.onnx", feed).values()
    stages = Stages(*(open_graph(folder / f"{name}.onnx", 0, shared=False) for name in Stages._fields))
    frame_samples = json.loads((folder / "voice.json").read_bytes()).get("hop_length", DEFAULT_HOP_LENGTH)
    vocoder = ClauseVocoder(stages, speaker, frame_samples, TRIAL_CHUNK_FRAMES)
    vocoder.extend(prior)
    if not np.allclose(np.concatenate(list(vocoder.to_end())), expected, atol=TOLERANCE):
        raise ValueError("its stages do not give the same sound")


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
        raise ValueError("its stages cannot be found")
    latent, *speaker = vocoder_inputs
    return _Boundaries(durations[0], priors[-1], masks, latent, speaker)
