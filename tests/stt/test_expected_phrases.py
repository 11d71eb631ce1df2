"""A transcript that sounds like a control or the wake phrase becomes that only if the recognizer prefers it."""

import pytest

from talk.audio.samples import RATE, silence
from talk.cancel import Cancel
from talk.settings import Settings
from talk.stt.expected_phrases import ExpectingRecognizer
from talk.stt.fallback import FallbackRecognizer
from talk.stt.recognizer import Decoding, Recognizer, Transcript


class Scored(Recognizer):
    def __init__(self, text, scores):
        self._decoding = Decoding(Transcript(text), score_readings=lambda hint, readings, are_whole: scores)

    def transcribe(self, audio, draft, cancel):
        return self._decoding.transcript

    def decode(self, audio, draft, cancel):
        return self._decoding


@pytest.mark.parametrize(
    ("heard", "scores", "text"),
    [
        ("Ladder.", [-5, -1], "Louder."),
        ("Ladder.", [-2, -1], "Ladder."),  # a prompt alone does that much
        ("Ladder.", [-20, -9], "Ladder."),  # neither is what was said
        ("Skratsh that.", [-2, -1], "Scratch that."),
        ("Scratch bat.", [-2, -1], "Scratch that."),
        ("Moot.", [-9, -0.1], "Moot."),
        ("Quiet.", [-9, -0.1], "Quiet."),
        ("Job is, run the tests.", [-9, -1], "Jarvis. Run the tests."),
    ],
)
def test_which_transcripts_give_way(heard, scores, text):
    recognizer = ExpectingRecognizer(Scored(heard, scores), Settings(wake_phrase="jarvis"))
    assert recognizer.transcribe(silence(RATE), Transcript(), Cancel()).text == text


@pytest.mark.parametrize(("is_over_reply", "text"), [(True, "Faster."), (False, "Buster.")])
def test_a_control_of_the_reply_needs_less_while_one_plays(is_over_reply, text):
    recognizer = ExpectingRecognizer(Scored("Buster.", [-3, -1]), Settings(), is_over_reply)
    assert recognizer.transcribe(silence(RATE), Transcript(), Cancel()).text == text


def test_a_recognizer_is_asked_though_another_is_listed_after_it():
    listed = FallbackRecognizer({"first": lambda: Scored("Ladder.", [-5, -1]), "second": lambda: Scored("", [])})
    assert ExpectingRecognizer(listed, Settings()).transcribe(silence(RATE), Transcript(), Cancel()).text == "Louder."
