"""`listen --file`: a recording goes through the same detector and dictation as live speech."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from talk.audio.detector import Detector
from talk.audio.ear import Heard
from talk.audio.files import read_pieces
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Samples
from talk.engines import choose
from talk.engines.protocols import Cancel
from talk.session.dictation import Dictation
from talk.settings import Settings


def transcribe_file(path: Path, settings: Settings) -> str:
    pieces = read_pieces(path, RATE)
    first = next(pieces)  # so that a bad file is named before any model is fetched
    recognizer, cancel = choose.recognizer(settings, unhurried=True)(), Cancel()
    dictation, detector = Dictation(), Detector(settings.vad_threshold)
    for count, frame in enumerate(_frames(chain([first], pieces)), 1):
        detector.voiced(frame)
        dictation.add(Heard(count * FRAME_S, frame, detector.in_speech, detector.probability, gain=detector.gain))
        dictation.settle(recognizer, cancel)
    return dictation.final_text(recognizer, cancel)


def _frames(pieces: Iterable[Samples]) -> Iterator[Samples]:
    samples = Fifo()
    for piece in pieces:
        samples.put(piece)
        while len(samples) >= FRAME:
            yield samples.take(FRAME)
    yield samples.take(FRAME)
