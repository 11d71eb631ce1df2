"""Passes one utterance or reply from the session's thread to the thread that encodes it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from talk.archive.store import Clip
from talk.audio.samples import Samples, silence
from talk.settings.agents import ArchiveSettings

Work = Callable[[], object]

BATCH_LENGTH = 10  # frames or blocks that go to the writer's thread together


class Recording:
    """Stands for a `Clip` that lives on the writer's thread. After a failure, the rest of the clip is ignored."""

    def __init__(self, submit: Callable[[Work], None], settings: ArchiveSettings, agent: str | None, rate: int) -> None:
        """Begins the clip. `submit` queues work for the writer's thread, and `agent` is None for the user."""
        self.duration_s = 0.0
        self.path: Path | None = None  # once it is kept
        self._submit = submit
        self._rate = rate
        self._batch: list[Samples] = []
        self._clip: Clip | None = None
        submit(partial(self._open, settings, agent, datetime.now(UTC)))

    def add(self, samples: Samples) -> None:
        self._batch.append(samples)
        self.duration_s += len(samples) / self._rate
        if len(self._batch) >= BATCH_LENGTH:
            self._flush()

    def keep(self, settings: ArchiveSettings, text: str) -> None:
        """Files the clip with its text, unless these settings turn the archive off."""

        def file_clip(clip: Clip) -> None:
            self.path = clip.keep(settings, text)

        self._flush()
        self._submit_for_clip(file_clip if settings.audio_archive else Clip.drop)

    def drop(self) -> None:
        """Deletes what has been recorded."""
        self._submit_for_clip(Clip.drop)

    def _flush(self) -> None:
        batch = self._batch
        self._batch = []
        self._submit_for_clip(lambda clip: clip.write(np.concatenate([silence(), *batch])))

    def _open(self, settings: ArchiveSettings, agent: str | None, began: datetime) -> None:
        self._clip = Clip(settings, agent, self._rate, began)

    def _submit_for_clip(self, work: Callable[[Clip], None]) -> None:
        self._submit(partial(self._run_unless_failed, work))

    def _run_unless_failed(self, work: Callable[[Clip], None]) -> None:
        """Does the work if the clip is still sound, and drops the clip if the work fails."""
        clip = self._clip
        if not clip:
            return
        try:
            work(clip)
        except Exception:
            self._clip = None
            with suppress(Exception):
                clip.drop()
            raise
