"""Finds the passages of the user's files that bear on a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talk.assistant.knowledge import minilm
from talk.assistant.knowledge.embedder import Embedder
from talk.assistant.knowledge.index import VECTOR_TYPE, indexed
from talk.assistant.knowledge.minilm import MiniLM
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.paths import user_path
from talk.settings.assistant import KnowledgeSettings

MOST_RESULTS = 3
LEAST_SIMILARITY = 0.3  # the cosine between a passage's vector and the turn's


@dataclass(frozen=True)
class Passage:
    """A passage of one of the user's files, and where it is from."""

    source: str  # file:line
    text: str


class Knowledge:
    """The passages of all the files and folders that were named, searchable by meaning."""

    def __init__(self, roots: Sequence[Path], embedder: Embedder, model: str) -> None:
        self._embedder = embedder
        self.passages: list[Passage] = []
        vectors = []
        for root in roots:
            rows = indexed(root, embedder, model)
            if not rows:
                raise TalkError(f"{root} has no text to index", "--knowledge reads text, Markdown and source files.")
            prefix = f"{root.name}/" if len(roots) > 1 and root.is_dir() else ""
            self.passages += [Passage(f"{prefix}{row.file}:{row.line}", row.text) for row in rows]
            vectors += [row.vector for row in rows]
        self._vectors = np.frombuffer(b"".join(vectors), VECTOR_TYPE).reshape(len(vectors), -1)

    def search(self, text: str) -> list[Passage]:
        """Returns the few passages that are nearest in meaning to the text, the nearest first."""
        similarities = self._vectors @ self._embedder.embed(text)
        relevant = np.flatnonzero(similarities >= LEAST_SIMILARITY)
        ranked = relevant[np.argsort(-similarities[relevant], kind="stable")]
        best: dict[str, Passage] = {}  # by their text, so that copies of a file do not fill the places
        for index in ranked:
            passage = self.passages[index]
            best.setdefault(passage.text, passage)
            if len(best) == MOST_RESULTS:
                break
        return list(best.values())


def load_knowledge(settings: KnowledgeSettings) -> Knowledge:
    """Loads the embedding model, and indexes what the `knowledge` setting names."""
    roots = list(dict.fromkeys(user_path(each).resolve() for each in settings.knowledge))
    for root in roots:
        if not (root.is_file() or root.is_dir()):
            raise TalkError(f"there is no file or folder {root}", "Check --knowledge.")
    model = minilm.model(settings)
    load = EngineCache().local([model], lambda folders: MiniLM(folders[0], settings.threads), settings.threads)
    return Knowledge(roots, load(), model.name)
