"""The terms are put into a streaming recognizer's words."""

from talk.cancel import NEVER
from talk.settings import Settings
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.terms.biasing import biased
from talk.stt.terms.corrector import Corrector
from talk.stt.terms.term import Term


class Streaming(Recognizer):
    """It is its own stream."""

    text = ""

    def transcribe(self, audio, draft, cancel):
        raise NotImplementedError

    def open_stream(self):
        return self

    def words(self, final, cancel):
        return Transcript(self.text)


def test_only_the_end_of_a_long_turn_is_corrected_again(monkeypatch):
    engine = Streaming()
    stream = biased(engine, [Term("PyDantic")], Settings(programming_words=False)).open_stream()
    engine.text = " ".join(f"Check part {number} with Pydantic before you go on." for number in range(100))
    stream.words(False, NEVER)
    asked = []
    corrected = Corrector.corrected

    def counting(self, decoding, *others, **named):
        asked.append(decoding.transcript.text)
        return corrected(self, decoding, *others, **named)

    monkeypatch.setattr(Corrector, "corrected", counting)
    engine.text += " Then drop Pydantic."
    assert stream.words(True, NEVER).text == engine.text.replace("Pydantic", "PyDantic")
    assert len("".join(asked)) < 800
