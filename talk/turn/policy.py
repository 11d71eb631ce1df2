"""The turn policy: every decision on who has the floor, for listen, speak and loop alike.

Voice opens an utterance. Over a reply it first holds the reply, and its words then interrupt it or let it resume.
With the floor its own, the utterance becomes a turn once the quiet has lasted long enough. The likelier the turn
is to be over, the less that is. Words that are a spoken control are carried out instead. In sleep, or where the wake
phrase is lacking, an utterance is only overheard until its words show that it is meant for talk. So it is while
another person talks, until its voice shows that.
"""

import math
from collections.abc import Iterator
from copy import replace

from talk.settings.turn import TurnSettings
from talk.text.control_words import has_stop
from talk.text.meaning import same_meaning
from talk.text.words import words
from talk.turn import events as e
from talk.turn.attention import CALL, Attention
from talk.turn.barge_in import (
    drops_request,
    interrupts,
    is_backchannel,
    only_silences,
    opens_with_command,
)
from talk.turn.closing import WAITS, TurnCloser
from talk.turn.end_of_turn import EndOfTurnModel
from talk.turn.false_alarms import ECHO_REACH_S, FalseAlarms
from talk.turn.patience import Patience
from talk.turn.state import ReplyState, Utterance
from talk.turn.timing import Timing
from talk.turn.transcript_schedule import has_paused, is_lost, is_transcript_due
from talk.turn.turn_text import TurnReader

HOLD_AFTER_S = 0.06  # of voice
RELEASE_S = 0.24  # of quiet before a false alarm is let go
DISCARD_AFTER_S = 2 * RELEASE_S  # of quiet, for a false alarm that holds no reply
LONGEST_HOLD_S = 3.0
STALLED_S = 1.5  # of the user's quiet, in which a reply that was nearly over has not ended
PARTIAL_TRUSTED_S = 0.7  # less voice than this, cut off mid-word, is misheard too often
REJOIN_S = 1.2  # of a reply heard, after which the user is answering it rather than going on
CONTROL_WAIT_S = 0.4  # of quiet, after which a control's words are taken to be all
IDENTITY_WAIT_S = 0.4  # of quiet, after which no more speech is expected that would show whose voice it is
LONGEST_OVERHEARD_S = 4.0  # by then the wake phrase has come, or a control has ended
INTERRUPTION_PROBABILITY = 0.8


class Policy:
    """Takes events and returns the actions that they call for.

    With `has_turn_detector`, the caller follows each pause with a `TurnProbability`. With `consults`, it answers each
    `Consult` with an `Opinion`. `patience` is what the last `Adapted` of an earlier session gave.
    `overhears_others` needs a local recognizer, which someone who has chosen a server may lack.
    """

    def __init__(
        self,
        settings: TurnSettings,
        timing: Timing,
        model: EndOfTurnModel,
        has_turn_detector: bool = False,
        consults: bool = False,
        patience: float = 1.0,
        overhears_others: bool = True,
    ) -> None:
        self.pressed = False  # the push-to-talk key is holding a turn open
        self.typing = False
        self._settings = settings
        self._timing = timing
        self._model = model
        self._patience = Patience(patience, timing.tolerated_cuts)
        self._closer = TurnCloser(settings, timing, model, self._patience, consults)
        self._attention = Attention(settings)
        self._reader = TurnReader(settings, self._attention)
        self._has_turn_detector = has_turn_detector
        self._overhears_others = overhears_others
        self._now = 0.0
        self._idle_since = 0.0
        self._utterance: Utterance | None = None
        self._ignored_voice_at = -math.inf  # the last frame of speech that has proved not to be meant for talk
        self._reply: ReplyState | None = None
        self._reply_ended_at = -math.inf
        self._last_turn = ""
        self._delivered_draft: Utterance | None = None  # the last turn, while the second pass is still at work on it
        self._false_alarms = FalseAlarms()

    @property
    def idle(self) -> bool:
        return not (self._reply or (self._utterance and not self._utterance.is_overheard))

    def handle(self, event: e.Event) -> list[e.Action]:
        """Records the event, and then decides what the new state calls for."""
        patience = self._patience.factor
        actions = list(self._record(event))
        if self._attention.has_overslept(self._now):
            self._attention.set_asleep(since=self._now)  # it stays deaf until it is told otherwise
            actions.append(e.TimedOut(was_asleep=True))
        if self._utterance:
            actions += self._decide(self._utterance)
        elif self._has_timed_out():
            self._idle_since = self._now
            actions.append(e.TimedOut())
        if not (self._utterance or self._may_go_on()):
            self._patience.conclude(went_on=False)
        if self._patience.factor != patience:
            actions.append(e.Adapted(self._patience.factor))
        return actions

    # Recording events

    def _record(self, event: e.Event) -> Iterator[e.Action]:
        utterance = self._utterance
        match event:
            case e.Frame():
                yield from self._on_frame(event)
            case e.Words() if utterance:
                yield from self._on_words(utterance, event)
            case e.Revision():
                yield from self._on_revision(event)
            case e.Failed() if utterance:
                utterance.awaits_transcript = False
                utterance.has_failed = True
            case e.TurnProbability() if utterance:
                utterance.tone = event
                yield self._judged(utterance)
            case e.Opinion():
                self._closer.take_opinion(event, utterance)
            case e.Pressed() if not (self.pressed or self.typing):
                yield from self._on_press()
            case e.Pressed() | e.Sent() if utterance:
                self.pressed = False
                utterance.sent_by = e.ClosedBy.KEY
            case e.Typing(active):
                yield from self._on_typing(active)
            case e.ReplyBegan():
                self._on_reply_began(event)
            case e.Spoke(word) if self._reply:
                self._on_spoke(self._reply, word)
            case e.ReplyNearlyOver() if self._reply:
                self._reply.is_nearly_over = True
            case e.ReplyEnded():
                self._on_reply_ended()
            case e.Asked(text):
                self._attention.note_reply(text, self._now)
            case e.MicrophoneClosed():
                self._patience.forget()
            case e.SleepChanged(asleep_s):
                self._on_sleep_changed(asleep_s)

    def _on_frame(self, frame: e.Frame) -> Iterator[e.Action]:
        frame_s = frame.at - self._now
        self._now = frame.at
        if not frame.voiced or self._ignores_voice():
            return
        if frame.at - self._ignored_voice_at < DISCARD_AFTER_S:
            self._ignored_voice_at = frame.at
            return
        if not self._utterance:
            yield self._begin(is_by_key=False)
        utterance = self._utterance
        assert utterance
        if utterance.awaits_revision:
            yield e.CancelRevision()
        utterance.last_voice_at = frame.at
        utterance.peak = max(utterance.peak, frame.probability)
        utterance.voice_s += frame_s
        if not frame.echo_due:
            utterance.clear_voice_s += frame_s

    def _ignores_voice(self) -> bool:
        awaits_key = self._settings.push_to_talk and not self.pressed
        is_sent = self._utterance is not None and self._utterance.is_sent
        return awaits_key or self.typing or is_sent

    def _on_words(self, utterance: Utterance, heard: e.Words) -> Iterator[e.Action]:
        if self.pressed or utterance.is_sent:  # whoever is at the keyboard is the user
            heard = replace(heard, identity=e.Identity())
        utterance.take_words(heard)
        utterance.control = self._control_in(heard.text, utterance)
        if utterance.is_overheard or utterance.is_another_voice:
            return
        utterance.turn = self._reader.turn(utterance.text)
        if utterance.text != utterance.consulted_text:  # or the chat model's opinion would be lost
            utterance.request = self._model.intents.in_last_sentence(utterance.text)
        yield self._judged(utterance)

    def _on_revision(self, revision: e.Revision) -> Iterator[e.Action]:
        """Takes the second pass's text for the open utterance, or corrects the turn that has just been delivered."""
        utterance = self._utterance or self._delivered_draft
        self._delivered_draft = None
        if not (utterance and utterance.words and utterance.words.upto == revision.upto):
            return
        utterance.revised_text = self._reader.better_text(utterance.words.text, revision.text)
        draft_turn = utterance.turn
        utterance.turn = self._reader.turn(utterance.best_text)
        utterance.control = utterance.control or self._control_in(utterance.revised_text, utterance)
        if not self._utterance and utterance.turn.text not in ("", draft_turn.text):
            self._last_turn = utterance.turn.text
            if self._reply and self._reply.answered_text:
                self._reply.answered_text = utterance.turn.text
            yield e.Correction(utterance.turn.text, draft_turn.text)

    def _judged(self, utterance: Utterance) -> e.Judged:
        window_s, _ = self._closer.window(utterance, self.pressed)
        return e.Judged(utterance.text, self._model.judge(utterance.evidence), window_s, utterance.is_doubtful)

    def _on_press(self) -> Iterator[e.Action]:
        self.pressed = True
        if self._reply:
            yield self._interrupt()
        self._ignored_voice_at = -math.inf
        if self._utterance and self._utterance.is_overheard:
            yield from self._discard(e.DiscardReason.KEY)
        if self._utterance:
            self._utterance.sent_by = None
        else:
            yield self._begin(is_by_key=True)

    def _on_typing(self, active: bool) -> Iterator[e.Action]:
        self.typing = active
        self.pressed = False
        self._idle_since = self._now
        self._last_turn = ""
        self._delivered_draft = None
        self._patience.forget()
        if self._utterance:
            if self._utterance.speculated_text is not None:
                yield e.Abandon()
            yield from self._discard(e.DiscardReason.TYPING)

    def _on_sleep_changed(self, asleep_s: float | None) -> None:
        self._attention.set_asleep(since=None if asleep_s is None else self._now - asleep_s)
        self._idle_since = self._now
        if asleep_s is not None and self._utterance and not self._utterance.is_overheard:
            # Another process has put talk to sleep. What was said so far is a turn, and what follows is private.
            self.pressed = False
            self._utterance.sent_by = e.ClosedBy.SLEEP

    def _on_reply_began(self, began: e.ReplyBegan) -> None:
        # A bare "stop" gets no reply, so this one, such as a timer's, does not answer it.
        answers_last_turn = began.may_rejoin and not only_silences(self._last_turn)
        self._reply = ReplyState(answered_text=self._last_turn if answers_last_turn else "", is_aside=began.is_aside)
        self._ignored_voice_at = -math.inf
        self._last_turn = ""

    def _on_spoke(self, reply: ReplyState, written: str) -> None:
        self._false_alarms.note_spoken(written, self._now)
        reply.said.append(written)
        reply.sounded_at = min(reply.sounded_at, self._now)
        if "?" in written or "？" in written:
            reply.words_since_question = 0
        else:
            reply.words_since_question += 1

    def _on_reply_ended(self) -> None:
        if self._utterance and self._reply:
            self._utterance.is_over_statement = not self._reply.question
            self._utterance.question = self._reply.question or self._utterance.question
        if self._reply and (self._reply.question or not self._reply.is_aside):
            self._attention.note_reply(self._reply.question, self._now)
        if not self._utterance:
            self._patience.conclude(went_on=False)
        self._reply = None
        self._idle_since = self._now
        self._reply_ended_at = self._now

    # Deciding

    def _has_timed_out(self) -> bool:
        if self._reply or self.typing or self._attention.is_asleep:
            return False
        return 0 < self._settings.idle_timeout_s <= self._now - self._idle_since

    def _decide(self, utterance: Utterance) -> Iterator[e.Action]:
        """Yields what the open utterance now calls for."""
        if is_transcript_due(utterance, self._timing, self._now, is_over_reply=self._reply is not None):
            yield self._ask_for_transcript(utterance)
        reply = self._reply
        if utterance.is_overheard:
            yield from self._decide_overheard(utterance)
        elif is_lost(utterance, self._timing, self._now) and not self.pressed:
            yield from self._discard(e.DiscardReason.FAILURE)
        elif utterance.is_another_voice or utterance.text_before_another_voice:
            yield from self._shut_out_another_voice(utterance)
        elif self._is_control(utterance):
            yield from self._decide_control(utterance)
        elif reply and (reply.is_held or not reply.is_nearly_over):
            yield from self._decide_over_reply(utterance, reply)
        else:
            if reply and utterance.quiet_s(self._now) >= STALLED_S:  # it is paused, or its speaker has gone
                yield self._interrupt()
            yield from self._decide_end_of_turn(utterance)

    def _ask_for_transcript(self, utterance: Utterance) -> e.Transcribe:
        utterance.transcript_asked_at = self._now
        utterance.awaits_transcript = True
        return e.Transcribe(paused=has_paused(utterance, self._timing, self._now))

    # Spoken controls, and speech that may not be meant for talk

    def _control_in(self, text: str, utterance: Utterance) -> str | None:
        return self._attention.control(text, utterance.question, utterance.identity.may_claim)

    def _is_control(self, utterance: Utterance) -> bool:
        if not (utterance.control and utterance.is_transcribed) or self.pressed:
            return False
        return not utterance.is_another_voice and self._false_alarms.reason(utterance) is None

    def _decide_control(self, utterance: Utterance) -> Iterator[e.Action]:
        """Carries the control out once the quiet shows that its words were not the start of an instruction."""
        assert utterance.control
        if utterance.quiet_s(self._now) < CONTROL_WAIT_S and not utterance.is_sent:
            return
        if utterance.control in (CALL, "wake"):
            self._attention.note_call(self._now)
        self._idle_since = self._now
        yield e.Control(utterance.control)
        yield from self._discard(e.DiscardReason.CONTROL)

    def _decide_overheard(self, utterance: Utterance) -> Iterator[e.Action]:
        """Takes the utterance up if its words call for that, and otherwise forgets it as soon as they cannot."""
        heard = utterance.words
        is_speech = heard is not None and self._false_alarms.reason(utterance) is None
        if self._is_control(utterance):
            yield from self._decide_control(utterance)
        elif is_speech and self._is_meant_for_talk(utterance):
            yield from self._accept_overheard(utterance)
        elif utterance.quiet_s(self._now) >= DISCARD_AFTER_S and (utterance.is_settled or utterance.has_failed):
            yield from self._discard(e.DiscardReason.OVERHEARD)
        elif utterance.last_voice_at - utterance.began_at >= LONGEST_OVERHEARD_S and (heard or utterance.has_failed):
            if not utterance.is_expected:  # or else the user may speak up at any moment
                self._ignored_voice_at = utterance.last_voice_at
            yield from self._discard(e.DiscardReason.OVERHEARD)

    def _is_meant_for_talk(self, utterance: Utterance) -> bool:
        if self._attention.is_asleep or utterance.is_another_voice or self._awaits_identity(utterance):
            return False
        return utterance.is_expected or self._attention.admits(utterance.text, utterance.is_transcribed)

    def _awaits_identity(self, utterance: Utterance) -> bool:
        """Returns whether to hear a little more, as that could show the voice to be another person's."""
        is_under_way = utterance.quiet_s(self._now) < IDENTITY_WAIT_S
        return utterance.identity.is_provisional and is_under_way and not has_stop(utterance.text)

    def _shut_out_another_voice(self, utterance: Utterance) -> Iterator[e.Action]:
        """Discards the utterance, or ends the turn with what the user had said before."""
        if utterance.speculated_text is not None:
            yield e.Abandon()
        if users_text := utterance.text_before_another_voice or utterance.rejoined_text:
            utterance.words = None
            utterance.turn = self._reader.turn(users_text)
            if self._reply:
                yield self._interrupt()
            yield self._end_turn(utterance, e.ClosedBy.ANOTHER_VOICE)
            self._attention.note_another_voice(utterance.last_voice_at)
        else:
            yield from self._discard(e.DiscardReason.ANOTHER_VOICE)

    def _accept_overheard(self, utterance: Utterance) -> Iterator[e.Action]:
        """From now on it is an utterance like any other, which the user's own recognizer hears from its start."""
        utterance.is_overheard = False
        utterance.words = None
        utterance.earlier_texts.clear()
        utterance.control = None
        yield e.Begin()
        yield self._ask_for_transcript(utterance)

    # A voice over a reply

    def _decide_over_reply(self, utterance: Utterance, reply: ReplyState) -> Iterator[e.Action]:
        """Holds the reply for a voice, and then interrupts it or lets it resume, as the words call for."""
        if utterance.last_voice_at - reply.wordless_voice_at < RELEASE_S:  # the same wordless sound goes on
            reply.wordless_voice_at = utterance.last_voice_at
        elif not reply.is_held and (utterance.voice_s >= HOLD_AFTER_S or reply.is_unheard_answer):
            reply.is_held = True
            yield e.Hold()

        heard = utterance.words
        reason = self._false_alarms.reason(utterance)
        if heard and not reason and self._takes_floor(utterance, heard, reply):
            if reply.is_unheard_answer or not self._awaits_identity(utterance):
                yield self._give_floor(utterance, heard, reply)
        elif utterance.quiet_s(self._now) >= RELEASE_S and utterance.is_settled:
            yield from self._discard(reason or e.DiscardReason.BACKCHANNEL)
        elif heard and heard.upto - utterance.began_at >= LONGEST_HOLD_S:
            reply.wordless_voice_at = utterance.last_voice_at
            yield from self._discard(reason or e.DiscardReason.BACKCHANNEL)

    def _takes_floor(self, utterance: Utterance, heard: e.Words, reply: ReplyState) -> bool:
        """Returns whether the words heard so far are enough to interrupt the reply."""
        is_long_enough = heard.upto - utterance.began_at >= PARTIAL_TRUSTED_S
        is_trusted = utterance.is_transcribed or is_long_enough or opens_with_command(heard.text)
        if not is_trusted:
            return False
        is_under_way = not (utterance.is_transcribed or opens_with_command(heard.text))
        if is_under_way and self._attention.controls.may_become_one(self._attention.without_wake_phrase(heard.text)):
            return False
        # Until the reply sounds there is nothing to agree with, so even "good" is the turn going on.
        if reply.is_unheard_answer:
            return True
        return interrupts(heard.text, heard.confidence, utterance.voice_s) >= INTERRUPTION_PROBABILITY

    def _give_floor(self, utterance: Utterance, heard: e.Words, reply: ReplyState) -> e.Interrupt:
        """Interrupts the reply. If the user was only going on, the utterance rejoins the turn that it answered."""
        is_bare_stop_phrase = utterance.turn.has_stop_phrase and not utterance.turn.text
        goes_on = not (drops_request(heard.text) or is_bare_stop_phrase)
        is_early = utterance.began_at - reply.sounded_at < REJOIN_S
        rejoins = bool(reply.answered_text) and goes_on and is_early
        utterance.rejoined_text = reply.answered_text if rejoins else ""
        utterance.has_interrupted = True
        utterance.request = self._model.intents.in_last_sentence(utterance.text)
        utterance.turn = self._reader.turn(utterance.best_text)
        return self._interrupt(rejoins)

    # The end of a turn

    def _decide_end_of_turn(self, utterance: Utterance) -> Iterator[e.Action]:
        """Ends the turn of a user who has the floor, once the quiet has lasted long enough."""
        if self._is_speculation_stale(utterance):
            utterance.speculated_text = None
            yield e.Abandon()
        if self.pressed or self._reply or utterance.has_failed or not utterance.is_settled:
            return

        quiet_s = utterance.quiet_s(self._now)
        if reason := self._false_alarms.reason(utterance):
            if utterance.rejoined_text:
                yield self._end_turn(utterance, e.ClosedBy.PAUSE)
            elif quiet_s >= DISCARD_AFTER_S or utterance.is_sent:
                yield from self._discard(reason)
            return

        yield from self._closer.consult_if_due(utterance, self._now)
        window_s, closed_by = self._closer.window(utterance, self.pressed)
        awaits_tone = self._has_turn_detector and utterance.current_tone is None
        awaits_revision = utterance.awaits_revision and quiet_s < window_s + self._timing.revision_s
        may_end_soon = window_s < math.inf and closed_by != e.ClosedBy.THINKING
        if quiet_s >= window_s and not (awaits_tone or awaits_revision):
            yield self._end_turn(utterance, closed_by)
        elif may_end_soon and quiet_s >= self._timing.speculate_s and utterance.speculated_text is None:
            utterance.speculated_text = utterance.best_text
            yield e.Speculate(utterance.turn.text)

    def _is_speculation_stale(self, utterance: Utterance) -> bool:
        if utterance.speculated_text is None:
            return False
        if not utterance.is_transcribed:
            return True
        text = utterance.best_text
        return text != utterance.speculated_text and not same_meaning(utterance.speculated_text, text)

    # Changes of state

    def _begin(self, is_by_key: bool) -> e.Begin | e.Overhear:
        now = self._now
        utterance = Utterance(began_at=now, last_voice_at=now, transcript_asked_at=now)
        utterance.follows_reply = not self._reply and now - self._reply_ended_at < ECHO_REACH_S
        utterance.may_go_on = self._may_go_on()
        utterance.question = self._reply.question if self._reply else self._attention.question(now)
        if not is_by_key:
            utterance.is_expected = self._attention.expects_speech(now, is_over_reply=self._reply is not None)
            utterance.after_another_voice_s = self._attention.since_another_voice_s(now)
            is_likely_another = self._overhears_others and utterance.follows_another_voice
            utterance.is_overheard = is_likely_another or not utterance.is_expected
        self._utterance = utterance
        self._delivered_draft = None
        return e.Overhear() if utterance.is_overheard else e.Begin()

    def _may_go_on(self) -> bool:
        """Returns whether a voice that began now could be more of the last turn, and not an answer to its reply."""
        has_heard_reply = self._reply is not None and self._now - self._reply.sounded_at >= REJOIN_S
        return self._patience.may_go_on(self._now) and not has_heard_reply

    def _interrupt(self, rejoins: bool = False) -> e.Interrupt:
        self._reply = None
        return e.Interrupt(rejoins)

    def _end_turn(self, utterance: Utterance, closed_by: e.ClosedBy) -> e.Action:
        turn = utterance.turn
        self._utterance = None
        self._idle_since = self._now
        is_doubtful = utterance.is_doubtful
        self._last_turn = "" if is_doubtful else turn.text
        self._patience.conclude(went_on=utterance.may_go_on and _adds_to_turn(utterance) and not is_doubtful)
        if closed_by in WAITS and not is_doubtful:
            self._patience.watch(utterance.last_voice_at)
        if not (turn.text or turn.has_stop_phrase):
            return e.Discard(e.DiscardReason.SCRATCHED if turn.is_scratched else e.DiscardReason.EMPTY)
        if not is_doubtful:
            self._attention.note_turn(utterance.last_voice_at)
        # Whoever can take a turn back does not wait for the second pass.
        is_draft = utterance.awaits_revision and not (self._timing.revision_s or turn.has_stop_phrase or is_doubtful)
        self._delivered_draft = utterance if is_draft else None
        quiet_s = utterance.quiet_s(self._now)
        return e.EndTurn(turn.text, closed_by, quiet_s, turn.has_stop_phrase, is_draft, is_doubtful)

    def _discard(self, reason: e.DiscardReason) -> Iterator[e.Action]:
        """Drops the utterance, and resumes the reply if that was held for it."""
        utterance = self._utterance
        assert utterance
        self._utterance = None
        if utterance.is_another_voice:
            self._attention.note_another_voice(utterance.last_voice_at)
        yield e.Ignore() if utterance.is_overheard else e.Discard(reason)
        if self._reply and self._reply.is_held:
            self._reply.is_held = False
            yield e.Resume()


def _adds_to_turn(utterance: Utterance) -> bool:
    """Returns whether the utterance's own words are more than a murmur, a "stop" or a stop phrase."""
    heard = utterance.words.text if utterance.words else ""
    has_content = bool(words(heard)) and not is_backchannel(heard)
    return has_content and not (drops_request(heard) or utterance.turn.has_stop_phrase)
