"""Prepares a reply's chunks for an engine: the words to say, their language and their speech tags."""

from collections.abc import Container, Iterator, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import islice

from talk.cancel import Cancel
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.text.lookalikes import Lookalikes
from talk.text.normalize import speakable
from talk.text.sentences import ends_sentence
from talk.text.speech_tags import SpeechTagParser
from talk.tts.synthesizer import ClauseBreak, Delivery, Speech, Synthesizer
from talk.tts.word_times import LETTERS_PER_S

LANGUAGE_CONTEXT_CHUNKS = 8  # the most that are read together to find a language


@dataclass(eq=False)
class PlannedChunk:
    """A chunk of normalized text, and how it is to be said."""

    text: str
    previous_text: str  # of the last chunk that had something to say
    how: Delivery
    begins_line: bool = False  # it begins an item, a row or a paragraph that follows another
    later_texts: Sequence[str] = ()  # of the chunks after it that go into the same request
    _speeches: Iterator[Speech] | None = None

    @property
    def texts(self) -> list[str]:
        """The text of each chunk that it stands for."""
        return [self.text, *self.later_texts]

    def speeches(self, synthesizer: Synthesizer, due_s: float = 0.0) -> Iterator[Speech]:
        """Returns the chunk's speech. The synthesizer is asked only once, however often this is called."""
        if self._speeches is None:
            text = self.text if self.how.joined_after else " ".join(_punctuated(each) for each in self.texts if each)
            self._speeches = synthesizer.synthesize(text, replace(self.how, due_s=due_s))
        return self._speeches


def _punctuated(text: str) -> str:
    """Adds a comma to a bare ending, which keeps the voice up where a sentence was cut between phrases."""
    return f"{text}," if text[-1].isalnum() else text


class SynthesisPlan:
    """Plans a text's chunks in order, each when it is first asked for.

    `chunks`, `clause_breaks` and `line_ends` may grow meanwhile. `language` holds until a sentence is plainly in
    another of the `languages`.
    """

    def __init__(
        self,
        chunks: Sequence[str],
        language: str,
        languages: Sequence[str],
        clause_breaks: Mapping[int, ClauseBreak] | None = None,
        line_ends: Container[int] = (),
    ) -> None:
        self._chunks = chunks
        self._language = language_code(language)
        self._languages = languages
        self._clause_breaks = {} if clause_breaks is None else clause_breaks
        self._line_ends = line_ends
        self._planned: list[PlannedChunk] = []
        self._gathered: set[int] = set()
        lookalikes = Lookalikes(chunks)
        self._tag_parser = SpeechTagParser(lambda text: speakable(text, self._language, lookalikes))
        self._sentence_start = 0  # the index of the current sentence's first chunk
        self._previous_text = ""
        self._has_line_ended = False  # since the last chunk that had something to say
        self.cancel = Cancel()

    def __getitem__(self, index: int) -> PlannedChunk:
        """Returns the chunk as planned. Its text is empty if it has nothing to say."""
        while len(self._planned) <= index:
            self._planned.append(self._plan_chunk(len(self._planned)))
        return self._planned[index]

    def gathered(self, index: int, most_characters: int) -> PlannedChunk:
        """Returns the chunk, with as many of those after it as fit in the same request.

        That is settled when it is first asked for. A speech tag or a change of language ends a request.
        """
        first = self[index]
        if index in self._gathered or not first.text:
            return first
        self._gathered.add(index)
        later_texts = []
        characters = len(first.text)
        for later_index in range(index + 1, len(self._chunks)):
            if characters >= most_characters:
                break
            later = self[later_index]
            characters += len(later.text)
            is_alike = later.how.language == first.how.language and not (first.how.tags or later.how.tags)
            if characters > most_characters or not is_alike:
                break
            later_texts.append(later.text)
        first.later_texts = later_texts
        return first

    def run_ahead(self, synthesizer: Synthesizer, start: int, due_s: float) -> None:
        """Asks early for as many chunks as the engine works on at a time. The one at `start` sounds in `due_s`."""
        for chunk in islice(self._requests(start, synthesizer.gathers_characters), synthesizer.lookahead()):
            chunk.speeches(synthesizer, due_s)
            due_s += sum(map(len, chunk.texts)) / LETTERS_PER_S

    def _requests(self, start: int, most_characters: int) -> Iterator[PlannedChunk]:
        """Yields the gathered chunks that have something to say, from the one at `start` on."""
        while start < len(self._chunks):
            chunk = self.gathered(start, most_characters)
            start += len(chunk.texts)
            if chunk.text:
                yield chunk

    def _plan_chunk(self, index: int) -> PlannedChunk:
        written = self._chunks[index]
        self._language = self._language_at(index)  # first, as the parser normalizes the text in that language
        if ends_sentence(written):
            self._sentence_start = index + 1
        text, tags = self._tag_parser.read(written)
        if index in self._line_ends and text[-1:].isalnum():
            text += "."  # so that the voice falls, and does not run on into the next line
        if index - 1 in self._line_ends and self._previous_text:
            self._has_line_ended = True
        how = Delivery(
            self._language,
            tags,
            cancel=self.cancel,
            joined_before=self._clause_breaks.get(index - 1),
            joined_after=self._clause_breaks.get(index),
        )
        chunk = PlannedChunk(text, self._previous_text, how, begins_line=self._has_line_ended)
        if text:
            self._has_line_ended = False
            self._previous_text = text
        return chunk

    def _language_at(self, index: int) -> str:
        """Returns the language of the chunk's sentence or, if that is not plain, of the text before it."""
        if language := language_of(self._sentence_around(index), self._languages):
            return language
        if index == 0:  # there is no text before it, so the text after it decides
            for chunk in self._chunks[:LANGUAGE_CONTEXT_CHUNKS]:
                if language := language_of(chunk, self._languages):
                    return language
        return self._language

    def _sentence_around(self, index: int) -> str:
        """Returns the sentence that the chunk is in, or a part of it if it is long or still being written."""
        end = index
        for chunk in self._chunks[index : index + LANGUAGE_CONTEXT_CHUNKS]:
            end += 1
            if ends_sentence(chunk):
                break
        start = max(self._sentence_start, end - LANGUAGE_CONTEXT_CHUNKS)
        return " ".join(self._chunks[start:end])
