"""Jobs that need the models but no device. The service runs them, or else the command itself."""

from collections.abc import Callable
from pathlib import Path

from talk.agents.outcome import Outcome
from talk.models.cache import EngineCache
from talk.service.protocol import FileJob, TranscribeFile
from talk.settings import Settings


def run(job: FileJob, settings: Settings, cache: EngineCache, give_way: Callable[[], None] | None = None) -> Outcome:
    """`give_way` is called between the parts of the job, and may hold it up for something more urgent."""
    if isinstance(job, TranscribeFile):
        from talk.stt.files import transcribe_file

        text, sentences = transcribe_file(Path(job.file), settings, cache, give_way)
        return Outcome("turn" if text else "empty", text, segments=[each._asdict() for each in sentences])
    from talk.tts.files import write_speech

    write_speech(job.text, Path(job.file), settings, cache, give_way)
    return Outcome("written")
