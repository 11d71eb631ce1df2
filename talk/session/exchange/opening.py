"""One opening of the devices for `listen` and `speak`: says what the desk has queued, and hands it what is heard."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from talk.audio.ear import Heard
from talk.calls.mailbox import Turn
from talk.calls.outcome import Outcome
from talk.errors import TalkError, failure
from talk.log import notice
from talk.session import happenings as h
from talk.session.conductor import Conductor, Watcher
from talk.session.exchange.desk import Desk
from talk.session.exchange.sayings import Saying
from talk.session.exchange.seats import Call, Seat
from talk.session.recorder import Recorder
from talk.session.stage import ROOM, Stage
from talk.text.phrases import MUTE
from talk.text.stop_phrases import split_phrase
from talk.turn import events as e
from talk.turn.timing import Timing

BETWEEN_S = 0.3  # two speakers; long enough for the lock to pass to another process
FIRST_SOUND_S = 0.15
AHEAD_OF_DESK_S = 0.1
TO_ANSWER_S = 2.5  # left to the user after a question, before another agent speaks


class Opening:
    def __init__(self, desk: Desk, stage: Stage, recorder: Recorder, watchers: Sequence[Watcher] = ()) -> None:
        self._desk, self._stage, self._recorder = desk, stage, recorder
        self._conductor = Conductor(stage, Timing.for_listen(stage.settings), watchers)
        self._spoken: deque[tuple[float, Call, Outcome]] = deque()  # each told when the device has played it out
        self._next_speech_at = self._drained_at = self._utterance_at = 0.0
        self._loaded: Stage | None = None
        self._stayed = False
        self._told_muted: Call | None = None

    def run(self, leave: Callable[[], bool] = lambda: False) -> None:
        """Returns when the devices are no longer wanted as they are."""
        desk, conductor = self._desk, self._conductor
        desk.wake = self._step
        try:
            self._step()  # before the devices open, so that the microphone does only if it is wanted
            self._await_sound()
            with conductor:
                if self._stage.settings.push_to_talk and self._stage.recognizer:
                    notice("press Enter, speak, and press Enter again")
                    conductor.read_keyboard()
                for happening in conductor:
                    self._handle(happening)
                    self._recorder(happening)
                    if not isinstance(happening, Heard | h.Played):
                        self._step()
                        if leave() or not self._is_needed():
                            return
        finally:
            desk.wake = desk.addressee = None
            self._recorder.settle()

    def _await_sound(self) -> None:
        """A speaker that opened sooner would fill its buffer with silence, for the first word to wait behind."""
        reply, until = self._conductor.reply, self._desk.now + FIRST_SOUND_S
        while reply and reply.track.buffered_s <= reply.track.cushion_s and self._desk.now < until:
            self._desk.jobs.sleep(0.01)

    def _is_needed(self) -> bool:
        desk = self._desk
        if self._conductor.busy or desk.addressee or self._spoken or desk.now < self._drained_at:
            return True
        return self._fits(desk.wanted_stage())

    def _fits(self, wanted: Stage | None) -> bool:
        if wanted is (ours := self._stage):
            return True
        if not (wanted and wanted.agrees(ours, ROOM)) or (wanted.audio.speaker_rate and not ours.audio.speaker_rate):
            return False
        return not wanted.recognizer or bool(ours.audio.mic_rate and (ours.turn_ear or not wanted.turn_ear))

    def _handle(self, happening: h.Happening) -> None:
        desk, saying = self._desk, self._desk.sayings.first
        match happening:
            case e.Begin():
                self._begin_utterance()
            case e.Judged(text):
                desk.words_so_far = text
            case e.Discard(e.FAILURE) if desk.addressee and (unheard := self._conductor.transcriber.unheard):
                self._not_heard(desk.addressee, unheard)
            case e.Discard():
                desk.addressee = None
            case e.EndTurn() if desk.addressee:
                self._end_turn(happening, desk.addressee)
            case e.Spoke() if saying and saying.started and not saying.begin().error:
                saying.sound()
            case h.ReplyOver(reply) if saying and saying.reply is reply and reply.error:
                self._drain()
                desk.fail(saying, reply.error)
            case h.ReplyOver(reply) if saying and saying.reply is reply:
                self._said(saying)
            case h.Waiting(holder) if saying:
                saying.wait_for(holder)
            case h.DeviceNews(message):
                notice(message)
            case h.Typed(None):
                raise TalkError("push-to-talk needs a keyboard", "Run it in a terminal, or turn push-to-talk off.")
            case h.Typed():
                self._conductor.tell(e.Pressed())

    def _begin_utterance(self) -> None:
        desk = self._desk
        seat = desk.seats.listener(desk.now) or max(desk.seats, key=lambda seat: seat.listens_until)
        desk.words_so_far = ""
        if seat.stage:
            desk.addressee, self._utterance_at = seat, desk.now
            self._recorder.hearing = seat.stage.settings
            self._conductor.transcriber.listener = seat.stage

    def _not_heard(self, seat: Seat, error: TalkError) -> None:
        self._desk.addressee = None
        if call := seat.call:
            call.finish(failure(error))
            self._desk.hang_up(call)
        else:
            self._desk.tell(seat.box.agent, str(error))

    def _end_turn(self, turn: e.EndTurn, expected: Seat) -> None:
        desk = self._desk
        text, mutes = split_phrase(turn.text, MUTE) if desk.staying else (turn.text, False)
        seat = desk.seats.route(Turn(self._utterance_at, text), turn.ends_session, expected, desk.now)
        assert seat.stage
        desk.addressee, self._recorder.hearing = None, seat.stage.settings
        if seat.box.ended:
            self._recorder.merge_when_over(seat.stage.settings)
        if mutes:
            self._conductor.set_muted(True)
        elif desk.staying:
            self._conductor.signal("heard")

    def _said(self, saying: Saying) -> None:
        desk, audio = self._desk, self._stage.audio
        reply, seat, call, now = saying.begin(), saying.seat, saying.call, desk.now
        desk.sayings.popleft()
        saying.sound()
        saying.remember(whole=True)
        cut_after = " ".join(reply.said) if reply.interrupted else None
        gaps, audio.underruns = reply.track.gaps + audio.underruns, 0
        self._next_speech_at = now + BETWEEN_S
        self._drain()
        if saying.listens:
            seat.cue_is_due = not (seat.box.ended or seat.box.turns or reply.interrupted)
            seat.asked_at, seat.listens_until = now, 0.0 if call else now + TO_ANSWER_S
            seat.box.interrupted_after, seat.box.quiet_since = cut_after, now
        elif call:
            seat.box.reply_is_open &= seat.box.reply != saying.text
            self._spoken.append((self._drained_at, call, Outcome("spoken", interrupted_after=cut_after, gaps=gaps)))
        if call:
            call.speaking, call.gaps = False, gaps
            if call.request.wants == "fresh":
                call.wait_from(now)
        if seat.box.ended == "stop phrase":
            self._recorder.merge_when_over(saying.stage.settings)
        seat.box.save()

    def _drain(self) -> None:
        self._drained_at = self._desk.now + self._stage.drain_s

    def _step(self) -> None:
        desk, conductor = self._desk, self._conductor
        desk.muted = conductor.muted
        while self._spoken and desk.now >= self._spoken[0][0]:
            _, call, outcome = self._spoken.popleft()
            call.answer(outcome)
        self._fail_deaf_waits()
        desk.step()
        if self._stayed and not desk.staying:
            conductor.signal("ended")
        self._stayed = bool(desk.staying)
        self._speak()
        self._listen()
        if conductor.cueing:
            self._drain()

    def _fail_deaf_waits(self) -> None:
        """Just before the desk would call it silence: a wait in which the microphone gave nothing but zeros."""
        desk, supervisor = self._desk, self._conductor.supervisor
        for seat in desk.seats if self._conductor.hears else ():
            if not (seat.call and seat.stage and seat.listens(desk.now)) or seat.call.speaking or seat.box.turns:
                continue
            idle_s, soon = seat.stage.settings.idle_timeout_s or math.inf, desk.now + AHEAD_OF_DESK_S
            is_idle = soon >= (seat.box.quiet_since or math.inf) + idle_s
            if (is_idle or soon >= seat.call.deadline) and (error := supervisor.silent_mic(0.9 * idle_s)):
                seat.box.quiet_since = 0.0
                seat.box.save()
                self._not_heard(seat, error)

    def _speak(self) -> None:
        desk, conductor, saying = self._desk, self._conductor, self._desk.sayings.first
        if conductor.reply and conductor.reply.interrupted:  # the desk has dropped it
            conductor.cut_reply()
            self._next_speech_at = desk.now + BETWEEN_S
        if not saying or saying.started or not (saying.ready and self._fits(desk.wanted_stage())):
            return
        reply, conductor.speaker_name = saying.begin(), saying.seat.box.agent
        others_asked_at = max((seat.asked_at for seat in desk.seats if seat is not saying.seat), default=0)
        is_due = desk.now >= max(self._next_speech_at, others_asked_at + TO_ANSWER_S)
        if is_due and conductor.policy.idle and not conductor.busy and conductor.claim_floor():
            saying.started, self._recorder.speaking = True, saying.stage.settings
            if saying.listens:
                saying.seat.asked_at, saying.seat.listens_until = desk.now, 0.0 if saying.call else math.inf
            if saying.call:
                saying.call.replied_at = desk.now
            conductor.say(reply)

    def _listen(self) -> None:
        desk, conductor, saying = self._desk, self._conductor, self._desk.sayings.first
        seat = desk.seats.listener(desk.now)
        stage = seat.stage if seat and seat.stage and seat.stage.agrees(self._stage, ["mic_device"]) else None
        # A command whose text still waits for another process has not asked anything yet.
        is_early = seat and saying and saying.seat is seat and saying.waits_for and not (saying.started or seat.staying)
        finishes = desk.addressee and not desk.is_abandoned(desk.addressee)
        conductor.want_mic(bool((stage and not is_early) or finishes))
        if not (seat and stage):
            return
        if conductor.muted and seat.call and seat.call is not self._told_muted and seat.call.request.wants != "kept":
            self._told_muted = seat.call
            seat.call.send({"notice": "the microphone is muted until the user runs `talk unmute`."})
        if self._loaded is not stage and (not saying or saying.sounded):  # any earlier, it would delay the voice
            self._loaded = stage
            for load in filter(None, (stage.recognizer, stage.turn_ear)):
                stage.jobs.load("ear", load, on_error=partial(desk.fail_to_hear, stage))
        # Never over someone who is already answering.
        if seat.cue_is_due and conductor.hears and conductor.policy.idle and not saying and self._fits(stage):
            seat.cue_is_due = False
            conductor.cue(0 if seat.asked_at else stage.settings.ready_delay_ms / 1000)
