"""Watches a session and archives what is said in it. The encoding and the disk have a thread of their own."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path

import numpy as np

from talk.archive import store as archive
from talk.archive.recording import Recording, Work
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import RATE, Samples, silence
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import user_path
from talk.session import events as session_events
from talk.settings.agents import ArchiveSettings
from talk.stt.segmenter import LEAD_FRAMES
from talk.turn import events as turn_events

WORTH_TELLING_S = 1.5  # of an utterance that was cut off; less may have been a cough
QUOTED_WORDS = 6  # from the end of what was said of an interrupted reply


class Recorder:
    """Makes a clip of each utterance and each reply. Call it with every event of an audio session."""

    def __init__(self, settings: ArchiveSettings) -> None:
        self.hearing = settings  # those of the agent whom the user addresses
        self.speaking = settings  # those of the agent who speaks
        self._writer = ThreadPoolExecutor(1, "archive")
        self._lead: deque[Samples] = deque(maxlen=LEAD_FRAMES + 1)  # the frames just before an utterance
        self._overheard: list[Samples] = []  # or all of it so far, if it was not taken up at once
        self._heard: Recording | None = None
        self._draft: tuple[Recording, str] | None = None  # a turn whose text the second pass may yet correct
        self._spoken: Recording | None = None
        self._to_merge: set[Path] = set()
        self._cut_off: Recording | None = None

    def __enter__(self) -> Recorder:
        self.recover(self.hearing)
        return self

    def __exit__(self, *_: object) -> None:
        self.settle()
        if advice := self.take_cut_off_advice():
            with suppress(OSError):  # the terminal may have gone
                notice(advice)
        self._writer.shutdown()

    def recover(self, settings: ArchiveSettings) -> None:
        """Files, in the background, whatever a killed process was recording in that archive."""
        if settings.audio_archive:
            self._submit(partial(_recover, user_path(settings.audio_dir)))

    def take_cut_off_advice(self) -> str:
        """Returns advice on where the audio is, if the devices last closed in the middle of a turn, and only once."""
        recording = self._cut_off
        self._cut_off = None
        if not recording or recording.duration_s < WORTH_TELLING_S:
            return ""
        self._writer.submit(lambda: None).result()  # it has no path until the writer has caught up
        return archive.how_to_transcribe(recording.path) if recording.path else ""

    def __call__(self, event: session_events.SessionEvent) -> None:
        match event:
            case AudioFrame(audio=audio):
                self._lead.append(audio)
                if self._heard:
                    self._heard.add(audio)
            case session_events.Overheard(frames):
                self._overheard = [frame.audio for frame in frames]
            case turn_events.Begin():
                self._begin_heard()
            case turn_events.Discard(turn_events.DiscardReason.FAILURE):
                self._end_heard(archive.NOT_TRANSCRIBED)
            case turn_events.Discard() if self._heard:
                self._heard.drop()
                self._heard = None
            case turn_events.EndTurn(text, is_draft=True) if self._heard:
                self._draft = (self._heard, text)
                self._heard = None
            case turn_events.Correction(text):
                self._end_draft(text)
            case turn_events.EndTurn(text, ends_session=ends_session, is_doubtful=is_doubtful):
                if is_doubtful:
                    text += " [maybe someone else]"
                self._end_heard(f"{text} [stop phrase]" if ends_session else text)
                if ends_session:
                    self.merge_when_over(self.hearing)
            case session_events.Played(samples, rate) if self.speaking.audio_archive:
                if not self._spoken:
                    self._spoken = Recording(self._submit, self.speaking, self.speaking.agent or "agent", rate)
                self._spoken.add(samples)
            case session_events.ReplyOver(reply):
                text = reply.text
                if reply.interrupted:
                    last_words = " ".join(reply.said[-QUOTED_WORDS:])
                    text += f' [interrupted after "{last_words}"]'
                self._end_spoken(text)

    def merge_when_over(self, settings: ArchiveSettings) -> None:
        """Has that session's clips merged once the devices have closed."""
        if settings.audio_archive:
            self._to_merge.add(archive.session_folder(settings))

    def settle(self) -> None:
        """Keeps whatever was under way, and starts the merges that are due. Call it when the devices have closed."""
        if self._heard:
            self._cut_off = self._heard
        self._end_heard(archive.NOT_TRANSCRIBED)
        self._end_spoken(archive.CUT_SHORT)
        self._lead.clear()
        while self._to_merge:
            self._submit(partial(_merge_if_any, self._to_merge.pop()))

    def _begin_heard(self) -> None:
        so_far = self._overheard or self._lead
        self._overheard = []
        self._end_draft()
        if self.hearing.audio_archive:
            self._heard = Recording(self._submit, self.hearing, None, RATE)
            self._heard.add(np.concatenate([silence(), *so_far]))

    def _end_heard(self, text: str) -> None:
        if self._heard:
            self._heard.keep(self.hearing, text)
        self._heard = None

    def _end_draft(self, corrected_text: str = "") -> None:
        if self._draft:
            recording, text = self._draft
            recording.keep(self.hearing, corrected_text or text)
        self._draft = None

    def _end_spoken(self, text: str) -> None:
        self._end_draft()  # so that a turn stands before its reply
        if self._spoken:
            self._spoken.keep(self.speaking, text)
        self._spoken = None

    def _submit(self, work: Work) -> None:
        """Queues the work for the writer's thread."""
        self._writer.submit(copy_context().run, _run_and_report, work)


def _recover(root: Path) -> None:
    for clip in archive.recover(root):
        notice(f"when talk was last killed, {archive.how_to_transcribe(clip)}")


def _merge_if_any(folder: Path) -> None:
    if archive.clips(folder):
        archive.merge(folder)


def _run_and_report(work: Work) -> None:
    """Does the work, and turns a failure into a notice, as the archive must never end a conversation."""
    try:
        work()
    except Exception as error:
        cause = _cause_of(error)
        notice(f"a recording was not archived: {cause}. The conversation goes on; free space or check TALK_AUDIO_DIR.")


def _cause_of(error: Exception) -> str:
    if isinstance(error, TalkError):
        return error.cause
    return getattr(error, "strerror", None) or repr(error)
