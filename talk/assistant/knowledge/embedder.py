"""What the knowledge index needs of an embedding model."""

from typing import Protocol

from talk.audio.samples import Samples


class Embedder(Protocol):
    """A model that turns a text into a vector."""

    def embed(self, text: str) -> Samples:
        """Returns a vector of length 1, near those of texts that mean the same."""
