"""The parts that a layer of Whisper's encoder and one of its decoder have in common."""

from pathlib import Path

from talk.models.graph_builder import GraphBuilder


class WhisperGraph(GraphBuilder):
    """A graph under construction from Whisper's weights."""

    def __init__(self, weights: Path) -> None:
        super().__init__(weights, prefix="model.")

    def self_attention_inputs(self, x: str, layer: str) -> list[str]:
        """Adds the projections of a layer's self-attention, and returns its query, key and value."""
        normalized = self.layer_norm(x, f"{layer}.self_attn_layer_norm")
        return [self.linear(normalized, f"{layer}.self_attn.{part}_proj") for part in "qkv"]

    def feed_forward(self, x: str, layer: str) -> str:
        """Adds a layer's feed-forward network, with its residual connection."""
        normalized = self.layer_norm(x, f"{layer}.final_layer_norm")
        hidden = self.op("Gelu", self.linear(normalized, f"{layer}.fc1"))
        # This one stays in floats: a few of its inputs are so large that eight bits leave nothing for the rest.
        return self.op("Add", x, self.float_linear(hidden, f"{layer}.fc2"))
