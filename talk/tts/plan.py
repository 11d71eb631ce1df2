"""A reply's pieces as an engine gets them: the words to say, their language and their directions."""

from collections.abc import Iterator, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import islice

from talk.cancel import Cancel
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.text.normalize import speakable
from talk.text.sentences import ends_sentence
from talk.text.speech_tags import SpeechTagParser
from talk.tts.synthesizer import ClauseBreak, Delivery, Speech, Synthesizer
from talk.tts.word_times import LETTERS_PER_S

PIECES_SEEN = 8  # in finding a language


@dataclass(eq=False)
class PlannedChunk:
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


class SynthesisPlan:
    def __init__(
        self,
        pieces: Sequence[str],
        language: str,
        languages: Sequence[str],
        clause_breaks: Mapping[int, ClauseBreak] | None = None,
    ) -> None:
        """`pieces` and `joints` grow. `language` holds until a sentence is plainly in another of the `languages`."""
        self._pieces, self._language, self._languages = pieces, language_code(language), languages
        self._passages: list[PlannedChunk] = []
        self._tag_parser = SpeechTagParser(lambda text: speakable(text, self._language))
        self._sentence_start, self._previous = 0, ""
        self._clause_breaks = {} if clause_breaks is None else clause_breaks
        self.cancel = Cancel()

    def __getitem__(self, index: int) -> PlannedChunk:
        """Its text is empty if the piece has nothing to say."""
        while len(self._passages) <= index:
            self._passages.append(self._read(len(self._passages)))
        return self._passages[index]

    def run_ahead(self, synthesizer: Synthesizer, start: int, due_s: float) -> None:
        """Asks early for as many pieces as the engine works on at a time. That at `start` sounds in `due_s`."""
        passages = (self[index] for index in range(start, len(self._pieces)))
        for passage in islice((each for each in passages if each.text), synthesizer.lookahead()):
            passage.speeches(synthesizer, due_s)
            due_s += len(passage.text) / LETTERS_PER_S

    def _read(self, index: int) -> PlannedChunk:
        coming = self._pieces[index : index + PIECES_SEEN]
        end = next((index + n for n, piece in enumerate(coming, 1) if ends_sentence(piece)), index + len(coming))
        found = language_of(" ".join(self._pieces[max(self._sentence_start, end - PIECES_SEEN) : end]), self._languages)
        later = (language_of(piece, self._languages) for piece in coming if not index)  # only the first has none before
        self._language = found or next(filter(None, later), self._language)
        if end == index + 1 and ends_sentence(coming[0]):
            self._sentence_start = end
        text, tags = self._tag_parser.read(coming[0])
        previous, self._previous = self._previous, text or self._previous
        before, after = self._clause_breaks.get(index - 1), self._clause_breaks.get(index)
        how = Delivery(self._language, tags, cancel=self.cancel, joined_before=before, joined_after=after)
        return PlannedChunk(text, previous, how)
