"""A reply's pieces as an engine gets them: the words to say, their language and their directions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from talk.engines.protocols import Cancel, Delivery, Joint, Speech, Synthesizer
from talk.session.word_times import LETTERS_PER_S
from talk.text.directions import Director
from talk.text.languages import language_code
from talk.text.sentences import ends_sentence
from talk.text.speakable import speakable
from talk.text.which_language import language_of

PIECES_SEEN = 8  # in finding a language


@dataclass(eq=False)
class Passage:
    text: str
    previous: str
    how: Delivery
    _speeches: Iterator[Speech] | None = None

    def speeches(self, synthesizer: Synthesizer, due_s: float = 0.0) -> Iterator[Speech]:
        """Asked for once, however often this is called."""
        if self._speeches is None:
            # The comma keeps the voice up where a sentence was cut between phrases.
            text = f"{self.text}," if self.text[-1].isalnum() and not self.how.joined_after else self.text
            self._speeches = synthesizer.synthesize(text, replace(self.how, due_s=due_s))
        return self._speeches


class Script:
    def __init__(
        self, pieces: Sequence[str], language: str, languages: str, joints: Mapping[int, Joint] | None = None
    ) -> None:
        """`pieces` and `joints` grow. `language` holds until a sentence is plainly in another of the `languages`."""
        self._pieces, self._language, self._languages = pieces, language_code(language), languages
        self._passages: list[Passage] = []
        self._director = Director(lambda text: speakable(text, self._language))
        self._sentence_start, self._previous = 0, ""
        self._joints = {} if joints is None else joints
        self.cancel = Cancel()

    def __getitem__(self, index: int) -> Passage:
        """Its text is empty if the piece has nothing to say."""
        while len(self._passages) <= index:
            self._passages.append(self._read(len(self._passages)))
        return self._passages[index]

    def run_ahead(self, synthesizer: Synthesizer, start: int, due_s: float) -> None:
        """Asks early for as many pieces as the engine works on at a time. That at `start` sounds in `due_s`."""
        passages = (self[index] for index in range(start, len(self._pieces)))
        for passage in islice((each for each in passages if each.text), getattr(synthesizer, "ahead", 0)):
            passage.speeches(synthesizer, due_s)
            due_s += len(passage.text) / LETTERS_PER_S

    def _read(self, index: int) -> Passage:
        coming = self._pieces[index : index + PIECES_SEEN]
        end = next((index + n for n, piece in enumerate(coming, 1) if ends_sentence(piece)), index + len(coming))
        found = language_of(" ".join(self._pieces[max(self._sentence_start, end - PIECES_SEEN) : end]), self._languages)
        later = (language_of(piece, self._languages) for piece in coming if not index)  # only the first has none before
        self._language = found or next(filter(None, later), self._language)
        if end == index + 1 and ends_sentence(coming[0]):
            self._sentence_start = end
        text, directions = self._director.read(coming[0])
        previous, self._previous = self._previous, text or self._previous
        before, after = self._joints.get(index - 1), self._joints.get(index)
        how = Delivery(self._language, directions, cancel=self.cancel, joined_before=before, joined_after=after)
        return Passage(text, previous, how)
