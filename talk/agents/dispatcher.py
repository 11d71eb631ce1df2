"""Where the commands of any number of agents come and go. It says what the room is wanted for; `AudioLoop` does it.

All of it runs on the session's thread, which other threads reach through `jobs.post`.
"""

import time
from collections.abc import Callable

from talk.agents.outcome import Outcome
from talk.agents.request import Taken
from talk.agents.session import AgentSession, Call, Seats
from talk.agents.speech_queue import SpeechQueue, SpeechRequest
from talk.errors import failure
from talk.jobs import Jobs
from talk.session.controls import ControlWatcher, last_stop
from talk.session.resources import SPEAKER, SessionResources
from talk.text.phrases import halts, refuses

LINGER_S = 0.4  # the user may have begun just as a command was killed
TO_FINISH_S = 1200  # beyond the time for staying, for a turn under way; a radio would never finish
MOST_UNTOLD = 5
CLOSED_MEANWHILE = "the microphone was closed while you worked, and words may be missing"


class Dispatcher:
    def __init__(self, jobs: Jobs, lasts: bool = True) -> None:
        """`lasts`: the process outlives its commands, so that a reply can play on and the microphone stay open."""
        self.jobs, self._lasts = jobs, lasts
        self.seats, self.sayings = Seats(), SpeechQueue()
        self._calls: list[Call] = []
        self._epoch = time.time() - jobs.now()
        self._stops = ControlWatcher(["stop"])  # its own, as it must obey them while no device is open too
        self._collected_at, self._stopped_at = 0.0, last_stop()[0]
        # Set by the opening:
        self.wake: Callable[[], None] | None = None
        self.addressee: AgentSession | None = None  # of the utterance under way
        self.words_so_far = ""  # of that utterance
        self.muted = False

    @property
    def now(self) -> float:
        return self._epoch + self.jobs.now()

    @property
    def calls(self) -> list[Call]:
        return [call for call in self._calls if not call.answered]

    @property
    def busy(self) -> bool:
        """With more than staying."""
        return bool(self.calls or self.sayings or self.addressee)

    @property
    def staying(self) -> list[str]:
        return [seat.box.agent for seat in self.seats if seat.staying]

    def wanted_stage(self) -> SessionResources | None:
        saying, listener = self.sayings.first, self.seats.listener(self.now)
        heard_on = listener.resources if listener else None
        if not saying or not saying.ready:
            return heard_on if self.wake or not saying else None
        goes_along = heard_on and not saying.listens and saying.resources.agrees(heard_on, SPEAKER)
        return heard_on if goes_along else saying.resources

    def arrive(self, call: Call, resources: SessionResources | None) -> None:
        """There is no stage for a call that only collects."""
        if not (self.wake or self.busy):
            self._epoch = max(self._epoch, time.time() - self.jobs.now())  # the machine may have slept
        self._obey_stop()
        request, settings, now = call.request, call.request.settings, self.now
        if request.began < self._stopped_at:
            call.answer(Outcome("ended", reason="talk stop"))
            return
        seat = self.seats.refreshed(settings.agent, now)
        self._calls = [*self.calls, call]
        self._note_activity(call, seat)
        while seat.untold and request.wants != "kept":
            call.send({"notice": seat.untold.pop(0)})
        if not (request.wants == "fresh" and request.text):  # the time to answer a prompt runs from its end
            call.wait_from(now)
        seat.box.conversation = request.conversation or seat.box.conversation
        if resources:
            if request.wants != "nothing":
                self._listen_for(call, seat, resources)
            if request.text and not settings.silent:
                self._speak_for(call, seat, resources)
        elif seat.call:  # what is kept is that call's
            call.answer(self._unfinished_turn(call) or Outcome("waiting"))
        else:
            seat.call = call
        seat.box.save()
        self._changed()

    def tell(self, agent: str, message: str) -> None:
        """A notice for that agent's commands that are here, or else for its next. No host shows a tool hook's."""
        calls = [call for call in self.calls if call.request.settings.agent == agent and call.request.wants != "kept"]
        for call in calls:
            call.send({"notice": message})
        if not calls:
            seat = self.seats.named(agent)
            seat.untold = list(dict.fromkeys([*seat.untold, message]))[-MOST_UNTOLD:]

    def _unfinished_turn(self, call: Call) -> Outcome | None:
        """For a hook: the words so far of a turn for its agent, if they already say no.

        A turn may stay open for long, as it does until an end phrase, and the hook cannot wait for that.
        """
        says_no = {"kept": halts, "fresh": refuses}.get(call.request.wants)
        if not (says_no and self.addressee and says_no(self.words_so_far)) or call.speaking:
            return None
        meant = self.seats.addressed(self.words_so_far, self.now) or self.addressee
        return Outcome("waiting", self.words_so_far, "hearing") if meant is self.seats.of(call) else None

    def _note_activity(self, call: Call, seat: AgentSession) -> None:
        seat.box.active_at = self.now
        if call.request.wants != "nothing":
            self._collected_at = self.now

    def _listen_for(self, call: Call, seat: AgentSession, resources: SessionResources) -> None:
        box = seat.box
        if old := seat.call:
            self.sayings.play_on_without(old)
            old.answer(Outcome("replaced"))
        if box.told_of_end and not call.request.text:
            box.ended = None
        goes_on = box.quiet_since and seat.listens(self.now)
        seat.call, seat.resources = call, resources
        if not box.ended:
            for other in () if box.in_session else self.seats:  # the user has turned to this one
                other.asked_at = other.asked_at if other.call else 0.0
            seat.engaged_at = seat.engaged_at if box.in_session and not call.request.text else self.now
            seat.cue_is_due = not (box.turns or goes_on)
            seat.staying |= resources.settings.stay and self._lasts
            box.in_session, box.quiet_since = True, box.quiet_since or self.now

    def _speak_for(self, call: Call, seat: AgentSession, resources: SessionResources) -> None:
        if saying := self.sayings.add(call, seat, resources):
            self._load_voice(saying)
        elif not call.speaking and call.request.wants == "nothing":
            seat.box.reply_is_open = False
            call.answer(Outcome("spoken"))

    def _load_voice(self, saying: SpeechRequest) -> None:
        """Apart from the opening, so that a voice that will not load fails no one else's command."""

        def loaded() -> None:
            saying.ready = True
            if saying is self.sayings.first:
                saying.begin()
            self._changed()

        assert saying.resources.synthesizer
        saying.resources.jobs.load(None, saying.resources.synthesizer, loaded, lambda error: self.fail(saying, error))

    def fail(self, saying: SpeechRequest, error: Exception) -> None:
        """Its voice has failed, which is no other command's concern."""
        if saying in self.sayings:
            self.sayings.drop(saying)
        if saying.call:
            saying.call.finish(failure(error))
            self.hang_up(saying.call, cancelled=not saying.seat.staying)
        else:
            self.tell(saying.seat.box.agent, f"a reply was cut short: {error}")

    def fail_to_hear(self, resources: SessionResources, error: Exception) -> None:
        """That stage's recognizer will not load, which is no other agent's concern."""
        for seat in (seat for seat in self.seats if seat.resources is resources):
            if call := seat.call:
                call.finish(failure(error))
                self.hang_up(call, cancelled=True)
            elif seat.listens(self.now):
                self.tell(seat.box.agent, f"{CLOSED_MEANWHILE}: {error}")
            seat.staying, seat.listens_until = False, 0.0

    def take_receipt(self, call: Call, taken: Taken) -> None:
        self.seats.of(call).take_receipt(call, taken)

    def hang_up(self, call: Call, cancelled: bool = False) -> None:
        """The command is gone. `cancelled`: by Ctrl-C, which ends its session too."""
        seat, call.answered = self.seats.of(call), True
        seat.box.reload()
        seat.take_receipt(call, "none")
        for saying in self.sayings.of(call):
            self.sayings.drop(saying)
        if seat.call is call:
            seat.call, seat.listens_until = None, self.now + LINGER_S if seat.listens(self.now) else 0.0
            if cancelled:
                seat.staying = seat.box.in_session = False
                seat.listens_until = seat.box.quiet_since = 0.0
        seat.box.reply_is_open &= not cancelled
        self._note_activity(call, seat)
        seat.box.save()
        self._changed()

    def _obey_stop(self) -> None:
        if not self._stops.news():
            return
        self._stopped_at, by = last_stop()
        listening = [seat for seat in self.seats if seat.listens(self.now)]
        for saying in list(self.sayings):
            self.sayings.drop(saying)
            if saying.call and not saying.listens:
                saying.call.answer(Outcome("ended", reason="talk stop"))
        for seat in self.seats:
            seat.box.reload()
            seat.box.stop("" if seat.call else by, was_listening=seat in listening)
            seat.staying, seat.listens_until, seat.box.reply_is_open = False, 0.0, False
            seat.box.save()
        self.addressee = None

    def clear(self, error: Exception) -> None:
        """The room is lost: every command is told why, and nobody stays."""
        for call in self.calls:
            call.finish(failure(error))
        for saying in list(self.sayings):
            self.sayings.drop(saying)
        for seat in self.seats:
            seat.call, seat.staying, seat.listens_until = None, False, 0.0

    def is_abandoned(self, seat: AgentSession) -> bool:
        limit_s = seat.resources.settings.stay_timeout_s if seat.resources else 0
        limit_s += TO_FINISH_S if seat is self.addressee else 0
        return self.now - self._collected_at > limit_s and not any(each.call for each in self.seats)

    def _changed(self) -> None:
        (self.wake or self.step)()

    def step(self) -> None:
        """Answer whichever calls can be answered now."""
        self._obey_stop()
        now, is_quiet = self.now, not (self.addressee or self.sayings)
        for call in self.calls:
            if now >= call.deadline and (unfinished := self._unfinished_turn(call)):
                self.seats.of(call).withdraw(call)
                call.answer(unfinished)
        for seat in self.seats:
            idle_s = seat.resources.settings.idle_timeout_s if seat.resources else 0
            if is_quiet and seat.listens(now) and seat.box.quiet_since and 0 < idle_s <= now - seat.box.quiet_since:
                seat.end("silence")
            seat.staying &= not self.is_abandoned(seat)
            seat.deliver(now, more_coming=self.addressee is not None)
        for call in self.calls:
            # A turn under way would be lost with no service to carry on, and would come too late for a prompt.
            hears_out = self.addressee and (call.request.wants == "fresh" or not self._lasts)
            if now >= call.deadline and not hears_out:
                self._give_up(call)

    def _give_up(self, call: Call) -> None:
        seat, speaking = self.seats.of(call), "speaking" if self._lasts else "cut short"
        if self._lasts:
            self.sayings.play_on_without(call)
        if seat.box.ended and self._lasts:  # to be told to listen again would open the microphone
            call.speaking = False
            seat.deliver(self.now, more_coming=False)
        hearing = "hearing" if self.addressee is seat and call.request.wants != "nothing" else None
        call.answer(Outcome("waiting", reason=speaking if call.speaking else "muted" if self.muted else hearing))
        seat.withdraw(call)
