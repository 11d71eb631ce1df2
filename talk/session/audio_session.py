"""Feeds the turn policy and carries out its actions. All of a session's state belongs to the thread that runs it."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from functools import cache, partial

from talk.audio.capture.pipeline import AudioFrame, CapturePipeline
from talk.audio.cues import Signal, ready_cue, signal_cue
from talk.audio.device.duplex import RESTING_BLOCK_S, AudioBlock
from talk.audio.mixer import Mixer
from talk.audio.player import Playback
from talk.jobs import POLL_S
from talk.log import trace
from talk.session import controls, events
from talk.session.announcer import Announcer
from talk.session.device_monitor import DeviceMonitor, MicrophoneSilence
from talk.session.keyboard import typed_lines
from talk.session.patience_file import load_patience, store_patience
from talk.session.playback_arbiter import PlaybackArbiter
from talk.session.resources import SessionResources
from talk.session.sleep import Sleep
from talk.session.speaker_identifier import SpeakerIdentifier
from talk.session.transcriber import Recognition, Transcriber
from talk.session.user_files import read_user_files
from talk.session.weights_file import load_weights
from talk.stt.registry import recognition_schedule, recognizes_in_process
from talk.tts.reply import Reply, Voice
from talk.turn import events as turn_events
from talk.turn.end_of_turn import EndOfTurnModel
from talk.turn.policy import Policy
from talk.turn.timing import Timing
from talk.turn.voice_profile import VoiceProfile

Observer = Callable[[events.SessionEvent], None]

TICK_S = 0.03
RESTING_TICK_S = 0.12
RESTS_AFTER_S = 2
# How long a device that has gone is waited for.
COMMAND_PATIENCE_S = 10
LOOP_PATIENCE_S = 300


class AudioSession:
    """A context in which the devices are open. Iterating over it runs the session."""

    def __init__(
        self,
        resources: SessionResources,
        timing: Timing,
        observers: Sequence[Observer] = (),
        is_long_lived: bool = False,
        consults: bool = False,
        voice_profile: VoiceProfile | None = None,
    ) -> None:
        """A long-lived session teaches the echo canceller with its first cue, and waits longer for a lost device.

        With `consults`, whoever runs it answers the policy's questions to a chat model. The `voice_profile` is
        what earlier audio sessions have learned of the user's voice.
        """
        settings = resources.settings
        audio = resources.audio
        files = resources.files or read_user_files(settings)
        self.intents = files.intents
        self.voice_profile = voice_profile or VoiceProfile()
        self._resources = resources
        self._jobs = resources.jobs
        self._observers = observers
        self._policy = Policy(
            settings,
            _for_recognizer(timing, resources),
            EndOfTurnModel(load_weights(settings.lang), files.intents),
            has_turn_detector=resources.turn_detector is not None,
            consults=consults,
            patience=load_patience() if audio.is_real else 1.0,
            overhears_others=recognizes_in_process(settings),
        )
        self._capture = CapturePipeline(audio.mic_rate, audio.speaker_rate, settings) if audio.mic_rate else None
        patience_s = LOOP_PATIENCE_S if is_long_lived else COMMAND_PATIENCE_S
        self._announcer = Announcer()
        self._device_monitor = DeviceMonitor(resources, self._capture, patience_s, self._announcer)
        self._sleep = Sleep(is_shared=audio.is_real)
        self._identifier = SpeakerIdentifier(resources, self.voice_profile)
        self._transcriber = Transcriber(resources, self._identifier, self._recognized)
        self._arbiter = PlaybackArbiter(settings) if audio.is_real else None
        self._player = Mixer()
        self._cue_at_rate = cache(partial(ready_cue, settings, files.cue_sound, sweep=is_long_lived))
        self._cue_is_sweep = is_long_lived and settings.beep
        self._events: deque[events.SessionEvent] = deque()
        self._starting = {"engines", "microphone"} if self._capture else {"engines"}
        self._ticked_at = self._jobs.now()
        self._active_at = self._jobs.now()
        # The microphone.
        self._is_microphone_wanted = True
        self._is_microphone_open = True
        self._is_running = False  # its blocks have begun to come
        self._is_muted = bool(self._arbiter and self._arbiter.is_muted)
        # The reply.
        self._reply: Reply | None = None
        self._agent_name = ""
        self._is_announcing = False
        self._is_reply_nearly_over = False
        self._underruns_taken = 0

    def __enter__(self) -> AudioSession:
        try:
            if self._is_muted and self._capture:
                self._events.append(events.Muted(True))
            self._tick()
            self._is_microphone_open = self._is_microphone_wanted and not self._is_muted
            if self._capture:
                self._resources.audio.switch_mic(self._is_microphone_open)
            self._resources.audio.start(self._player, lambda block: self._jobs.post(partial(self._take_block, block)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.audio.close()
        self._announcer.cancel()
        self._capture = None  # so that blocks which are still queued are ignored
        if self._arbiter:
            self._arbiter.close()
        self._transcriber.end()
        if self._reply:
            self._reply.cancel()

    def __iter__(self) -> Iterator[events.SessionEvent]:
        while True:
            yield from self.take_events()
            self.advance()

    def take_events(self) -> Iterator[events.SessionEvent]:
        """Yields what has happened since they were last taken, including whatever happens meanwhile."""
        while self._events:
            event = self._events.popleft()
            for observer in self._observers:
                observer(event)
            yield event

    def advance(self) -> None:
        """Waits a moment for sound or for a job's result, and takes that in."""
        self._offer_announcement()  # only now, when the caller has heard of everything and left the floor free
        is_resting = self._rest_if_idle()
        self._jobs.run_next(RESTING_BLOCK_S + POLL_S if is_resting else POLL_S)
        if self._jobs.now() - self._ticked_at >= (RESTING_TICK_S if is_resting else TICK_S):
            self._tick()
            self._events += self._device_monitor.check(self._transcriber.user_talks)
        self._follow_reply()

    @property
    def reply(self) -> Reply | None:
        return self._reply

    @property
    def is_announcing(self) -> bool:
        """Whether the reply is talk's own, about a device or a control. No event tells of such a reply."""
        return self._is_announcing

    @property
    def is_idle(self) -> bool:
        """Whether nobody has the floor."""
        return self._policy.idle

    @property
    def is_typing(self) -> bool:
        return self._policy.typing

    @property
    def is_key_held(self) -> bool:
        """Whether the push-to-talk key is holding a turn open."""
        return self._policy.pressed

    @property
    def is_busy(self) -> bool:
        """Whether a reply is under way, or something has happened that the caller has yet to hear of."""
        return self._reply is not None or any(not isinstance(event, events.Tick) for event in self._events)

    @property
    def is_cueing(self) -> bool:
        return self._player.cueing

    @property
    def is_muted(self) -> bool:
        return self._is_muted

    @property
    def is_asleep(self) -> bool:
        return self._sleep.is_asleep

    @property
    def playback(self) -> Playback:
        return self._player.playback

    @playback.setter
    def playback(self, playback: Playback) -> None:
        self._player.playback = playback

    @property
    def hears(self) -> bool:
        """Whether the microphone is open and running."""
        return self._capture is not None and self._is_microphone_open and self._is_running

    def microphone_silence(self) -> MicrophoneSilence | None:
        """None unless the microphone is giving nothing but zeros."""
        return self._device_monitor.silence()

    def raise_if_microphone_is_silent(self, for_s: float) -> None:
        """For when a wait of that length has run out, which may be the microphone's fault."""
        silence = self.microphone_silence()
        if silence and silence.seconds >= for_s:
            raise silence.error

    def expect_answer(self) -> None:
        """The user has just been asked something, so zeros from now on suggest a muted microphone."""
        self._device_monitor.expect_answer()

    def take_underruns(self) -> int:
        """How often the speaker has run out of sound since this was last asked."""
        count = self._resources.audio.underruns - self._underruns_taken
        self._underruns_taken += count
        return count

    def drain(self) -> None:
        """Waits for the speaker to play what it has been given."""
        time.sleep(self._resources.drain_s)

    def load_engines(self, *others: Callable[[], object]) -> None:
        """Loads the engines and those `others` in the background, so that speech in the meantime is kept."""
        resources = self._resources
        engines = (resources.recognizer, resources.synthesizer, resources.turn_detector, resources.speaker_encoder)
        loaders = [*others, *filter(None, engines)]
        remaining = len(loaders)

        def loaded() -> None:
            nonlocal remaining
            remaining -= 1
            if not remaining:
                self._events.append(events.Loaded())
                self._note_started("engines")
                self.load_second_pass(resources)

        for load in loaders:
            self._jobs.load(None, load, loaded)

    def load_second_pass(self, resources: SessionResources) -> None:
        """Loads the second pass in the background. Call it once the engines that a conversation needs are loaded."""
        self._transcriber.load_second_pass(resources)

    def recognize_with(self, resources: SessionResources, last_reply: str) -> None:
        """From now on, speech goes to the recognizers of those resources, as an answer to that reply."""
        self._transcriber.use(resources)
        self._transcriber.last_reply = last_reply

    def read_keyboard(self) -> None:
        self._jobs.start(None, lambda _: typed_lines(), lambda line: self._events.append(events.Typed(line)))

    def new_reply(self, eager: bool = False) -> Reply:
        """An empty reply, in the language that the user spoke last."""
        resources = self._resources
        if not resources.synthesizer:
            return Reply(self._jobs, None, eager)
        voice = Voice.of(resources.synthesizer, resources.audio.speaker_rate, resources.settings)
        return Reply(self._jobs, replace(voice, language=self._transcriber.language), eager)

    def say(self, reply: Reply, agent_name: str = "", may_rejoin: bool = False) -> None:
        """Plays the reply once it has the audio lock. Other processes are told that they wait for that agent.

        `may_rejoin`: the turn that it answers can be taken back, as one that an agent has been given cannot.
        """
        reply.track.tape = deque()
        self._is_announcing = False
        self._begin_reply(reply, agent_name, may_rejoin)

    def claim_floor(self, agent_name: str) -> bool:
        """Queues for the audio lock, and says whether speech may sound now. The claim lapses unless it is repeated."""
        if not (self._arbiter and self._resources.audio.speaker_rate):
            return True
        self._active_at = self._jobs.now()
        self._events += self._arbiter.claim(agent_name)
        return self._arbiter.may_speak

    def cut_reply(self) -> None:
        if self._reply:
            self._reply.cancel()
            self._end_reply(self._reply)

    def set_muted(self, muted: bool) -> None:
        """Closes or reopens the microphone, with a cue."""
        if self._arbiter:
            controls.give("mute" if muted else "unmute")
            self._tick()
        elif muted != self._is_muted:
            self._events.append(events.Muted(muted))
            self._follow_mute(muted)

    def set_asleep(self, asleep: bool) -> None:
        if asleep != self.is_asleep:
            self._sleep.set(asleep)
            self._follow_sleep()

    def announce(self, text: str, resources: SessionResources) -> None:
        """Says the text in the voice of those resources once the floor is free. With no voice it is printed."""
        self._announcer.announce(text, resources, lambda: self._events.append(events.DeviceNotice(text)))

    def want_microphone(self, wanted: bool) -> None:
        self._is_microphone_wanted = wanted
        self._switch_microphone()

    def signal(self, name: Signal) -> None:
        if rate := self._resources.audio.speaker_rate:
            self._player.cue(signal_cue(name, self._resources.settings, rate), rate)

    def cue(self, deaf_s: float = 0.0) -> None:
        """Tells the user to speak. The microphone is ignored for `deaf_s` from now."""
        if self._is_muted or self.is_asleep:
            return
        rate = self._resources.audio.speaker_rate
        if rate and len(self._cue_at_rate(rate)):
            self._player.cue(self._cue_at_rate(rate), rate)
            if self._capture and self._cue_is_sweep:
                self._capture.canceller.expect_sweep()
        elif self._resources.settings.ready_cue and sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)
        if self._capture:
            self._capture.ignore(deaf_s)

    def tell(self, event: turn_events.Event) -> None:
        """Gives the turn policy an event, and carries out what it decides."""
        for action in self._policy.handle(event):
            if isinstance(action, turn_events.Begin):
                self._begin_utterance()
            trace("%s", action)
            self._events.append(action)
            self._identifier.follow(action)
            self._device_monitor.note_action(action)
            self._carry_out(action)

    def _carry_out(self, action: turn_events.Action) -> None:
        match action:
            case turn_events.Overhear():
                self._transcriber.overhear()
            case turn_events.Transcribe(paused):
                self._transcriber.transcribe(paused, is_over_reply=self._reply is not None)
            case turn_events.Discard(turn_events.DiscardReason.FAILURE):
                self._events.append(events.RecognitionFailed(self._transcriber.end_in_failure()))
            case turn_events.CancelRevision():
                self._transcriber.cancel_revision()
            case turn_events.Discard() | turn_events.Ignore():
                self._transcriber.end()
            case turn_events.EndTurn(is_draft=is_draft):
                self._transcriber.end(keeps_revising=is_draft)
            case turn_events.Hold() | turn_events.Resume() if self._reply:
                self._reply.track.held = isinstance(action, turn_events.Hold)
            case turn_events.Interrupt():
                self.cut_reply()
            case turn_events.Adapted(patience) if self._resources.audio.is_real:
                store_patience(patience)

    def _begin_utterance(self) -> None:
        overheard = self._transcriber.take_overheard()
        if overheard:
            self._events.append(events.Overheard(overheard))
        self._transcriber.begin(overheard)

    def _recognized(self, result: Recognition) -> None:
        if not self._transcriber.overhears:
            trace("%s", result)
        if isinstance(result, turn_events.TurnProbability):
            self._events.append(result)
        self._identifier.follow(result)
        self.tell(result)

    def _rest_if_idle(self) -> bool:
        """Asks for longer blocks while nothing happens, and returns whether that is so.

        Waking costs more than the work does. A voice is then noticed a little later, but none of it is lost.
        """
        if not (self._policy.idle and self._is_running) or self.is_cueing or self._transcriber.overhears:
            self._active_at = self._jobs.now()
        self._resources.audio.resting = self._jobs.now() - self._active_at >= RESTS_AFTER_S
        return self._resources.audio.resting

    def _note_started(self, part: str) -> None:
        if self._starting == {part}:
            self._events.append(events.Ready())
        self._starting.discard(part)

    def _tick(self) -> None:
        passed_s = self._jobs.now() - self._ticked_at
        self._ticked_at += passed_s
        if arbiter := self._arbiter:
            self._events += arbiter.look(self._reply is not None, self._transcriber.user_talks)
            self._follow_mute(arbiter.is_muted)
            if self._capture:
                self._capture.ignore(arbiter.deaf_s)
        if self._sleep.catch_up():
            self._follow_sleep()
        if self._capture and (not self._is_microphone_open or "microphone" in self._resources.audio.lost_s):
            self._take_frames(self._capture.silent_frames(passed_s))
        if self._reply:
            self._reply.track.waiting = not self.claim_floor(self._agent_name)
            self._tell_played(self._reply)
        self._events.append(events.Tick())

    def _take_block(self, block: AudioBlock) -> None:
        expects_sound = self._capture is not None and self._is_microphone_open
        has_sound = len(block.mic) > 0
        if not self._is_running and has_sound == expects_sound:
            self._is_running = True
            self._note_started("microphone")
        if self._capture and expects_sound and has_sound:
            self._device_monitor.hear(block.mic)
            self._take_frames(self._capture.frames(block))

    def _take_frames(self, frames: Iterable[AudioFrame]) -> None:
        for frame in frames:
            self._transcriber.add(frame)
            self._events.append(frame)
            self.tell(turn_events.Frame(frame.at, frame.voiced, frame.echo_due, frame.probability))

    def _follow_sleep(self) -> None:
        self._events.append(events.Asleep(self.is_asleep))
        self.tell(turn_events.SleepChanged(self._sleep.asleep_s if self.is_asleep else None))

    def _follow_mute(self, muted: bool) -> None:
        if muted != self._is_muted:
            self._is_muted = muted
            self._switch_microphone()
            self.signal("muted" if muted else "unmuted")

    def _switch_microphone(self) -> None:
        should_be_open = self._is_microphone_wanted and not self._is_muted
        if not self._capture or should_be_open == self._is_microphone_open:
            return
        self._is_microphone_open = should_be_open
        self._resources.audio.switch_mic(should_be_open)
        if should_be_open:
            self._is_running = False
            self._capture.restart()
            return
        self.tell(turn_events.MicrophoneClosed())
        if self._is_announcing:  # it is about a microphone that nobody wants any more
            self.cut_reply()

    def _offer_announcement(self) -> None:
        if not (self._policy.idle and self._is_microphone_open) or self.is_cueing:
            return
        if "speaker" in self._resources.audio.lost_s:  # it waits, and newer news may replace it
            return
        if announcement := self._announcer.take():
            self._is_announcing = True
            self._begin_reply(announcement, agent_name="", may_rejoin=False)

    def _begin_reply(self, reply: Reply, agent_name: str, may_rejoin: bool) -> None:
        self._agent_name = agent_name or self._resources.settings.agent or "talk loop"
        self._is_reply_nearly_over = False
        self._reply = reply
        reply.track.waiting = not self.claim_floor(self._agent_name)
        self._player.track = reply.track
        self.tell(turn_events.ReplyBegan(may_rejoin, is_aside=self._is_announcing))

    def _follow_reply(self) -> None:
        reply = self._reply
        if not reply:
            return
        reply.advance()
        for spoke in reply.newly_said():
            if not self._is_announcing:
                self._events.append(spoke)
            self.tell(spoke)
        if reply.is_nearly_over and not self._is_reply_nearly_over:
            self._is_reply_nearly_over = True
            self.tell(turn_events.ReplyNearlyOver())
        if self._reply and reply.track.finished:  # the policy may have ended it meanwhile
            self._end_reply(reply)

    def _tell_played(self, reply: Reply) -> None:
        while tape := reply.track.tape:
            self._events.append(events.Played(tape.popleft(), reply.track.rate))

    def _end_reply(self, reply: Reply) -> None:
        self._reply = None
        self._tell_played(reply)
        if not self._is_announcing:
            self._transcriber.last_reply = reply.text
            self._events.append(events.ReplyOver(reply))
        self.tell(turn_events.ReplyEnded())


def _for_recognizer(timing: Timing, resources: SessionResources) -> Timing:
    match recognition_schedule(resources.settings):
        case "streaming":
            return timing.for_live_recognizer()
        case "pauses":
            return timing.for_paid_uploads()
    return timing
