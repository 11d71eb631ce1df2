"""Keeps engines loaded, so that the service's next command finds them ready."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from talk.errors import ModelMissing, ModelRefused, TalkError
from talk.models.store import Model, loading
from talk.notices import notice
from talk.once import once

# Agents may each have a voice, and files are recognized in another way than live speech. Any other role gets one.
CAPACITY = {"voice": 3, "recognition": 2, "connection": 8}


class EngineCache:
    """Holds the most recently used engines of each role."""

    def __init__(self, may_download: bool = True) -> None:
        """The service may not download. It leaves that to the command, which can show progress and be cancelled."""
        self._may_download = may_download
        self._loaders: defaultdict[str, dict[Hashable, Any]] = defaultdict(dict)
        self._lock = Lock()

    def local[T](
        self, models: Sequence[Model], create: Callable[[Sequence[Path]], T], key: Hashable
    ) -> Callable[[], T]:
        """Gets the models onto the disk now. The function returned loads the engine from their folders, once.

        The two steps are apart so that the microphone is closed during a download but open while the models load.
        `key` holds whatever else the engine depends on.
        """
        folders = tuple(model.prepare(may_download=self._may_download) for model in models)
        role = models[-1].role

        def load() -> T:
            with loading(models[-1]):
                return create(folders)

        return self._loader(role, (folders, key), load)

    def remote[T](self, create: Callable[[], T], key: Hashable) -> T:
        """Returns the engine for that key, with whatever connections it has open."""
        return self.kept("connection", key, create)

    def kept[T](self, role: str, key: Hashable, create: Callable[[], T]) -> T:
        """Returns what is kept under that key, and creates it first if it is not here."""
        return self._loader(role, key, create)()

    def first_available(self, models: Sequence[Model], otherwise: str, pull: str = "talk models pull") -> Model | None:
        """Prepares and returns the first of the models that can be had, if any.

        A refusal is told once, with what happens `otherwise` and the `pull` command that asks again.
        """
        for model in models:
            if model.refused or (model.optional and model.failed_recently):
                continue
            try:
                model.prepare(may_download=self._may_download)
                return model
            except ModelRefused:
                notice(f"the model hub does not offer {model.name} here; {otherwise}. `{pull}` asks again.")
            except TalkError as error:
                if not model.optional or isinstance(error, ModelMissing):
                    raise
                model.mark("failed")
                notice(f"{error.cause}; {otherwise} for now. talk will try again later, or at once with `{pull}`.")
        return None

    def _loader[T](self, role: str, key: Hashable, load: Callable[[], T]) -> Callable[[], T]:
        """Returns the loader that is already here under that key, or a new one. The least recently used makes way."""
        with self._lock:
            loaders = self._loaders[role]
            loader: Callable[[], T] = loaders.pop(key, None) or once(load)
            loaders[key] = loader  # it is now the last in order
            if len(loaders) > CAPACITY.get(role, 1):
                least_recent = next(iter(loaders))
                del loaders[least_recent]
        return loader
