"""Watches a session and archives what is said in it. The encoding and the disk have a thread of their own."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from talk.archive import store as archive
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import RATE, Samples, silence
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import user_path
from talk.session import events as session_events
from talk.settings.agents import ArchiveSettings
from talk.stt.segmenter import LEAD_FRAMES
from talk.turn import events as turn_events

Work = Callable[[], object]

BATCH = 10  # frames or blocks for each visit to the writer's thread
WORTH_TELLING_S = 1.5  # of an utterance that was cut off; less may have been a cough


class Recorder:
    """`hearing` and `speaking` are the settings of the agent addressed, and of the one who speaks."""

    def __init__(self, settings: ArchiveSettings) -> None:
        self.hearing = self.speaking = settings
        self._writer = ThreadPoolExecutor(1, "archive")
        self._lead: deque[Samples] = deque(maxlen=LEAD_FRAMES + 1)
        self._heard: _Take | None = None
        self._spoken: _Take | None = None
        self._to_merge: set[Path] = set()
        self._cut_off: _Take | None = None

    def __enter__(self) -> Recorder:
        self.recover(self.hearing)
        return self

    def __exit__(self, *_: object) -> None:
        self.settle()
        if advice := self.cut_off():
            with suppress(OSError):  # the terminal may have gone
                notice(advice)
        self._writer.shutdown()

    def recover(self, settings: ArchiveSettings) -> None:
        """Whatever a killed process was recording in that archive."""
        if settings.audio_archive:
            self._later(partial(_recover, user_path(settings.audio_dir)))

    def cut_off(self) -> str:
        """Where the audio is, if the devices last closed in the middle of a turn. It is told once."""
        take, self._cut_off = self._cut_off, None
        if not take or take.seconds < WORTH_TELLING_S:
            return ""
        self._writer.submit(lambda: None).result()
        return archive.how_to_transcribe(take.path) if take.path else ""

    def __call__(self, event: session_events.SessionEvent) -> None:
        match event:
            case AudioFrame(audio=audio):
                self._lead.append(audio)
                if self._heard:
                    self._heard.add(audio)
            case turn_events.Begin() if self.hearing.audio_archive:
                self._heard = _Take(self._later, self.hearing, None, RATE)
                self._heard.add(np.concatenate([silence(), *self._lead]))
            case turn_events.Discard(turn_events.FAILURE):
                self._end_heard(archive.NOT_TRANSCRIBED)
            case turn_events.Discard() if self._heard:
                self._heard.drop()
                self._heard = None
            case turn_events.EndTurn(text, ends_session=stops):
                self._end_heard(f"{text} [stop phrase]" if stops else text)
                if stops:
                    self.merge_when_over(self.hearing)
            case session_events.Played(samples, rate) if self.speaking.audio_archive:
                self._spoken = self._spoken or _Take(self._later, self.speaking, self.speaking.agent or "agent", rate)
                self._spoken.add(samples)
            case session_events.ReplyOver(reply):
                cut = f' [interrupted after "{" ".join(reply.said[-6:])}"]' if reply.interrupted else ""
                self._end_spoken(reply.text + cut)

    def merge_when_over(self, settings: ArchiveSettings) -> None:
        if settings.audio_archive:
            self._to_merge.add(archive.session_folder(settings))

    def settle(self) -> None:
        """The devices have closed. Whatever was under way is kept as far as it got."""
        self._cut_off = self._heard or self._cut_off
        self._end_heard(archive.NOT_TRANSCRIBED)
        self._end_spoken(archive.CUT_SHORT)
        self._lead.clear()
        while self._to_merge:
            self._later(partial(_merge_if_any, self._to_merge.pop()))

    def _end_heard(self, text: str) -> None:
        if self._heard:
            self._heard.keep(self.hearing, text)
        self._heard = None

    def _end_spoken(self, text: str) -> None:
        if self._spoken:
            self._spoken.keep(self.speaking, text)
        self._spoken = None

    def _later(self, work: Work) -> None:
        self._writer.submit(copy_context().run, _reporting, work)


class _Take:
    """The session's end of a clip. After a failure the rest of the clip is let go."""

    def __init__(self, later: Callable[[Work], None], settings: ArchiveSettings, agent: str | None, rate: int) -> None:
        self._later, self._rate = later, rate
        self.seconds = 0.0
        self.path: Path | None = None  # once it is kept
        self._batch: list[Samples] = []
        self._clip: archive.Clip | None = None
        later(partial(self._open, settings, agent, datetime.now(UTC)))

    def add(self, samples: Samples) -> None:
        self._batch.append(samples)
        self.seconds += len(samples) / self._rate
        if len(self._batch) >= BATCH:
            self._flush()

    def keep(self, settings: ArchiveSettings, text: str) -> None:
        def keep(clip: archive.Clip) -> None:
            self.path = clip.keep(settings, text)

        self._flush()
        self._then(keep if settings.audio_archive else archive.Clip.drop)

    def drop(self) -> None:
        self._then(archive.Clip.drop)

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        self._then(lambda clip: clip.write(np.concatenate([silence(), *batch])))

    def _open(self, settings: ArchiveSettings, agent: str | None, began: datetime) -> None:
        self._clip = archive.Clip(settings, agent, self._rate, began)

    def _then(self, work: Callable[[archive.Clip], None]) -> None:
        def unless_failed() -> None:
            if clip := self._clip:
                try:
                    work(clip)
                except Exception:
                    self._clip = None
                    with suppress(Exception):
                        clip.drop()
                    raise

        self._later(unless_failed)


def _recover(root: Path) -> None:
    for clip in archive.recover(root):
        notice(f"when talk was last killed, {archive.how_to_transcribe(clip)}")


def _merge_if_any(folder: Path) -> None:
    if archive.clips(folder):
        archive.merge(folder)


def _reporting(work: Work) -> None:
    try:
        work()
    except Exception as error:
        cause = error.cause if isinstance(error, TalkError) else getattr(error, "strerror", None) or repr(error)
        notice(f"a recording was not archived: {cause}. The conversation goes on; free space or check TALK_AUDIO_DIR.")
