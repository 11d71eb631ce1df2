"""The turn policy: every decision on who has the floor, for listen, speak and loop alike.

Voice opens an utterance. Over a reply it first holds the reply, and its words then interrupt it or let it resume.
With the floor its own, the utterance becomes a turn once the quiet has lasted as long as its words call for.
"""

import math
from collections import deque
from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass, field
from typing import NamedTuple

from talk.settings.turn import TurnSettings
from talk.text.stop_phrases import split_stop
from talk.text.words import without_ending, words
from talk.turn import events as e
from talk.turn.barge_in import (
    echo_share,
    interrupts,
    is_backchannel,
    is_noise,
    only_silences,
    opens_with_command,
    turns_away,
)
from talk.turn.end_of_turn import UNFINISHED, UNSURE, Verdict, WordJudge
from talk.turn.timing import Timing

HOLD_AFTER_S = 0.06  # of voice
SHORTEST_WORD_S = 0.09
RELEASE_S = 0.24  # of quiet before a false alarm is let go
LONGEST_HOLD_S = 3.0
STALLED_S = 1.5  # of the user's quiet, in which a closing reply has not closed
PARTIAL_TRUSTED_S = 0.7  # less voice than this, cut off mid-word, is misheard too often
SURELY_USER_S = 0.12  # of voice at times when no echo can arrive
REJOIN_S = 1.2  # of a reply heard, after which the user is answering it rather than going on
ECHO_REACH_S = 0.6  # from the start of a short word to the start of its echo
CLEAR_OVER_ECHO = 0.5
QUESTION_STANDS_WORDS = 12
CONSULT_EVERY_S = 0.42
INTERRUPTS, IS_ECHO = 0.8, 0.6


class _Turn(NamedTuple):
    """An utterance's text as it would be delivered."""

    text: str = ""
    stops: bool = False
    has_end_phrase: bool = False


@dataclass
class _Utterance:
    began: float
    last_voice: float
    voice_s: float = 0.0
    clear_voice_s: float = 0.0  # out of any echo's reach
    peak: float = 0.0
    asked_at: float = 0.0
    awaiting: bool = False
    failed: bool = False
    words: e.Words | None = None
    tone: e.TurnProbability | None = None
    verdict: Verdict = field(default_factory=Verdict)
    turn: _Turn = field(default_factory=_Turn)
    before: str = ""  # the part of the turn that was ended too soon
    follows_reply: bool = False
    over_statement: bool = False
    interrupted: bool = False
    sent: bool = False  # by a key, after which more voice does not prolong it
    speculated: str | None = None
    consulted: str = ""

    @property
    def text(self) -> str:
        heard = self.words.text if self.words else ""
        return f"{self.before} {heard}".strip() if self.before and not only_silences(heard) else heard

    @property
    def current(self) -> bool:
        """Whether the transcript takes in the last voice."""
        return self.words is not None and self.words.upto > self.last_voice

    @property
    def settled(self) -> bool:
        """Whether no more words can be expected of it."""
        return self.current or self.voice_s < SHORTEST_WORD_S


@dataclass
class _Reply:
    answers: str
    sounded_at: float = math.inf
    held: bool = False
    closing: bool = False
    since_question: float = math.inf  # in words
    droned_at: float = -math.inf  # the last frame of a voice that has proved to have no words


class Policy:
    """With a turn detector, a `TurnProbability` follows each pause. With `consults`, an `Opinion` each `Consult`."""

    def __init__(
        self,
        settings: TurnSettings,
        timing: Timing,
        judge: WordJudge,
        has_turn_detector: bool = False,
        consults: bool = False,
    ) -> None:
        self._settings, self._timing, self.judge = settings, timing, judge
        self._has_turn_detector, self._consults = has_turn_detector, consults
        self._now = self._idle_since = 0.0
        self._utterance: _Utterance | None = None
        self._reply: _Reply | None = None
        self._reply_ended_at = -math.inf
        self._last_turn = ""
        self._spoken: deque[tuple[float, str]] = deque(maxlen=12)
        self.pressed = False  # the push-to-talk key is holding a turn open
        self.typing = False
        self._consulting, self._consulted_at = False, -math.inf

    @property
    def idle(self) -> bool:
        return not (self._utterance or self._reply)

    def handle(self, event: e.Event) -> list[e.Action]:
        actions = list(self._take_in(event))
        if utterance := self._utterance:
            actions += self._recognize(utterance)
            reply = self._reply
            if self._is_lost(utterance):
                actions += self._discard(e.FAILURE)
            elif reply and (reply.held or not reply.closing):
                actions += self._contest(utterance, reply)
            else:
                if reply and self._quiet(utterance) >= STALLED_S:  # it is paused, or its speaker has gone
                    self._reply = None
                    actions.append(e.Interrupt())
                actions += self._close(utterance)
        elif not (self._reply or self.typing) and 0 < self._settings.idle_timeout_s <= self._now - self._idle_since:
            self._idle_since = self._now
            actions.append(e.TimedOut())
        return actions

    def _take_in(self, event: e.Event) -> Iterator[e.Action]:
        utterance = self._utterance
        match event:
            case e.Frame():
                yield from self._frame(event)
            case e.Words() if utterance:
                utterance.words, utterance.awaiting, utterance.failed = event, False, False
                utterance.turn = self._as_turn(utterance.text)
                if utterance.text != utterance.consulted:
                    utterance.verdict = self.judge(utterance.text, event.alternatives, event.confidence)
                yield e.Judged(utterance.text, utterance.verdict, self._window(utterance)[0])
            case e.Failed() if utterance:
                utterance.awaiting, utterance.failed = False, True
            case e.TurnProbability() if utterance:
                utterance.tone = event
            case e.Opinion():
                self._consulting = False
                if utterance and event.text == utterance.text and event.has_detail is False:
                    utterance.verdict = replace(utterance.verdict, complete=UNFINISHED, candidates=())
            case e.Pressed() if not (self.pressed or self.typing):
                yield from self._press()
            case e.Pressed() | e.Sent() if utterance:
                self.pressed, utterance.sent = False, True
            case e.Typing(active):
                self.typing, self.pressed, self._idle_since, self._last_turn = active, False, self._now, ""
                if utterance and utterance.speculated is not None:
                    yield e.Abandon()
                if utterance:
                    yield from self._discard("typing")
            case e.ReplyBegan(may_rejoin):
                # A bare "stop" gets no reply, so this one, such as a timer's, does not answer it.
                answers = self._last_turn if may_rejoin and not only_silences(self._last_turn) else ""
                self._reply, self._last_turn = _Reply(answers), ""
            case e.Spoke() if self._reply:
                self._spoken.extend((self._now, word) for word in words(event.word))
                self._reply.sounded_at = min(self._reply.sounded_at, self._now)
                self._reply.since_question = 0 if {"?", "？"} & set(event.word) else self._reply.since_question + 1
            case e.Closing() if self._reply:
                self._reply.closing = True
            case e.ReplyEnded():
                if utterance and self._reply:
                    utterance.over_statement = self._reply.since_question > QUESTION_STANDS_WORDS
                self._reply, self._idle_since, self._reply_ended_at = None, self._now, self._now

    def _frame(self, frame: e.Frame) -> Iterator[e.Action]:
        step, self._now = frame.at - self._now, frame.at
        shut = self._settings.push_to_talk and not self.pressed
        if not frame.voiced or shut or self.typing or (self._utterance and self._utterance.sent):
            return
        if not self._utterance:
            yield self._begin()
        assert self._utterance
        self._utterance.last_voice = frame.at
        self._utterance.peak = max(self._utterance.peak, frame.probability)
        self._utterance.voice_s += step
        self._utterance.clear_voice_s += 0 if frame.echo_due else step

    def _begin(self) -> e.Begin:
        follows = not self._reply and self._now - self._reply_ended_at < ECHO_REACH_S
        self._utterance = _Utterance(self._now, self._now, asked_at=self._now, follows_reply=follows)
        return e.Begin()

    def _press(self) -> Iterator[e.Action]:
        self.pressed = True
        if self._reply:
            self._reply = None
            yield e.Interrupt()
        if self._utterance:
            self._utterance.sent = False
        else:
            yield self._begin()

    def _quiet(self, utterance: _Utterance) -> float:
        return round(self._now - utterance.last_voice, 6)  # or 800 ms falls just short, and costs another frame

    def _recognize(self, utterance: _Utterance) -> Iterator[e.Action]:
        if utterance.voice_s < SHORTEST_WORD_S:
            return
        every = self._timing.held_partial_s if self._reply else self._timing.partial_s
        if self._quiet(utterance) >= self._timing.transcribe_s:
            if utterance.asked_at <= utterance.last_voice:
                yield self._ask(utterance, paused=True)
        elif not self._quiet(utterance) and not utterance.awaiting and self._now - utterance.asked_at >= every:
            yield self._ask(utterance, paused=False)

    def _is_lost(self, utterance: _Utterance) -> bool:
        """Not before the user has finished, so that all of it is kept. Until then each pause is another try."""
        is_over = utterance.sent or self._quiet(utterance) >= self._timing.plain_s
        was_tried = utterance.asked_at > utterance.last_voice and not utterance.awaiting
        return utterance.failed and was_tried and is_over and not self.pressed

    def _ask(self, utterance: _Utterance, paused: bool) -> e.Transcribe:
        utterance.asked_at, utterance.awaiting = self._now, True
        return e.Transcribe(paused)

    def _contest(self, utterance: _Utterance, reply: _Reply) -> Iterator[e.Action]:
        """Someone may be talking over the reply."""
        if utterance.last_voice - reply.droned_at < RELEASE_S:
            reply.droned_at = utterance.last_voice
        elif not reply.held and utterance.voice_s >= HOLD_AFTER_S:
            reply.held = True
            yield e.Hold()
        dismissal, heard = self._dismissal(utterance), utterance.words
        if heard and not dismissal and self._takes_floor(utterance, heard, reply):
            goes_on = not (turns_away(heard.text) or (utterance.turn.stops and not utterance.turn.text))
            rejoins = bool(reply.answers) and goes_on and utterance.began - reply.sounded_at < REJOIN_S
            utterance.before, utterance.interrupted = reply.answers if rejoins else "", True
            utterance.verdict, utterance.turn = (
                self.judge(utterance.text, heard.alternatives),
                self._as_turn(utterance.text),
            )
            self._reply = None
            yield e.Interrupt(rejoins)
        elif self._quiet(utterance) >= RELEASE_S and utterance.settled:
            yield from self._discard(dismissal or "backchannel")
        elif heard and heard.upto - utterance.began >= LONGEST_HOLD_S:
            reply.droned_at = utterance.last_voice
            yield from self._discard(dismissal or "backchannel")

    def _takes_floor(self, utterance: _Utterance, heard: e.Words, reply: _Reply) -> bool:
        if not (
            utterance.current or opens_with_command(heard.text) or heard.upto - utterance.began >= PARTIAL_TRUSTED_S
        ):
            return False
        # Until the reply sounds there is nothing to agree with, so even "good" is the turn going on.
        unheard = bool(reply.answers) and reply.sounded_at == math.inf
        return unheard or interrupts(heard.text, heard.confidence, utterance.voice_s) >= INTERRUPTS

    def _dismissal(self, utterance: _Utterance) -> str | None:
        """Why the utterance is not the user's speech, on what is known so far."""
        heard = utterance.words
        if not heard or is_noise(heard.text, heard.confidence, utterance.peak):
            return "noise"
        if utterance.clear_voice_s < SURELY_USER_S and self._is_echo(utterance, heard):
            return "echo"
        return "backchannel" if utterance.over_statement and is_backchannel(heard.text) else None

    def _is_echo(self, utterance: _Utterance, heard: e.Words) -> bool:
        """Of words that were all said while an echo could arrive."""
        if utterance.follows_reply or opens_with_command(heard.text) or is_backchannel(heard.text):
            # An answer, a "no" or a "yes" matters too much to be dropped for any but the very latest words.
            latest = [word for at, word in self._spoken if at >= utterance.began - ECHO_REACH_S]
            return echo_share(heard.text, latest) >= IS_ECHO
        # What the canceller leaves of a word is often misheard as another, but seldom with confidence.
        garbled = len(words(heard.text)) <= 2 and heard.confidence < CLEAR_OVER_ECHO
        return garbled or echo_share(heard.text, [word for _, word in self._spoken]) >= IS_ECHO

    def _close(self, utterance: _Utterance) -> Iterator[e.Action]:
        """The floor is the user's: is their turn over?"""
        quiet = self._quiet(utterance)
        if utterance.speculated is not None and not (utterance.current and utterance.speculated == utterance.text):
            utterance.speculated = None
            yield e.Abandon()
        if self.pressed or self._reply or utterance.failed or not utterance.settled:
            return
        if dismissal := self._dismissal(utterance):
            if utterance.before:
                yield self._end(utterance, "pause")
            elif quiet >= 2 * RELEASE_S or utterance.sent:
                yield from self._discard(dismissal)
            return
        yield from self._consult(utterance)
        window, reason = self._window(utterance)
        if quiet >= window and (not self._has_turn_detector or self._tone(utterance) is not None):
            yield self._end(utterance, reason)
        elif quiet >= self._timing.speculate_s and utterance.speculated is None and window < math.inf:
            utterance.speculated = utterance.text
            yield e.Speculate(utterance.turn.text)

    def _consult(self, utterance: _Utterance) -> Iterator[e.Action]:
        due = not self._consulting and self._now - self._consulted_at >= CONSULT_EVERY_S
        if due and self._wants_opinion(utterance):
            self._consulting, self._consulted_at, utterance.consulted = True, self._now, utterance.text
            yield e.Consult(utterance.text, utterance.verdict)

    def _wants_opinion(self, utterance: _Utterance) -> bool:
        return self._consults and bool(utterance.verdict.candidates) and utterance.consulted != utterance.text

    def _tone(self, utterance: _Utterance) -> float | None:
        return utterance.tone.complete if utterance.tone and utterance.tone.upto > utterance.last_voice else None

    def _window(self, utterance: _Utterance) -> tuple[float, str]:
        settings, timing = self._settings, self._timing
        if self.pressed or utterance.sent:
            return (math.inf if self.pressed else 0), "key"
        if utterance.turn.stops:
            # Not at once: "stop talking" may be the start of "stop talking to Redis".
            return timing.plain_s, "stop phrase"
        if settings.end_phrase and not (utterance.interrupted and only_silences(utterance.text)):
            if utterance.turn.has_end_phrase:
                return timing.complete_s, "end phrase"
            return settings.idle_timeout_s or math.inf, "idle timeout"
        complete = utterance.verdict.complete
        if utterance.verdict.candidates and (self._consulting or self._wants_opinion(utterance)):
            complete = min(complete, UNSURE)
        talked = utterance.last_voice - utterance.began
        return timing.window(complete, self._tone(utterance), talked, self.judge.has_rules)

    def _as_turn(self, text: str) -> _Turn:
        rest = without_ending(text, self._settings.end_phrase)
        return _Turn(*split_stop(text if rest is None else rest, self._settings.stop_phrases), rest is not None)

    def _end(self, utterance: _Utterance, reason: str) -> e.Action:
        self._utterance, self._idle_since = None, self._now
        self._last_turn, stops, _ = utterance.turn
        if not (self._last_turn or stops):
            return e.Discard("empty")
        return e.EndTurn(self._last_turn, reason, self._quiet(utterance), stops)

    def _discard(self, reason: str) -> Iterator[e.Action]:
        self._utterance = None
        yield e.Discard(reason)
        if self._reply and self._reply.held:
            self._reply.held = False
            yield e.Resume()
