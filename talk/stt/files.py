"""`listen --file`: a recording goes through the same detector as live speech, and is cut up in the same way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from copy import replace
from itertools import chain, islice
from pathlib import Path

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.files import read_blocks
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Samples
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.registry import recognizes_in_process
from talk.stt.segmenter import Segmenter, SegmentLengths
from talk.stt.skip_recovery import transcribe_segment

CUTS = SegmentLengths(19, 28, 29)  # as long as can be, for their context
MANY_PIECES = 8  # of fewer, too many would run alone on one core: the first and the last always do


def transcribe_file(
    path: Path, settings: Settings, cache: EngineCache, give_way: Callable[[], None] | None = None
) -> str:
    """With `give_way`, the file shares the machine with a conversation: it is called before each segment."""
    segments = _pieces(read_blocks(path, RATE), VoiceActivityDetector(settings.vad_threshold))
    first_segments = list(islice(segments, MANY_PIECES))  # a bad file is thus named before any model is fetched
    workers = 1
    if len(first_segments) == MANY_PIECES and not give_way and recognizes_in_process(settings):
        from talk.models.onnx_runtime import thread_count

        # A segment for each core is quicker than all the cores on one.
        workers = thread_count(settings.threads)
        settings = replace(settings, threads=1)
    recognizer = recognizer_loader(settings, cache, is_for_files=True)()
    transcripts = _transcribed(chain(first_segments, segments), recognizer, workers, give_way)
    return " ".join(transcript.text for transcript in transcripts if transcript.text)


def _transcribed(
    pieces: Iterable[list[AudioFrame]], recognizer: Recognizer, workers: int, give_way: Callable[[], None] | None
) -> Iterator[Transcript]:
    pool, cancel, latest = ThreadPoolExecutor(workers), Cancel(), None
    under_way: deque[Future[Transcript]] = deque()
    try:
        for piece in pieces:
            # The first piece shows the language, which a short one could not tell for itself.
            waits = workers == 1 or not latest or len(piece) * FRAME_S < CUTS.earliest_s
            while len(under_way) > (0 if waits else workers):
                yield (latest := under_way.popleft().result())
            if give_way:
                give_way()
            draft = Transcript(language=latest.language if latest else "")
            under_way.append(pool.submit(copy_context().run, transcribe_segment, piece, recognizer, draft, cancel))
        yield from (each.result() for each in under_way)
    finally:
        cancel.request()
        pool.shutdown(wait=False, cancel_futures=True)


def _pieces(audio: Iterable[Samples], detector: VoiceActivityDetector) -> Iterator[list[AudioFrame]]:
    pieces = Segmenter(CUTS)
    for count, frame in enumerate(_frames(audio), 1):
        detector.voiced(frame)
        pieces.add(AudioFrame(count * FRAME_S, frame, detector.in_speech, detector.probability, gain=detector.gain))
        if pieces.is_due:
            yield (piece := pieces.first())
            pieces.drop(len(piece))
    if pieces.has_voice:
        yield pieces.frames


def _frames(audio: Iterable[Samples]) -> Iterator[Samples]:
    samples = Fifo()
    for piece in audio:
        samples.put(piece)
        while len(samples) >= FRAME:
            yield samples.take(FRAME)
    yield samples.take(FRAME)
