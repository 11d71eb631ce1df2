"""Feeds the policy and carries out its actions. All of a session's state belongs to the thread that runs this."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from talk.audio.capture.pipeline import AudioFrame, CapturePipeline
from talk.audio.cues import Signal, ready_cue, signal_cue
from talk.audio.device.duplex import RESTING_BLOCK_S, AudioBlock
from talk.audio.mixer import Mixer
from talk.engines import catalog
from talk.jobs import POLL_S
from talk.log import trace
from talk.session import controls
from talk.session import events as session_events
from talk.session.device_monitor import COMMAND_PATIENCE_S, LOOP_PATIENCE_S, DeviceMonitor
from talk.session.keyboard import typed_lines
from talk.session.resources import SessionResources
from talk.session.speaker_arbiter import SpeakerArbiter
from talk.session.transcriber import Result, Transcriber
from talk.session.user_files import read_user_files
from talk.tts.reply import Reply, Voice
from talk.turn import events as turn_events
from talk.turn.policy import Policy
from talk.turn.timing import Timing

Observer = Callable[[session_events.SessionEvent], None]

TICK_S, RESTING_TICK_S = 0.03, 0.12
RESTS_AFTER_S = 2


class AudioSession:
    """A context in which the devices are open. Iterating over it runs the session."""

    def __init__(
        self, resources: SessionResources, timing: Timing, observers: Sequence[Observer] = (), sweep: bool = False
    ) -> None:
        """`sweep` is for a session that lasts: it shows the canceller the room, and waits longer for a lost device."""
        settings, audio = resources.settings, resources.audio
        self._resources, self._jobs, self._observers = resources, resources.jobs, observers
        consults = settings.chat_judge and resources.chat is not None
        paced = {"often": timing, "live": timing.for_live_recognizer(), "pauses": timing.for_paid_uploads()}
        timing = paced[catalog.pace(settings)]
        files = resources.files or read_user_files(settings)
        self.policy = Policy(settings, timing, files.judge, resources.turn_detector is not None, consults)
        self._capture = CapturePipeline(audio.mic_rate, audio.speaker_rate, settings) if audio.mic_rate else None
        self.device_monitor = DeviceMonitor(resources, self._capture, LOOP_PATIENCE_S if sweep else COMMAND_PATIENCE_S)
        self.transcriber = Transcriber(resources, self._recognized)
        self._player = Mixer()
        self._arbiter = SpeakerArbiter(settings) if audio.is_real else None
        self.speaker_name = settings.agent or "talk loop"  # for those who wait for it
        self._cue = cache(partial(ready_cue, settings, files.cue_sound, sweep=sweep))  # by rate
        self._cue_sweeps = sweep and settings.beep
        self._untold: deque[session_events.SessionEvent] = deque()
        self._live = False
        self._awaited = {"engines", "microphone"} if self._capture else {"engines"}
        self._ticked_at = self._active_at = self._jobs.now()
        self._wants_mic = self._hears = True
        self._muted = bool(self._arbiter and self._arbiter.muted)
        self.reply: Reply | None = None
        self.is_announcing = False  # the reply is the supervisor's, and no happening tells of it
        self._closing = False

    def __enter__(self) -> AudioSession:
        try:
            if self._muted and self._capture:
                self._untold.append(session_events.Muted(True))
            self._tick()
            self._switch_mic(always=True)
            self._resources.audio.start(self._player, lambda block: self._jobs.post(partial(self._take_block, block)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.audio.close()
        self.device_monitor.close()
        self._capture = None  # for blocks that are still in the inbox
        if self._arbiter:
            self._arbiter.close()
        self.transcriber.end()
        if self.reply:
            self.reply.cancel()

    def __iter__(self) -> Iterator[session_events.SessionEvent]:
        while True:
            while self._untold:
                event = self._untold.popleft()
                for observer in self._observers:
                    observer(event)
                yield event
            self._offer_announcement()  # only now, when the caller has heard of everything and left the floor free
            rests = self._rest_if_idle()
            self._jobs.run_next(RESTING_BLOCK_S + POLL_S if rests else POLL_S)
            if self._jobs.now() - self._ticked_at >= (RESTING_TICK_S if rests else TICK_S):
                self._tick()
                self._untold += self.device_monitor.check(self.transcriber.user_talks)
            self._follow_reply()

    @property
    def busy(self) -> bool:
        """Whether a reply is under way, or something has happened that the caller has yet to hear of."""
        return bool(self.reply or any(not isinstance(each, session_events.Tick) for each in self._untold))

    @property
    def cueing(self) -> bool:
        return self._player.cueing

    @property
    def hears(self) -> bool:
        """Whether the microphone is open and running."""
        return self._capture is not None and self._hears and self._live

    def drain(self) -> None:
        time.sleep(self._resources.drain_s)

    def load_engines(self) -> None:
        """In the background, so that speech in the meantime is kept."""
        resources = self._resources
        engines = [
            each
            for each in (resources.chat, resources.recognizer, resources.synthesizer, resources.turn_detector)
            if each
        ]
        waiting = len(engines)

        def loaded() -> None:
            nonlocal waiting
            if not (waiting := waiting - 1):
                self._untold.append(session_events.Loaded())
                self._note_started("engines")

        for engine in engines:
            self._jobs.load(None, engine, loaded)

    def read_keyboard(self) -> None:
        self._jobs.start(None, lambda _: typed_lines(), lambda line: self._untold.append(session_events.Typed(line)))

    def new_reply(self, eager: bool = False) -> Reply:
        resources = self._resources
        voice = resources.synthesizer and Voice.of(
            resources.synthesizer, resources.audio.speaker_rate, resources.settings
        )
        return Reply(self._jobs, voice and replace(voice, language=self.transcriber.language), eager)

    def say(self, reply: Reply, is_remark: bool = False, may_rejoin: bool = False) -> None:
        """`may_rejoin`: the turn that it answers can be taken back, as one that an agent has been given cannot."""
        reply.track.tape, reply.track.waiting = None if is_remark else deque(), not self.claim_floor()
        self.is_announcing, self._closing = is_remark, False
        self.reply, self._player.track = reply, reply.track
        self.tell(turn_events.ReplyBegan(may_rejoin))

    def claim_floor(self) -> bool:
        """Queue for the audio lock, and say whether speech may sound now. The claim lapses unless it is repeated."""
        if not (self._arbiter and self._resources.audio.speaker_rate):
            return True
        self._active_at = self._jobs.now()
        self._untold += self._arbiter.claim(self.speaker_name)
        return self._arbiter.may_speak

    def cut_reply(self) -> None:
        if self.reply:
            self.reply.cancel()
            self._end_reply(self.reply)

    @property
    def muted(self) -> bool:
        return self._muted

    def set_muted(self, muted: bool) -> None:
        """Close or reopen the microphone, with a cue."""
        if self._arbiter:
            controls.give("mute" if muted else "unmute")
            self._tick()
        elif muted != self._muted:
            self._untold.append(session_events.Muted(muted))
            self._follow_mute(muted)

    def want_mic(self, wanted: bool) -> None:
        self._wants_mic = wanted
        self._switch_mic()

    def signal(self, name: Signal) -> None:
        if rate := self._resources.audio.speaker_rate:
            self._player.cue(signal_cue(name, self._resources.settings, rate), rate)

    def cue(self, deaf_s: float = 0.0) -> None:
        if self._muted:
            return
        if (rate := self._resources.audio.speaker_rate) and len(self._cue(rate)):
            self._player.cue(self._cue(rate), rate)
            if self._capture and self._cue_sweeps:
                self._capture.canceller.expect_sweep()
        elif self._resources.settings.ready_cue and sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if self._capture:
            self._capture.ignore(deaf_s)

    def tell(self, event: turn_events.Event) -> None:
        for action in self.policy.handle(event):
            trace("%s", action)
            self._untold.append(action)
            self._carry_out(action)

    def _rest_if_idle(self) -> bool:
        """Waking costs more than the work does. A voice is then noticed a little later, but none of it is lost."""
        if not (self.policy.idle and self._live) or self.cueing:
            self._active_at = self._jobs.now()
        self._resources.audio.resting = self._jobs.now() - self._active_at >= RESTS_AFTER_S
        return self._resources.audio.resting

    def _note_started(self, part: str) -> None:
        if self._awaited == {part}:
            self._untold.append(session_events.Ready())
        self._awaited.discard(part)

    def _take_block(self, block: AudioBlock) -> None:
        hears = self._capture is not None and self._hears
        if not self._live and hears == bool(len(block.mic)):
            self._live = True
            self._note_started("microphone")
        if self._capture and hears and len(block.mic):
            self.device_monitor.hear(block.mic)
            self._take_frames(self._capture.frames(block))

    def _take_frames(self, frames: Iterable[AudioFrame]) -> None:
        for frame in frames:
            self.transcriber.add(frame)
            self._untold.append(frame)
            self.tell(turn_events.Frame(frame.at, frame.voiced, frame.echo_due, frame.probability))

    def _tick(self) -> None:
        passed_s, self._ticked_at = self._jobs.now() - self._ticked_at, self._jobs.now()
        if sharing := self._arbiter:
            self._untold += sharing.look(self.reply is not None, self.transcriber.user_talks)
            self._follow_mute(sharing.muted)
            if self._capture:
                self._capture.ignore(sharing.deaf_s)
        if self._capture and (not self._hears or "microphone" in self._resources.audio.lost_s):
            self._take_frames(self._capture.blanks(passed_s))
        if self.reply:
            self.reply.track.waiting = not self.claim_floor()
            self._tell_played(self.reply)
        self._untold.append(session_events.Tick())

    def _offer_announcement(self) -> None:
        if self.policy.idle and self._hears and not self.cueing and (remark := self.device_monitor.remark()):
            self.say(remark, is_remark=True)

    def _follow_mute(self, muted: bool) -> None:
        if muted != self._muted:
            self._muted = muted
            self._switch_mic()
            self.signal("muted" if muted else "unmuted")

    def _switch_mic(self, always: bool = False) -> None:
        hears, audio = self._wants_mic and not self._muted, self._resources.audio
        if self._capture and (always or hears != self._hears):
            self._hears = hears
            audio.switch_mic(hears)
            if hears and not always:
                self._live = False
                self._capture.restart(audio.mic_rate, audio.speaker_rate)
            if self.is_announcing and not hears:  # it is about a microphone that nobody wants any more
                self.cut_reply()

    def _tell_played(self, reply: Reply) -> None:
        while tape := reply.track.tape:
            self._untold.append(session_events.Played(tape.popleft(), reply.track.rate))

    def _carry_out(self, action: turn_events.Action) -> None:
        match action:
            case turn_events.Begin():
                self.transcriber.begin()
            case turn_events.Transcribe(paused):
                self.transcriber.transcribe(paused)
            case turn_events.Discard() | turn_events.EndTurn():
                self.transcriber.end(failed=action == turn_events.Discard(turn_events.FAILURE))
            case turn_events.Hold() | turn_events.Resume() if self.reply:
                self.reply.track.held = isinstance(action, turn_events.Hold)
            case turn_events.Interrupt():
                self.cut_reply()

    def _recognized(self, result: Result) -> None:
        trace("%s", result)
        if isinstance(result, turn_events.TurnProbability):
            self._untold.append(result)
        self.tell(result)

    def _follow_reply(self) -> None:
        if reply := self.reply:
            reply.advance()
            for spoke in reply.newly_said():
                if not self.is_announcing:
                    self._untold.append(spoke)
                self.tell(spoke)
            if reply.closing and not self._closing:
                self._closing = True
                self.tell(turn_events.Closing())
            if self.reply and reply.track.finished:
                self._end_reply(reply)

    def _end_reply(self, reply: Reply) -> None:
        self.reply = None
        self._tell_played(reply)
        if not self.is_announcing:
            self._untold.append(session_events.ReplyOver(reply))
        self.tell(turn_events.ReplyEnded())
