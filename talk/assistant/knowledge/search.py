"""Finds the passages of the user's files that bear on a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talk.assistant.knowledge import minilm
from talk.assistant.knowledge.embedder import Embedder
from talk.assistant.knowledge.index import indexed
from talk.assistant.knowledge.minilm import MiniLM
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.paths import user_path
from talk.settings.assistant import KnowledgeSettings

MOST = 3
RELEVANT = 0.3  # cosine similarity


@dataclass(frozen=True)
class Passage:
    source: str  # file:line
    text: str


class Knowledge:
    def __init__(self, roots: Sequence[Path], embedder: Embedder, model: str) -> None:
        self._embedder = embedder
        self.passages: list[Passage] = []
        vectors = []
        for root in roots:
            if not (rows := indexed(root, embedder, model)):
                raise TalkError(f"{root} has no text to index", "--knowledge reads text, Markdown and source files.")
            folder = f"{root.name}/" if roots[1:] and root.is_dir() else ""
            self.passages += [Passage(f"{folder}{name}:{line}", text) for name, line, text, _ in rows]
            vectors += [vector for *_, vector in rows]
        self._vectors = np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)

    def search(self, text: str) -> list[Passage]:
        scores = self._vectors @ self._embedder.embed(text)
        relevant = np.flatnonzero(scores >= RELEVANT)
        best: dict[str, Passage] = {}  # by their text, so that copies of a file do not fill the places
        for n in relevant[np.argsort(-scores[relevant], kind="stable")]:
            best.setdefault(self.passages[n].text, self.passages[n])
            if len(best) == MOST:
                break
        return list(best.values())


def load_knowledge(settings: KnowledgeSettings) -> Knowledge:
    roots = list(dict.fromkeys(user_path(each).resolve() for each in settings.knowledge))
    for root in roots:
        if not (root.is_file() or root.is_dir()):
            raise TalkError(f"there is no file or folder {root}", "Check --knowledge.")
    model = minilm.model(settings)
    load = EngineCache().local([model], lambda folders: MiniLM(folders[0], settings.threads), settings.threads)
    return Knowledge(roots, load(), model.name)
