"""What the knowledge index needs of an embedding model."""

from typing import Protocol

from talk.audio.samples import Samples


class Embedder(Protocol):
    def embed(self, text: str) -> Samples:
        """A vector of length 1, near those of texts that mean the same."""
