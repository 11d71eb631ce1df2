"""The parts that a layer of Whisper's encoder and one of its decoder have in common."""

from pathlib import Path

import numpy as np

from talk.models.graph_builder import GraphBuilder

LEAST_FRAME_PEAK = 1.0  # or a frame's negative values, which go down to -0.17, would take up the range


class WhisperGraph(GraphBuilder):
    """A graph under construction from Whisper's weights."""

    def __init__(self, weights: Path) -> None:
        super().__init__(weights, prefix="model.")

    def feed_forward(self, x: str, layer: str) -> str:
        """Adds a layer's feed-forward network, with its residual connection."""
        normalized = self.layer_norm(x, f"{layer}.final_layer_norm")
        hidden = self.op("Gelu", self.linear(normalized, f"{layer}.fc1"))
        return self.op("Add", x, self._linear_scaled_by_frame(hidden, f"{layer}.fc2"))

    def _linear_scaled_by_frame(self, x: str, name: str) -> str:
        """Adds a quantized linear layer whose input has a scale for each frame.

        A few frames are so large that one scale for all would leave none of the eight bits for the rest.
        """
        weight, bias = self.weight_and_bias(name)
        peaks = self.op("Max", self.op("ReduceMax", x, axes=[-1]), np.array(LEAST_FRAME_PEAK, np.float32))
        product = self.quantized_product(self.op("Div", x, peaks), weight)
        return self.op("Add", self.op("Mul", product, peaks), bias)
