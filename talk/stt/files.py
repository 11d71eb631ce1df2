"""`listen --file`: a recording goes through the same detector as live speech, and is cut up in the same way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from copy import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.files import read_chunks
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Samples
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.stt.parts import Part, transcribe_parts, without_noise
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.registry import recognizes_in_process
from talk.stt.second_pass.reviser import SecondPass, second_pass_for
from talk.stt.segmenter import Segmenter, SegmentLengths
from talk.stt.sentence_times import TimedText, timed_sentences
from talk.text.languages import language_code

SEGMENT_LENGTHS = SegmentLengths(shortest_s=19, longest_s=28, due_s=29)  # as long as can be, for their context
# Of fewer segments, too many would run alone on one core: the first and the last always do.
FEWEST_PARALLEL_SEGMENTS = 8
SPEAKER_CHANGE_FRAMES = round(0.2 / FRAME_S)  # of a pause, after which someone further from the microphone may speak


class FileTranscript(NamedTuple):
    text: str
    sentences: list[TimedText]


def transcribe_file(
    path: Path, settings: Settings, cache: EngineCache, give_way: Callable[[], None] | None = None
) -> FileTranscript:
    """Returns the text of a recording, whole and by sentences.

    With `give_way`, the file shares the machine with a conversation: it is called before each pass over a segment.
    """
    segments = _segments(read_chunks(path, RATE), VoiceActivityDetector(settings.vad_threshold))
    # These are read now, so that a bad file is named before any model is fetched.
    first_segments = list(islice(segments, FEWEST_PARALLEL_SEGMENTS))
    is_long = len(first_segments) == FEWEST_PARALLEL_SEGMENTS
    workers = 1
    if is_long and not give_way and recognizes_in_process(settings):
        from talk.models.onnx_runtime import thread_count

        # A segment for each core is quicker than all the cores on one.
        workers = thread_count(settings.threads)
        settings = replace(settings, threads=1)
    second_pass = second_pass_for(settings, cache)
    recognizer = recognizer_loader(settings, cache, is_for_files=True)()
    transcribe = partial(_spoken_parts, recognizer, second_pass, give_way)
    texts = []
    sentences: list[TimedText] = []
    for part in _transcribed(chain(first_segments, segments), transcribe, workers, give_way):
        texts.append(part.transcript.text)
        sentences += timed_sentences(part)
    usual = language_code(settings.lang)  # for where neither the recognizer nor the words tell the language
    return FileTranscript(" ".join(texts), [each._replace(language=each.language or usual) for each in sentences])


def _transcribed(
    segments: Iterable[list[AudioFrame]],
    transcribe: Callable[[list[AudioFrame], Transcript, Cancel], list[Part]],
    workers: int,
    give_way: Callable[[], None] | None,
) -> Iterator[Part]:
    """Yields the segments' parts in order, while so many threads work on those that follow."""
    pool = ThreadPoolExecutor(workers)
    cancel = Cancel()
    under_way: deque[Future[list[Part]]] = deque()
    language = ""
    has_begun = False
    try:
        for segment in segments:
            # The first segment shows the language, which a short one could not tell for itself.
            is_short = len(segment) * FRAME_S < SEGMENT_LENGTHS.shortest_s
            waits_for_all = workers == 1 or not has_begun or is_short
            most_under_way = 0 if waits_for_all else workers
            while len(under_way) > most_under_way:
                has_begun = True
                for part in under_way.popleft().result():
                    language = part.transcript.language
                    yield part
            if give_way:
                give_way()
            draft = Transcript(language=language)
            under_way.append(pool.submit(copy_context().run, transcribe, segment, draft, cancel))
        for future in under_way:
            yield from future.result()
    finally:
        cancel.request()
        pool.shutdown(wait=False, cancel_futures=True)


def _spoken_parts(
    recognizer: Recognizer,
    second_pass: SecondPass | None,
    give_way: Callable[[], None] | None,
    segment: list[AudioFrame],
    draft: Transcript,
    cancel: Cancel,
) -> list[Part]:
    """Does all the work on one segment, on a worker's thread."""
    parts = without_noise(transcribe_parts(segment, recognizer, draft, cancel))
    if not second_pass:
        return parts
    if give_way:
        give_way()
    second_pass.expect(parts)
    second_pass.load()
    return second_pass.revise(parts, cancel)


def _segments(audio: Iterable[Samples], detector: VoiceActivityDetector) -> Iterator[list[AudioFrame]]:
    """Finds the speech in the audio, and cuts it into segments."""
    segmenter = Segmenter(SEGMENT_LENGTHS)
    last_speech = 0
    for count, samples in enumerate(_frames(audio), 1):
        detector.voiced(samples)  # which updates what is read from it below
        if detector.in_speech:
            last_speech = count
        elif last_speech and count - last_speech == SPEAKER_CHANGE_FRAMES:
            detector.forget_speaker()
        frame = AudioFrame(count * FRAME_S, samples, detector.in_speech, detector.probability, gain=detector.gain)
        segmenter.add(frame)
        if segmenter.is_due:
            segment = segmenter.first_segment()
            yield segment
            segmenter.drop(len(segment))
    if segmenter.has_voice:
        yield segmenter.frames


def _frames(audio: Iterable[Samples]) -> Iterator[Samples]:
    """Cuts chunks of any length into the detector's frames."""
    samples = Fifo()
    for chunk in audio:
        samples.put(chunk)
        while len(samples) >= FRAME:
            yield samples.take(FRAME)
    yield samples.take(FRAME)
