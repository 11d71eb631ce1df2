"""What the turn policy knows of the open utterance and of the reply."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from talk.text.control_words import CLAIM, has_stop
from talk.turn import events as e
from talk.turn.barge_in import only_silences
from talk.turn.end_of_turn import Evidence
from talk.turn.intents import IntentMatch

SHORTEST_WORD_S = 0.09
QUESTION_STANDS_WORDS = 12  # of the reply, after which its last question no longer awaits an answer
QUESTION_WORDS = 30  # which hold such a question
OTHERS_TALK_S = 4.0  # after another person's voice, in which the next voice is likely to be theirs too
SAME_SENTENCE_S = 0.3  # after that voice, in which more speech is the rest of their sentence
REMEMBERED_TRANSCRIPTS = 12  # which reach back past the few seconds that it takes to know another voice


class Turn(NamedTuple):
    """An utterance's text as it would be delivered, without its stop phrase or end phrase."""

    text: str = ""
    has_stop_phrase: bool = False
    has_end_phrase: bool = False
    asks_for_time: bool = False
    is_scratched: bool = False  # the user has taken some of it back


@dataclass
class Utterance:
    """A sound that the microphone is hearing, which may become a turn."""

    began_at: float
    last_voice_at: float
    is_overheard: bool = False  # it is not known to be meant for talk
    is_expected: bool = True  # it counts whatever its words are, if it is the user's
    after_another_voice_s: float = math.inf  # from the last that was shut out, to its beginning
    question: str = ""  # the one that it may answer
    control: str | None = None  # the one that its words are
    voice_s: float = 0.0
    clear_voice_s: float = 0.0  # out of any echo's reach
    peak: float = 0.0  # the detector's highest probability of speech
    transcript_asked_at: float = 0.0
    awaits_transcript: bool = False
    has_failed: bool = False  # the recognizer's latest attempt gave no transcript
    words: e.Words | None = None
    revised_text: str | None = None  # what the second pass made of the same speech as those words
    # The latest transcripts before those words, each after the time that it went up to.
    earlier_texts: deque[tuple[float, str]] = field(default_factory=lambda: deque(maxlen=REMEMBERED_TRANSCRIPTS))
    tone: e.TurnProbability | None = None
    request: IntentMatch = field(default_factory=IntentMatch)
    turn: Turn = field(default_factory=Turn)
    rejoined_text: str = ""  # the part of the turn that was ended too soon
    follows_reply: bool = False  # it began within an echo's reach of a reply's end
    is_over_statement: bool = False  # it overlapped the end of a reply that asked nothing
    may_go_on: bool = False  # it began so soon after a turn that it may be more of that
    has_interrupted: bool = False
    sent_by: e.ClosedBy | None = None  # a key or sleep, after which more voice does not prolong it
    speculated_text: str | None = None
    consulted_text: str = ""  # what the chat model was last asked about

    @property
    def is_sent(self) -> bool:
        return self.sent_by is not None

    @property
    def text(self) -> str:
        """Returns the transcript, after any earlier part of the turn that it rejoins."""
        return self._after_rejoined(self.words.text if self.words else "")

    @property
    def best_text(self) -> str:
        """Returns the same as `text`, but by the second pass once that is done."""
        return self.text if self.revised_text is None else self._after_rejoined(self.revised_text)

    def _after_rejoined(self, heard: str) -> str:
        if self.rejoined_text and not only_silences(heard):
            return f"{self.rejoined_text} {heard}".strip()
        return heard

    def quiet_s(self, now: float) -> float:
        return round(now - self.last_voice_at, 6)  # or 800 ms falls just short, and costs another frame

    def take_words(self, heard: e.Words) -> None:
        if self.words:
            self.earlier_texts.append((self.words.upto, self.best_text))
        self.words = heard
        self.revised_text = None
        self.awaits_transcript = False
        self.has_failed = False

    @property
    def identity(self) -> e.Identity:
        return self.words.identity if self.words else e.Identity()

    @property
    def follows_another_voice(self) -> bool:
        return self.after_another_voice_s < OTHERS_TALK_S

    @property
    def is_doubtful(self) -> bool:
        if self.rejoined_text:  # the end of a turn is often faint
            return False
        may_be_more_of_theirs = self.follows_another_voice and self.identity.is_provisional
        return self.identity.speaker is not e.Speaker.USER or may_be_more_of_theirs

    @property
    def is_another_voice(self) -> bool:
        """Returns whether it is clearly someone else's, and nothing that counts from anyone."""
        continues_their_sentence = (
            self.is_overheard and self.after_another_voice_s < SAME_SENTENCE_S and self.identity.is_provisional
        )
        is_theirs = self.identity.speaker is e.Speaker.OTHER or continues_their_sentence
        return is_theirs and self.control != CLAIM and not has_stop(self.text)

    @property
    def text_before_another_voice(self) -> str:
        """Returns what the user had said when someone else went on in their place, and otherwise ""."""
        if not self.identity.change or has_stop(self.text):
            return ""
        start, end = self.identity.change
        return next((text for upto, text in self.earlier_texts if start < upto < end), "")

    @property
    def awaits_revision(self) -> bool:
        """Returns whether the second pass is at work on all that has been said."""
        is_draft = self.words is not None and self.words.is_draft
        return is_draft and self.revised_text is None and self.is_transcribed

    @property
    def is_transcribed(self) -> bool:
        """Returns whether the transcript takes in the last voice."""
        return self.words is not None and self.words.upto > self.last_voice_at

    @property
    def is_settled(self) -> bool:
        """Returns whether no more words can be expected of it."""
        return self.is_transcribed or self.voice_s < SHORTEST_WORD_S

    @property
    def current_tone(self) -> float | None:
        """Returns the turn detector's probability that it is finished, if that takes in the last voice."""
        if self.tone and self.tone.upto > self.last_voice_at:
            return self.tone.complete
        return None

    @property
    def evidence(self) -> Evidence:
        sentence_end = self.words.sentence_end if self.words else None
        return Evidence(self.text, self.request, sentence_end, self.current_tone)


@dataclass
class ReplyState:
    """A reply that is playing, or on its way."""

    answered_text: str  # the turn that it answers, if that can still be taken back
    is_aside: bool = False
    sounded_at: float = math.inf
    is_held: bool = False
    is_nearly_over: bool = False  # so near its end that a voice need not hold it
    words_since_question: float = math.inf
    said: deque[str] = field(default_factory=lambda: deque(maxlen=QUESTION_WORDS))  # the latest words
    wordless_voice_at: float = -math.inf  # the last frame of a voice that has proved to have no words

    @property
    def is_unheard_answer(self) -> bool:
        """Returns whether it has yet to sound, and answers a turn that can be taken back."""
        return bool(self.answered_text) and self.sounded_at == math.inf

    @property
    def question(self) -> str:
        """Returns its latest words if they hold a question that awaits its answer, and otherwise ""."""
        return " ".join(self.said) if self.words_since_question <= QUESTION_STANDS_WORDS else ""
