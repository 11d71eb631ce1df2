"""Runs `talk loop`: answers each turn of an audio session with the assistant, and keeps the screen up to date."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from talk.assistant.answer import Answer
from talk.assistant.assistant import Assistant
from talk.assistant.chat.detail_check import has_detail
from talk.assistant.chat.protocol import Chat
from talk.assistant.memory.history import Exchange
from talk.assistant.turn_report import TurnReport, TurnReporter
from talk.assistant.ui.activity import Activity
from talk.assistant.ui.captions import Captions
from talk.assistant.ui.keys import KeyHandler
from talk.assistant.ui.protocol import Key, Screen, State
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.session import events as session_events
from talk.session.audio_session import AudioSession, Observer
from talk.session.resources import SessionResources
from talk.session.spoken_controls import ControlHandler, Said, unclaimed
from talk.text.meaning import same_meaning
from talk.text.stop_phrases import split_stop
from talk.tts.reply import Reply
from talk.turn import events as turn_events
from talk.turn.barge_in import only_silences
from talk.turn.timing import Timing

MOST_REPORTS = 1000


class Loop:
    """One conversation between the user and the assistant. All of it runs on the session's thread."""

    def __init__(
        self, resources: SessionResources, chat: Callable[[], Chat], screen: Screen, observers: Sequence[Observer] = ()
    ) -> None:
        settings = resources.settings
        self._resources = resources
        self._screen = screen
        self._chat = chat
        timing = Timing.for_loop(settings)
        self.session = AudioSession(resources, timing, observers, is_long_lived=True, consults=settings.chat_judge)
        self._assistant = Assistant(
            settings, chat, self.session.intents, resources.jobs.now, stores=resources.audio.is_real
        )
        self._activity = Activity(resources, self.session, self._assistant.timers)
        self._keys = KeyHandler(resources, self.session, self._assistant.timers, screen)
        self._spoken_controls = ControlHandler(self.session, resources, self)
        self._last_reply: Said | None = None
        self._last_turn = ""
        self._doubtful_turn = ""
        self._captions = Captions(resources, screen.word)
        self._speculation: Answer | None = None
        self._answering: Answer | None = None
        self._reporter = TurnReporter(resources.jobs.now)
        self._rejoins = False  # the user cut the reply only to go on with the same turn
        self._due_turn: turn_events.EndTurn | None = None  # corrected or claimed, and answered once the reply is cut
        self._was_cut = False
        self._save_has_failed = False
        self._ending: str | None = None
        self.reports: deque[TurnReport] = deque(maxlen=MOST_REPORTS)
        self.failed = False

    @property
    def is_at_rest(self) -> bool:
        """Tells whether nothing more will happen until the user speaks or types."""
        has_pending_work = self.session.is_typing or self._keys.lines or self._assistant.timers.running
        return self.session.is_idle and not has_pending_work

    def run(self, keyboard: bool = True, done: Callable[[], bool] = lambda: False) -> str:
        """Converses until there is a reason to stop, and returns that reason."""
        with self._screen.opened(self.post_key), self.session as session, ExitStack() as on_exit:
            on_exit.callback(session.set_asleep, False)  # or the next conversation would begin in sleep
            session.load_engines(self._chat)
            if keyboard and not self._screen.reads_keys:
                session.read_keyboard()
            if resumed := len(self._assistant.history.exchanges):
                turns = "turn" if resumed == 1 else "turns"
                self._screen.notice(f"carrying on after {resumed} earlier {turns}")
            for event in session:
                self._handle(event)
                self._take_floor()
                self._show(event)
                is_ending = self._ending or self._keys.ending or done()
                if is_ending and not (session.is_busy or (session.is_asleep and session.is_cueing)):
                    break
            session.drain()
        return self._ending or self._keys.ending or "done"

    def post_key(self, key: Key | str) -> None:
        """Hands a key or a typed line from any thread to the session's."""
        self._resources.jobs.post(partial(self._keys.press, key))

    def last_reply(self) -> Said | None:
        reply = self.session.reply
        is_answering = reply is not None and not self.session.is_announcing
        return Said(reply.text, self._resources) if reply and is_answering else self._last_reply

    def last_turn(self) -> str:
        return self._last_turn

    def who_is_there(self) -> str:
        return "Only I am here: the assistant of talk loop."

    def scratch(self) -> bool:
        if not (self._answering and self._last_turn):
            return False
        self._screen.notice(f"withdrawn: {self._last_turn}")
        self._last_turn = ""
        self._take_back(self._answering)
        return True

    def claim(self) -> bool:
        if not self._doubtful_turn:
            return False
        self._due_turn = turn_events.EndTurn(self._doubtful_turn, turn_events.ClosedBy.CLAIM)
        return True

    def _handle(self, event: session_events.SessionEvent) -> None:
        self._keys.take(event)
        self._spoken_controls(event)
        match event:
            case session_events.Ready():
                self._greet()
            case turn_events.Consult():
                self._consult(event)
            case turn_events.Speculate(text) if text:
                self._reporter.note_speculation()
                self._speculation = self._start_answer(text)
            case session_events.RecognitionFailed(error):
                self.failed = True
                self._screen.flash(State.ERROR)
                self._screen.notice(str(error))
            case turn_events.Abandon():
                self._abandon_speculation()
            case turn_events.Discard():
                self._abandon_speculation()
                self._assistant.talked_over = None
            case turn_events.EndTurn(is_doubtful=True):
                self._hold_doubtful(event)
            case turn_events.EndTurn():
                self._answer(event)
            case turn_events.Correction():
                self._correct(event)
            case turn_events.Hold() | turn_events.Resume() if self.session.is_announcing:  # which has no report
                pass
            case turn_events.Hold():
                self._reporter.note_hold()
            case turn_events.Resume():
                self._reporter.note_resume()
            case turn_events.Interrupt(rejoins):
                self._rejoins = rejoins
            case session_events.ReplyOver(reply):
                self._end_reply(reply)
            case turn_events.TimedOut(was_asleep=True):
                self.session.signal("ended")
                self._ending = "long sleep"
            case turn_events.TimedOut() if not self._assistant.timers.running:
                self.session.raise_if_microphone_is_silent(self._resources.settings.idle_timeout_s)
                self._ending = "silence"
            case session_events.Stopped():
                self._ending = "talk stop"
                self._keys.lines.clear()
                self.session.cut_reply()

    def _consult(self, question: turn_events.Consult) -> None:
        """Asks the chat model whether the turn has the detail that it needs, and tells the turn policy."""
        request = question.request

        def ask(cancel: Cancel) -> list[bool | None]:
            return [has_detail(self._chat(), question.text, request.detail, request.candidates, cancel)]

        def tell(answer: bool | None) -> None:
            self.session.tell(turn_events.Opinion(question.text, answer))

        self._resources.jobs.start(None, ask, tell, on_error=lambda _: tell(None))

    def _correct(self, correction: turn_events.Correction) -> None:
        """Takes back the answer to the live words, if the second pass has heard something else."""
        answer = self._answering
        if not (answer and same_meaning(answer.text, correction.draft)):  # a typed line has come between
            return
        if same_meaning(correction.draft, correction.text):
            return
        self._due_turn = turn_events.EndTurn(correction.text, turn_events.ClosedBy.SECOND_PASS)
        self._take_back(answer)

    def _take_back(self, answer: Answer) -> None:
        """Undoes what the answer has done, whether it is still sounding or is over."""
        if self.session.reply is answer.reply:
            self._rejoins = True
            self.session.cut_reply()
        else:
            self._update_history(answer.reply, takes_back=True)

    def _take_floor(self) -> None:
        """Once nobody is speaking, answers a turn that is due or the typed lines, and announces ended timers."""
        if self.session.is_busy:
            return
        if turn := self._due_turn:
            self._due_turn = None
            self._answer(turn)
            return
        if self.session.is_idle:
            ended = self._assistant.timers.take_ended()
            if ended:
                self._announce(" ".join(f"Your {timer} is done." for timer in ended))
        while self._keys.lines and not self.session.is_busy:
            text, stops = split_stop(self._keys.lines.popleft(), self._resources.settings.stop_phrases)
            self._answer(turn_events.EndTurn(text, turn_events.ClosedBy.TYPING, ends_session=stops))

    def _show(self, event: session_events.SessionEvent) -> None:
        match event:
            case turn_events.Judged(text):
                self._screen.live(text)
            case turn_events.Discard():
                self._screen.live("")
            case session_events.Waiting(holder) if not self._screen.reads_keys:  # or else the rail tells
                self._screen.notice(f"the reply waits for {holder}")
            case session_events.Muted(muted) if not self._screen.reads_keys:
                self._screen.notice("the microphone is muted; `talk unmute` opens it" if muted else "unmuted")
            case session_events.Asleep(asleep) if not self._screen.reads_keys:
                self._screen.notice('asleep; say "wake up"' if asleep else "awake")
            case session_events.DeviceNotice(message):
                self._screen.notice(message)
            case turn_events.Spoke(word):
                self._captions.spoke(word)
        if self.session.reply and not self.session.is_announcing:
            self._captions.advance(self.session.reply)
        self._activity.take(event)
        self._screen.status(self._activity.status())

    def _greet(self) -> None:
        """Tells the user that the loop is ready, and warms the chat model up."""
        if hint := self._keys.hint():
            self._screen.notice(f"ready: {hint}")
        if self.session.is_idle:
            # A fault is ignored here, as the first turn will report it.
            self._resources.jobs.start(None, self._assistant.warm_up, on_error=lambda _: None)
            if self._resources.audio.mic_rate and not self.session.is_muted:
                self.session.cue()

    def _start_answer(self, text: str) -> Answer:
        reply = self.session.new_reply(eager=True)
        return Answer(text, reply, self._resources.jobs, self._assistant, self._note_tool)

    def _note_tool(self, tool: str) -> None:
        self._reporter.current.tools.append(tool)
        self._screen.flash(State.ACTING, tool)

    def _abandon_speculation(self) -> None:
        if self._speculation:
            self._reporter.note_abandoned_speculation()
            self._speculation.reply.cancel()
            self._speculation = None

    def _hold_doubtful(self, turn: turn_events.EndTurn) -> None:
        """Answers nothing until the user claims the words. Anyone may end the conversation."""
        self._answer(turn_events.EndTurn("", turn.closed_by, ends_session=turn.ends_session))
        if turn.text and not only_silences(turn.text):
            self._doubtful_turn = turn.text
            self._screen.notice(unclaimed(turn.text))
            self.session.signal("refused")

    def _answer(self, turn: turn_events.EndTurn) -> None:
        """Answers a turn that has ended, with the speculative answer if that was for the same words."""
        if turn.ends_session:
            self._ending = "stop phrase"
            self._keys.lines.clear()
        self._doubtful_turn = ""
        self._screen.live("")
        if turn.closed_by == turn_events.ClosedBy.THINKING:
            self.session.signal("delivered")
        if turn.text:
            self._last_turn = turn.text
            self._screen.user(turn.text)
            self._screen.flash(State.CAPTURED)
        was_cut = self._was_cut
        self._was_cut = False
        if not turn.text or (was_cut and only_silences(turn.text)):
            self._abandon_speculation()
            self._answering = None
            self._assistant.record(Exchange(turn.text))
            return
        if self._speculation and not same_meaning(self._speculation.text, turn.text):
            self._abandon_speculation()
        self._reporter.begin_turn(turn, adopts_speculation=self._speculation is not None)
        answer = self._speculation or self._start_answer(turn.text)
        self._answering = answer
        self._speculation = None
        self._say(answer.reply)
        answer.release()

    def _announce(self, text: str) -> None:
        """Says something that answers no turn."""
        if not self._resources.audio.speaker_rate:
            self.session.cue()  # the terminal's bell
        reply = self.session.new_reply()
        self._reporter.begin_announcement()
        self._answering = None
        reply.write(text)
        reply.finish()
        self._say(reply)

    def _say(self, reply: Reply) -> None:
        self._screen.replying()
        self.session.say(reply, may_rejoin=self._answering is not None)

    def _end_reply(self, reply: Reply) -> None:
        """Reports, stores and shows a reply that has been played out or cut."""
        self._captions.advance(reply, to_end=True)
        sources = self._answering.sources if self._answering else []
        report = self._reporter.finish(reply, sources, self.session.take_underruns(), self._resources.audio.latency_s)
        if reply.ends_on_question:
            self.session.expect_answer()
        self._update_history(reply, takes_back=self._rejoins)
        self._rejoins = False
        self._was_cut = reply.interrupted
        self._last_reply = Said(reply.text, self._resources)
        self.reports.append(report)
        self._screen.turn(report)
        self.failed = reply.error is not None
        self._show_outcome(reply)

    def _show_outcome(self, reply: Reply) -> None:
        """Shows how the reply ended. An error that is not meant for the user is raised."""
        if self.failed:
            self._screen.flash(State.ERROR)
        elif reply.interrupted:
            self._screen.flash(State.INTERRUPTED)
        else:
            self._screen.flash(State.COMPLETE)

        if isinstance(reply.error, TalkError):
            self._screen.notice(str(reply.error))
        elif reply.error:
            raise reply.error
        elif not (reply.said or reply.interrupted or self._reporter.current.tools):
            self._screen.notice("the chat model's reply had nothing to say; if it thinks first, raise --max-reply")

    def _update_history(self, reply: Reply, takes_back: bool) -> None:
        try:
            if not self._answering:
                self._assistant.history.add_announcement(" ".join(reply.said))
                self._assistant.save()
            elif takes_back:
                self._answering.take_back()
            else:
                self._answering.record(is_talked_over=not self.session.is_idle)
        except TalkError as error:  # the conversation matters more than its record
            if takes_back or not self._save_has_failed:  # a failed undo is told of every time
                self._screen.notice(str(error))
            self._save_has_failed = True
