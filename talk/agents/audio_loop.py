"""One opening of the devices for `listen` and `speak`: says what the desk has queued, and hands it what is heard."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from talk.agents.dispatcher import Dispatcher
from talk.agents.outcome import Outcome
from talk.agents.session import AgentSession, Call
from talk.agents.speech_queue import SpeechRequest
from talk.agents.store import Turn
from talk.archive.recorder import Recorder
from talk.audio.capture.pipeline import AudioFrame
from talk.errors import TalkError, failure
from talk.notices import notice
from talk.session import events as session_events
from talk.session.audio_session import AudioSession, Observer
from talk.session.resources import ROOM, SessionResources
from talk.text.phrases import MUTE
from talk.text.stop_phrases import split_phrase
from talk.turn import events as turn_events
from talk.turn.timing import Timing

BETWEEN_S = 0.3  # two speakers; long enough for the lock to pass to another process
FIRST_SOUND_S = 0.15
AHEAD_OF_DESK_S = 0.1
TO_ANSWER_S = 2.5  # left to the user after a question, before another agent speaks


class AudioLoop:
    def __init__(
        self,
        dispatcher: Dispatcher,
        resources: SessionResources,
        recorder: Recorder,
        observers: Sequence[Observer] = (),
    ) -> None:
        self._dispatcher, self._resources, self._recorder = dispatcher, resources, recorder
        self._session = AudioSession(resources, Timing.for_listen(resources.settings), observers)
        self._spoken: deque[tuple[float, Call, Outcome]] = deque()  # each told when the device has played it out
        self._next_speech_at = self._drained_at = self._utterance_at = 0.0
        self._loaded: SessionResources | None = None
        self._stayed = False
        self._told_muted: Call | None = None

    def run(self, leave: Callable[[], bool] = lambda: False) -> None:
        """Returns when the devices are no longer wanted as they are."""
        dispatcher, session = self._dispatcher, self._session
        dispatcher.wake = self._step
        try:
            self._step()  # before the devices open, so that the microphone does only if it is wanted
            self._await_sound()
            with session:
                if self._resources.settings.push_to_talk and self._resources.recognizer:
                    notice("press Enter, speak, and press Enter again")
                    session.read_keyboard()
                for event in session:
                    self._handle(event)
                    self._recorder(event)
                    if not isinstance(event, AudioFrame | session_events.Played):
                        self._step()
                        if leave() or not self._is_needed():
                            return
        finally:
            dispatcher.wake = dispatcher.addressee = None
            self._recorder.settle()

    def _await_sound(self) -> None:
        """A speaker that opened sooner would fill its buffer with silence, for the first word to wait behind."""
        reply, until = self._session.reply, self._dispatcher.now + FIRST_SOUND_S
        while reply and reply.track.buffered_s <= reply.track.cushion_s and self._dispatcher.now < until:
            self._dispatcher.jobs.sleep(0.01)

    def _is_needed(self) -> bool:
        dispatcher = self._dispatcher
        if self._session.busy or dispatcher.addressee or self._spoken or dispatcher.now < self._drained_at:
            return True
        return self._fits(dispatcher.wanted_stage())

    def _fits(self, wanted: SessionResources | None) -> bool:
        if wanted is (ours := self._resources):
            return True
        if not (wanted and wanted.agrees(ours, ROOM)) or (wanted.audio.speaker_rate and not ours.audio.speaker_rate):
            return False
        return not wanted.recognizer or bool(ours.audio.mic_rate and (ours.turn_detector or not wanted.turn_detector))

    def _handle(self, event: session_events.SessionEvent) -> None:
        dispatcher, saying = self._dispatcher, self._dispatcher.sayings.first
        match event:
            case turn_events.Begin():
                self._begin_utterance()
            case turn_events.Judged(text):
                dispatcher.words_so_far = text
            case turn_events.Discard(turn_events.FAILURE) if dispatcher.addressee and (
                unheard := self._session.transcriber.unheard
            ):
                self._not_heard(dispatcher.addressee, unheard)
            case turn_events.Discard():
                dispatcher.addressee = None
            case turn_events.EndTurn() if dispatcher.addressee:
                self._end_turn(event, dispatcher.addressee)
            case turn_events.Spoke() if saying and saying.started and not saying.begin().error:
                saying.sound()
            case session_events.ReplyOver(reply) if saying and saying.reply is reply and reply.error:
                self._drain()
                dispatcher.fail(saying, reply.error)
            case session_events.ReplyOver(reply) if saying and saying.reply is reply:
                self._said(saying)
            case session_events.Waiting(holder) if saying:
                saying.wait_for(holder)
            case session_events.DeviceNotice(message):
                notice(message)
            case session_events.Typed(None):
                raise TalkError("push-to-talk needs a keyboard", "Run it in a terminal, or turn push-to-talk off.")
            case session_events.Typed():
                self._session.tell(turn_events.Pressed())

    def _begin_utterance(self) -> None:
        dispatcher = self._dispatcher
        seat = dispatcher.seats.listener(dispatcher.now) or max(dispatcher.seats, key=lambda seat: seat.listens_until)
        dispatcher.words_so_far = ""
        if seat.resources:
            dispatcher.addressee, self._utterance_at = seat, dispatcher.now
            self._recorder.hearing = seat.resources.settings
            self._session.transcriber.listener = seat.resources

    def _not_heard(self, seat: AgentSession, error: TalkError) -> None:
        self._dispatcher.addressee = None
        if call := seat.call:
            call.finish(failure(error))
            self._dispatcher.hang_up(call)
        else:
            self._dispatcher.tell(seat.box.agent, str(error))

    def _end_turn(self, turn: turn_events.EndTurn, expected: AgentSession) -> None:
        dispatcher = self._dispatcher
        text, mutes = split_phrase(turn.text, MUTE) if dispatcher.staying else (turn.text, False)
        seat = dispatcher.seats.route(Turn(self._utterance_at, text), turn.ends_session, expected, dispatcher.now)
        assert seat.resources
        dispatcher.addressee, self._recorder.hearing = None, seat.resources.settings
        if seat.box.ended:
            self._recorder.merge_when_over(seat.resources.settings)
        if mutes:
            self._session.set_muted(True)
        elif dispatcher.staying:
            self._session.signal("heard")

    def _said(self, saying: SpeechRequest) -> None:
        dispatcher, audio = self._dispatcher, self._resources.audio
        reply, seat, call, now = saying.begin(), saying.seat, saying.call, dispatcher.now
        dispatcher.sayings.popleft()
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
            self._recorder.merge_when_over(saying.resources.settings)
        seat.box.save()

    def _drain(self) -> None:
        self._drained_at = self._dispatcher.now + self._resources.drain_s

    def _step(self) -> None:
        dispatcher, session = self._dispatcher, self._session
        dispatcher.muted = session.muted
        while self._spoken and dispatcher.now >= self._spoken[0][0]:
            _, call, outcome = self._spoken.popleft()
            call.answer(outcome)
        self._fail_deaf_waits()
        dispatcher.step()
        if self._stayed and not dispatcher.staying:
            session.signal("ended")
        self._stayed = bool(dispatcher.staying)
        self._speak()
        self._listen()
        if session.cueing:
            self._drain()

    def _fail_deaf_waits(self) -> None:
        """Just before the desk would call it silence: a wait in which the microphone gave nothing but zeros."""
        dispatcher, device_monitor = self._dispatcher, self._session.device_monitor
        for seat in dispatcher.seats if self._session.hears else ():
            if (
                not (seat.call and seat.resources and seat.listens(dispatcher.now))
                or seat.call.speaking
                or seat.box.turns
            ):
                continue
            idle_s, soon = seat.resources.settings.idle_timeout_s or math.inf, dispatcher.now + AHEAD_OF_DESK_S
            is_idle = soon >= (seat.box.quiet_since or math.inf) + idle_s
            if (is_idle or soon >= seat.call.deadline) and (error := device_monitor.silent_mic(0.9 * idle_s)):
                seat.box.quiet_since = 0.0
                seat.box.save()
                self._not_heard(seat, error)

    def _speak(self) -> None:
        dispatcher, session, saying = self._dispatcher, self._session, self._dispatcher.sayings.first
        if session.reply and session.reply.interrupted:  # the desk has dropped it
            session.cut_reply()
            self._next_speech_at = dispatcher.now + BETWEEN_S
        if not saying or saying.started or not (saying.ready and self._fits(dispatcher.wanted_stage())):
            return
        reply, session.speaker_name = saying.begin(), saying.seat.box.agent
        others_asked_at = max((seat.asked_at for seat in dispatcher.seats if seat is not saying.seat), default=0)
        is_due = dispatcher.now >= max(self._next_speech_at, others_asked_at + TO_ANSWER_S)
        if is_due and session.policy.idle and not session.busy and session.claim_floor():
            saying.started, self._recorder.speaking = True, saying.resources.settings
            if saying.listens:
                saying.seat.asked_at, saying.seat.listens_until = dispatcher.now, 0.0 if saying.call else math.inf
            if saying.call:
                saying.call.replied_at = dispatcher.now
            session.say(reply)

    def _listen(self) -> None:
        dispatcher, session, saying = self._dispatcher, self._session, self._dispatcher.sayings.first
        seat = dispatcher.seats.listener(dispatcher.now)
        resources = (
            seat.resources
            if seat and seat.resources and seat.resources.agrees(self._resources, ["mic_device"])
            else None
        )
        # A command whose text still waits for another process has not asked anything yet.
        is_early = seat and saying and saying.seat is seat and saying.waits_for and not (saying.started or seat.staying)
        finishes = dispatcher.addressee and not dispatcher.is_abandoned(dispatcher.addressee)
        session.want_mic(bool((resources and not is_early) or finishes))
        if not (seat and resources):
            return
        if session.muted and seat.call and seat.call is not self._told_muted and seat.call.request.wants != "kept":
            self._told_muted = seat.call
            seat.call.send({"notice": "the microphone is muted until the user runs `talk unmute`."})
        if self._loaded is not resources and (not saying or saying.sounded):  # any earlier, it would delay the voice
            self._loaded = resources
            for load in filter(None, (resources.recognizer, resources.turn_detector)):
                resources.jobs.load("ear", load, on_error=partial(dispatcher.fail_to_hear, resources))
        # Never over someone who is already answering.
        if seat.cue_is_due and session.hears and session.policy.idle and not saying and self._fits(resources):
            seat.cue_is_due = False
            session.cue(0 if seat.asked_at else resources.settings.ready_delay_ms / 1000)
