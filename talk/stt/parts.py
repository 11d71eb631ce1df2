"""Divides a segment into parts, each in one language, and transcribes them."""

from collections.abc import Iterable
from copy import replace
from typing import NamedTuple

from talk.audio.capture.pipeline import AudioFrame
from talk.cancel import Cancel
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.skip_recovery import is_only_noise, transcribe_without_skips
from talk.text.language_detection import language_of


class Part(NamedTuple):
    """A stretch of speech in one language."""

    frames: list[AudioFrame]
    transcript: Transcript  # its `token_times` count from the first of these frames


def transcribe_parts(frames: list[AudioFrame], recognizer: Recognizer, draft: Transcript, cancel: Cancel) -> list[Part]:
    """Returns at least one part. In order, the parts hold all of the frames.

    A part's language is empty only if neither the recognizer, the words nor the draft tell it.
    """
    heard = transcribe_without_skips(frames, recognizer, draft, cancel)
    language = heard.language or language_of(heard.text) or draft.language
    return [Part(frames, replace(heard, language=language))]


def without_noise(parts: Iterable[Part]) -> list[Part]:
    """Leaves out the parts whose text is what a recognizer makes of a noise."""
    return [part for part in parts if not is_only_noise(part.transcript, part.frames)]


def joined_text(parts: Iterable[Part]) -> str:
    return " ".join(part.transcript.text for part in parts if part.transcript.text)
