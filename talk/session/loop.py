"""`loop`: the conductor with a chat model on the other side."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from talk.assistant.chat_judge import has_detail
from talk.assistant.history import History
from talk.errors import TalkError
from talk.session import happenings as h
from talk.session.conductor import Conductor, Watcher
from talk.session.keyboard import is_terminal
from talk.session.reply import Reply
from talk.session.report import TurnReport
from talk.session.stage import Stage
from talk.text.stop_phrases import split_stop
from talk.turn import events as e
from talk.turn.overlap import only_silences
from talk.turn.timing import Timing


class Screen(Protocol):
    def live(self, text: str) -> None:
        """The transcript so far; empty to clear it."""

    def user(self, text: str, typed: bool) -> None: ...

    def word(self, word: str) -> None: ...

    def turn(self, report: TurnReport) -> None: ...

    def notice(self, message: str) -> None: ...


class Loop:
    def __init__(self, stage: Stage, screen: Screen, watchers: Sequence[Watcher] = ()) -> None:
        assert stage.chat
        self._stage, self._screen, self._chat = stage, screen, stage.chat
        self.conductor = Conductor(stage, Timing.for_loop(stage.settings), watchers, sweep=True)
        self._history = History(stage.settings.system)
        self._speculation: tuple[str, Reply] | None = None
        self._coming = self._report = TurnReport()  # of the turn being heard, and of the one being answered
        self._closed = (0.0, 0.0)
        self._held_at: float | None = None
        self._underruns = 0
        self._lines: deque[str] = deque()
        self._has_typed = self._rejoins = self._was_cut = False
        self._ending: str | None = None
        self.reports: deque[TurnReport] = deque(maxlen=1000)
        self.failed = False

    def run(self, keyboard: bool = True, done: Callable[[], bool] = lambda: False) -> str:
        """Converse until there is a reason to stop, and return it."""
        with self.conductor as conductor:
            conductor.load_engines()
            if keyboard:
                conductor.read_keyboard()
            for happening in conductor:
                self._handle(happening)
                while self._lines and not conductor.busy:
                    text, stops = split_stop(self._lines.popleft(), self._stage.settings.stop_phrases)
                    self._answer(e.EndTurn(text, "typing", ends_session=stops))
                if not conductor.busy and (self._ending or done()):
                    break
            conductor.drain()
        return self._ending or "done"

    def _handle(self, happening: h.Happening) -> None:
        match happening:
            case h.Loaded():
                self._greet()
            case h.Typed(line):
                self._typed(line)
            case e.Judged(text):
                self._screen.live(text)
            case e.Discard():
                self._screen.live("")
            case e.Consult(text, verdict):
                self._stage.jobs.start(
                    None,
                    lambda cancel: [has_detail(self._chat(), text, verdict.detail, verdict.candidates, cancel)],
                    lambda answer: self.conductor.tell(e.Opinion(text, answer)),
                    on_error=lambda _: self.conductor.tell(e.Opinion(text, None)),
                )
            case e.Speculate(text) if text:
                self._coming.started += 1
                self._speculation = (text, self._ask(text))
            case e.Abandon():
                self._abandon()
            case e.EndTurn():
                self._answer(happening)
            case e.Hold():
                self._report.holds += 1
                self._held_at = self._stage.jobs.now()
            case e.Resume():
                self._report.false_holds += 1
                self._end_hold()
            case e.Interrupt(rejoins):
                self._rejoins = rejoins
            case e.Spoke(word):
                self._screen.word(word)
            case h.ReplyOver(reply):
                self._record(reply)
            case e.TimedOut():
                self._ending = "silence"

    def _greet(self) -> None:
        if not self._stage.audio.mic_rate:
            return
        how = "press Enter to talk and again to finish" if self._stage.settings.push_to_talk else "speak or type"
        self._screen.notice(f"ready: {how}; Ctrl-C quits")
        if self.conductor.policy.idle:
            self.conductor.cue()

    def _typed(self, line: str | None) -> None:
        if line is None:
            # A loop started with no input at all, as by a service manager, is there to be talked to.
            if self._has_typed or is_terminal() or not self._stage.audio.mic_rate:
                self._ending = self._ending or "end of input"
        elif not line and self._stage.settings.push_to_talk:
            self.conductor.tell(e.Pressed())
        else:
            if is_terminal():  # piped lines wait their turn
                self.conductor.cut_reply()
            if line:
                self._has_typed = True
                self._lines.append(line)

    def _ask(self, text: str) -> Reply:
        reply, messages = self.conductor.new_reply(eager=True), self._history.messages(text)
        reply.source = self._stage.jobs.start(
            None, lambda cancel: self._chat().reply(messages, cancel), reply.write, reply.finish, reply.finish
        )
        return reply

    def _abandon(self) -> None:
        if self._speculation:
            self._coming.abandoned += 1
            self._speculation[1].cancel()
            self._speculation = None

    def _answer(self, turn: e.EndTurn) -> None:
        if turn.ends_session:
            self._ending = "stop phrase"
            self._lines.clear()
        self._screen.live("")
        if turn.text:
            self._screen.user(turn.text, typed=turn.closed_by == "typing")
        was_cut, self._was_cut = self._was_cut, False
        if not turn.text or (was_cut and only_silences(turn.text)):
            self._abandon()
            self._history.add(turn.text, "")
            return
        if self._speculation and self._speculation[0] != turn.text:
            self._abandon()
        report = self._report = self._coming
        report.text, report.closed_by = turn.text, turn.closed_by
        report.speculation = "adopted" if self._speculation else "abandoned" if report.started else "none"
        self._closed = (turn.quiet_s, self._stage.jobs.now())
        self.conductor.say(self._speculation[1] if self._speculation else self._ask(turn.text))
        self._coming, self._speculation = TurnReport(), None

    def _end_hold(self) -> None:
        if self._held_at is not None:
            self._report.held_s += self._stage.jobs.now() - self._held_at
            self._held_at = None

    def _record(self, reply: Reply) -> None:
        self._end_hold()
        report, audio = self._report, self._stage.audio
        report.reply, report.interrupts = " ".join(reply.said), int(reply.interrupted)
        report.gaps, self._underruns = reply.track.gaps + audio.underruns - self._underruns, audio.underruns
        report.time_stages(reply, *self._closed, audio.latency_s)
        if not self._rejoins:
            self._history.add(report.text, report.reply)
        self._rejoins, self._was_cut = False, reply.interrupted
        self.reports.append(report)
        self._screen.turn(report)
        self.failed = reply.error is not None
        if isinstance(reply.error, TalkError):
            self._screen.notice(str(reply.error))
        elif reply.error:
            raise reply.error
        elif not (reply.said or reply.interrupted):
            self._screen.notice("the chat model's reply had nothing to say; if it thinks first, raise --max-reply")
