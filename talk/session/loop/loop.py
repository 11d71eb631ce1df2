"""`loop`: the conductor with a chat model on the other side."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from talk.assistant.chat_judge import has_detail
from talk.assistant.history import Exchange
from talk.assistant.mind import Mind
from talk.errors import TalkError
from talk.session import happenings as h
from talk.session.conductor import Conductor, Watcher
from talk.session.loop.activity import Activity
from talk.session.loop.answer import Answer
from talk.session.loop.controls import Controls
from talk.session.loop.face import Key, Screen, State
from talk.session.loop.report import UNASKED, TurnReport
from talk.session.loop.reveal import Reveal
from talk.session.reply import Reply
from talk.session.stage import Stage
from talk.text.stop_phrases import split_stop
from talk.turn import events as e
from talk.turn.overlap import only_silences
from talk.turn.timing import Timing


class Loop:
    def __init__(self, stage: Stage, screen: Screen, watchers: Sequence[Watcher] = ()) -> None:
        assert stage.chat
        self._stage, self._screen, self._chat = stage, screen, stage.chat
        self.conductor = Conductor(stage, Timing.for_loop(stage.settings), watchers, sweep=True)
        judge = self.conductor.policy.judge
        self._mind = Mind(stage.settings, stage.chat, judge, stage.jobs.now, stores=stage.audio.is_real)
        self._activity = Activity(stage, self.conductor, self._mind.timers)
        self._controls = Controls(stage, self.conductor, self._mind.timers, screen)
        self._reveal = Reveal(stage, screen.word)
        self._speculation: Answer | None = None
        self._answering: Answer | None = None
        self._coming = self._report = TurnReport()  # of the turn being heard, and of the one being answered
        self._closed = (0.0, 0.0)
        self._held_at: float | None = None
        self._underruns = 0
        self._rejoins = self._was_cut = self._unsaved = False
        self._ending: str | None = None
        self.reports: deque[TurnReport] = deque(maxlen=1000)
        self.failed = False

    @property
    def at_rest(self) -> bool:
        """Whether nothing more will happen until the user speaks or types."""
        policy = self.conductor.policy
        return policy.idle and not (policy.typing or self._controls.lines or self._mind.timers.running)

    def run(self, keyboard: bool = True, done: Callable[[], bool] = lambda: False) -> str:
        """Converse until there is a reason to stop, and return it."""
        with self._screen.opened(self._post_key), self.conductor as conductor:
            conductor.load_engines()
            if keyboard and not self._screen.reads_keys:
                conductor.read_keyboard()
            if resumed := len(self._mind.history.exchanges):
                self._screen.notice(f"carrying on after {resumed} earlier turn{'s' * (resumed != 1)}")
            for happening in conductor:
                self._handle(happening)
                self._take_floor()
                self._show(happening)
                if not conductor.busy and (self._ending or self._controls.ending or done()):
                    break
            conductor.drain()
        return self._ending or self._controls.ending or "done"

    def _post_key(self, key: Key | str) -> None:
        self._stage.jobs.post(partial(self._controls.press, key))

    def _handle(self, happening: h.Happening) -> None:
        self._controls.take(happening)
        match happening:
            case h.Ready():
                self._greet()
            case e.Consult(text, verdict):
                self._stage.jobs.start(
                    None,
                    lambda cancel: [has_detail(self._chat(), text, verdict.detail, verdict.candidates, cancel)],
                    lambda answer: self.conductor.tell(e.Opinion(text, answer)),
                    on_error=lambda _: self.conductor.tell(e.Opinion(text, None)),
                )
            case e.Speculate(text) if text:
                self._coming.started += 1
                self._speculation = self._ask(text)
            case e.Discard(e.FAILURE):
                self._abandon()
                self.failed = True
                self._screen.flash(State.ERROR)
                self._screen.notice(str(self.conductor.transcriber.unheard))
            case e.Abandon() | e.Discard():
                self._abandon()
            case e.EndTurn():
                self._answer(happening)
            case e.Hold() | e.Resume() if self.conductor.remarking:  # which has no report
                pass
            case e.Hold():
                self._report.holds += 1
                self._held_at = self._stage.jobs.now()
            case e.Resume():
                self._report.false_holds += 1
                self._end_hold()
            case e.Interrupt(rejoins):
                self._rejoins = rejoins
            case h.ReplyOver(reply):
                self._record(reply)
            case e.TimedOut() if not self._mind.timers.running:
                if silent := self.conductor.supervisor.silent_mic(self._stage.settings.idle_timeout_s):
                    raise silent
                self._ending = "silence"
            case h.Stopped():
                self._ending = "talk stop"
                self._controls.lines.clear()
                self.conductor.cut_reply()

    def _take_floor(self) -> None:
        """For a timer that has ended or a line that waits, once nobody is speaking."""
        if self.conductor.busy:
            return
        if self.conductor.policy.idle and (ended := self._mind.timers.take_ended()):
            self._announce(" ".join(f"Your {timer} is done." for timer in ended))
        while self._controls.lines and not self.conductor.busy:
            text, stops = split_stop(self._controls.lines.popleft(), self._stage.settings.stop_phrases)
            self._answer(e.EndTurn(text, "typing", ends_session=stops))

    def _show(self, happening: h.Happening) -> None:
        match happening:
            case e.Judged(text):
                self._screen.live(text)
            case e.Discard():
                self._screen.live("")
            case h.Waiting(holder) if not self._screen.reads_keys:  # or else the rail tells
                self._screen.notice(f"the reply waits for {holder}")
            case h.Muted(muted) if not self._screen.reads_keys:
                self._screen.notice("the microphone is muted; `talk unmute` opens it" if muted else "unmuted")
            case h.DeviceNews(message):
                self._screen.notice(message)
            case e.Spoke(word):
                self._reveal.spoke(word)
        if self.conductor.reply and not self.conductor.remarking:
            self._reveal.advance(self.conductor.reply)
        self._activity.take(happening)
        self._screen.status(self._activity.status())

    def _greet(self) -> None:
        if hint := self._controls.hint():
            self._screen.notice(f"ready: {hint}")
        if self.conductor.policy.idle:
            self._stage.jobs.start(None, self._mind.warm_up, on_error=lambda _: None)  # a turn will tell of any fault
            if self._stage.audio.mic_rate and not self.conductor.muted:
                self.conductor.cue()

    def _ask(self, text: str) -> Answer:
        return Answer(text, self.conductor.new_reply(eager=True), self._stage.jobs, self._mind, self._acting)

    def _acting(self, tool: str) -> None:
        self._report.tools.append(tool)
        self._screen.flash(State.ACTING, tool)

    def _abandon(self) -> None:
        if self._speculation:
            self._coming.abandoned += 1
            self._speculation.reply.cancel()
            self._speculation = None

    def _answer(self, turn: e.EndTurn) -> None:
        if turn.ends_session:
            self._ending = "stop phrase"
            self._controls.lines.clear()
        self._screen.live("")
        if turn.text:
            self._screen.user(turn.text)
            self._screen.flash(State.CAPTURED)
        was_cut, self._was_cut = self._was_cut, False
        if not turn.text or (was_cut and only_silences(turn.text)):
            self._abandon()
            self._mind.record(Exchange(turn.text))
            return
        if self._speculation and self._speculation.text != turn.text:
            self._abandon()
        report = self._report = self._coming
        report.text, report.closed_by = turn.text, turn.closed_by
        report.speculation = "adopted" if self._speculation else "abandoned" if report.started else "none"
        answer = self._answering = self._speculation or self._ask(turn.text)
        self._coming, self._speculation = TurnReport(), None
        self._say(answer.reply, turn.quiet_s)
        answer.release()

    def _announce(self, text: str) -> None:
        if not self._stage.audio.speaker_rate:
            self.conductor.cue()  # the terminal's bell
        reply, self._report, self._answering = self.conductor.new_reply(), TurnReport(closed_by=UNASKED), None
        reply.write(text)
        reply.finish()
        self._say(reply)

    def _say(self, reply: Reply, quiet_s: float = 0.0) -> None:
        self._closed = (quiet_s, self._stage.jobs.now())
        self._screen.replying()
        self.conductor.say(reply, may_rejoin=self._answering is not None)

    def _end_hold(self) -> None:
        if self._held_at is not None:
            self._report.held_s += self._stage.jobs.now() - self._held_at
            self._held_at = None

    def _record(self, reply: Reply) -> None:
        self._end_hold()
        self._reveal.advance(reply, to_end=True)
        report, audio = self._report, self._stage.audio
        report.reply = " ".join(reply.said if reply.interrupted else reply.text.split())
        report.unspoken, report.interrupts = reply.unsaid, int(reply.interrupted)
        report.sources = self._answering.sources if self._answering else []
        report.gaps, self._underruns = reply.track.gaps + audio.underruns - self._underruns, audio.underruns
        report.time_stages(reply, *self._closed, audio.latency_s)
        self._remember(reply)
        self._rejoins, self._was_cut = False, reply.interrupted
        self.reports.append(report)
        self._screen.turn(report)
        self.failed = reply.error is not None
        self._screen.flash(State.ERROR if self.failed else State.INTERRUPTED if reply.interrupted else State.COMPLETE)
        if isinstance(reply.error, TalkError):
            self._screen.notice(str(reply.error))
        elif reply.error:
            raise reply.error
        elif not (reply.said or reply.interrupted or report.tools):
            self._screen.notice("the chat model's reply had nothing to say; if it thinks first, raise --max-reply")

    def _remember(self, reply: Reply) -> None:
        try:
            if not self._answering:
                self._mind.history.add_remark(" ".join(reply.said))
            elif self._rejoins:
                self._answering.take_back()
            else:
                self._answering.record()
            self._mind.save()
        except TalkError as error:  # the conversation matters more than its record
            if not self._unsaved:
                self._screen.notice(str(error))
            self._unsaved = True
