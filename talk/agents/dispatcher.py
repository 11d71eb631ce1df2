"""Joins the agents' sessions to the world. It tells them of commands, speech and time, and carries out their actions.

All of it runs on the main thread, which other threads reach through `Jobs.post`.
"""

from collections.abc import Callable
from typing import NamedTuple

from talk.agents import events as e
from talk.agents.commands import Command, RunningCommands
from talk.agents.history import History
from talk.agents.inbox import KEPT_S
from talk.agents.messages import Failure, Notice, Result
from talk.agents.outcome import Outcome
from talk.agents.record import OPEN_STATES, SILENCE, TALK_STOP, State
from talk.agents.registry import SessionRegistry
from talk.agents.request import Request, Taken
from talk.agents.session import MISSED_WORDS, AgentSession
from talk.agents.speech_queue import SpeechQueue, SpeechRequest
from talk.agents.user_speech import UserSpeech
from talk.errors import TalkError
from talk.session.controls import ControlWatcher, last_stop
from talk.session.resources import SessionResources
from talk.settings import Settings
from talk.text.approval import quotable
from talk.turn.voice_profile import VoiceProfile

MUTED = "the microphone is muted until the user runs `talk unmute`."
ASLEEP = 'asleep until the user says "wake up".'
MACHINE_SLEPT_S = 60  # between two ticks, which otherwise come every few seconds at the least


class MicrophoneStatus(NamedTuple):
    is_muted: bool = False
    zeros_s: float = 0.0  # for which it has given no sound at all
    silence_error: TalkError | None = None  # what to say about that


class Dispatcher:
    def __init__(self, now: Callable[[], float], outlives_commands: bool) -> None:
        """`outlives_commands`: this is the service, where a reply can play on and the microphone stay open."""
        self.now = now
        self.commands = RunningCommands()
        self.sessions = SessionRegistry(now, outlives_commands, self._carry_out)
        self.speech = SpeechQueue()
        self.history = History()
        self.user = UserSpeech(now, self.sessions, self.commands, self.speech, self.history)
        self.is_asleep = False
        self.voice_profile = VoiceProfile()
        self._stops = ControlWatcher(["stop"])
        self._microphone = MicrophoneStatus()
        self._told_of_mute: int | None = None  # the last command that was told of a mute or of sleep
        self._attended_at = now()
        self._ticked_at = now()

    # What the agents want.

    @property
    def staying(self) -> list[AgentSession]:
        return [session for session in self.sessions if session.is_staying]

    @property
    def next_speech(self) -> SpeechRequest | None:
        return self.speech.first

    @property
    def speakers(self) -> list[str]:
        return [speech.agent for speech in self.speech]

    @property
    def user_talks(self) -> bool:
        return self.user.utterance is not None

    @property
    def is_busy(self) -> bool:
        """Whether anything is under way. An agent that merely stays does not count."""
        return bool(list(self.commands) or self.next_speech or self.user_talks)

    @property
    def is_between_turns(self) -> bool:
        """Whether another service could take over now, and nothing would be lost."""
        only_waiting = all(command.request.wants == "turn" for command in self.commands)
        lingers = any(session.state is State.LINGERING for session in self.sessions)
        return only_waiting and not (self.next_speech or self.user_talks or self.user.holds_turn or lingers)

    def listener_resources(self) -> SessionResources | None:
        listener = self.sessions.listener()
        return self.sessions.listening_resources[listener.agent] if listener else None

    def wanted_resources(self, devices_are_open: bool) -> SessionResources | None:
        """Returns the resources whose devices should be open now."""
        listening = self.listener_resources()
        speech = self.next_speech
        if not speech:
            return listening
        if not speech.is_voice_loaded:  # opening the devices now would delay it
            return listening if devices_are_open else None
        if listening and not speech.listens and speech.resources.shared.speaker == listening.shared.speaker:
            return listening
        return speech.resources

    def wants_microphone(self) -> bool:
        listener = self.sessions.listener()
        speech = self.next_speech
        if not listener:
            return False
        # A command whose text still waits for the floor has not asked anything yet.
        is_held_up = speech and speech.agent == listener.agent and speech.waits_for and not speech.has_started
        return self.user_talks or listener.is_staying or not is_held_up

    def others_asked_at(self, agent: str) -> float:
        return max((session.record.asked_at for session in self.sessions if session.agent != agent), default=0.0)

    def is_suspended(self, agent: str) -> bool:
        """Whether a hook of that agent should open the microphone again."""
        return self._caught_up(agent).state is State.SUSPENDED

    def resources_of(self, agent: str) -> SessionResources | None:
        return self.sessions.listening_resources.get(agent)

    # The commands.

    def arrive(self, command: Command, resources: SessionResources | None) -> None:
        """Takes in a command. There are no resources for one that only collects what is kept."""
        command.resources = resources
        request = command.request
        if request.began < last_stop().at:
            command.send(Result(Outcome("ended", reason=TALK_STOP)))
            return
        session = self._caught_up(command.agent)
        self.commands.add(command)
        self._note_attendance(request)
        if resources and request.listens:
            self.sessions.listening_resources[command.agent] = resources
        was_open = session.state in OPEN_STATES
        self.sessions.tell(session, e.CommandArrived(command.number, request))
        if not was_open and session.state in OPEN_STATES:
            self.sessions.tell_everyone(e.AnotherSessionBegan(), but=session)

    def resume_stay(self, resources: SessionResources) -> None:
        """Opens the microphone again for the agent of those settings, if its session is still open."""
        session = self._caught_up(resources.settings.agent)
        if not session.wants_microphone:
            self.sessions.listening_resources[session.agent] = resources
        self._attended_at = self.now()
        self.sessions.tell(session, e.StayResumed(resources.settings))

    def host_exited(self, agent: str) -> None:
        if session := self.sessions.get(agent):
            self.sessions.tell(session, e.HostExited())

    def change_settings(self, settings: Settings, resources: SessionResources) -> None:
        """The agent of those settings listens with them from now on."""
        self.sessions.listening_resources[settings.agent] = resources
        self.sessions.tell(self.sessions[settings.agent], e.SettingsChanged(settings))

    def confirm(self, command: Command, taken: Taken) -> None:
        """The command has passed those of its turns on to the agent."""
        if session := self.sessions.get(command.agent):
            self.sessions.tell(session, e.Printed(command.number, taken))

    def hang_up(self, command: Command, cancelled: bool = False) -> None:
        """The command has exited. `cancelled`: by Ctrl-C, which ends its session too."""
        if not self.commands.remove(command):
            return
        self._note_attendance(command.request)
        self._note_speech_progress()
        if session := self.sessions.get(command.agent):
            self.sessions.tell(session, e.CommandLeft(command.number, cancelled))

    def _fail(self, command: Command, error: Exception, ends_session: bool = False) -> None:
        command.send(Failure.of(error))
        self.hang_up(command, cancelled=ends_session)

    def _note_attendance(self, request: Request) -> None:
        if request.wants != "nothing":  # reading aloud does not keep the microphone open
            self._attended_at = self.now()

    # The agents' speech.

    def speech_started(self, speech: SpeechRequest) -> None:
        self.speech.start(speech)
        self.history.add("reply", speech.agent, speech.text)
        self.sessions.tell(self.sessions[speech.agent], e.ReplyStarted(speech.number))

    def speech_sounded(self, speech: SpeechRequest) -> None:
        """Called with each word."""
        speech.has_sounded = True
        speech.post()
        self._note_speech_progress()

    def speech_finished(self, speech: SpeechRequest, interrupted_after: str | None, gaps: int, drain_s: float) -> None:
        speech.post()
        self.speech.remove(speech.number)
        self.sessions.tell(
            self.sessions[speech.agent], e.ReplyFinished(speech.number, interrupted_after, gaps, drain_s)
        )

    def speech_failed(self, speech: SpeechRequest, error: Exception) -> None:
        """Its voice has failed, which is no other command's concern."""
        if speech not in self.speech:
            return
        session = self.sessions[speech.agent]
        if speech.command:
            self._fail(speech.command, error, ends_session=not session.is_staying)
        else:
            self.sessions.tell(session, e.ReplyFailed(speech.number))
            self.commands.notify(speech.agent, f"a reply was cut short: {error}")

    def _queue_speech(self, speech: SpeechRequest) -> None:
        """Its voice is loaded apart from the audio session, so that one that will not load fails nobody else."""

        def loaded() -> None:
            speech.is_voice_loaded = True
            if speech is self.next_speech:
                speech.synthesize()

        assert speech.resources.synthesizer
        self.speech.add(speech)
        speech.resources.jobs.load(
            None, speech.resources.synthesizer, loaded, lambda error: self.speech_failed(speech, error)
        )

    def _note_speech_progress(self) -> None:
        if speech := self.next_speech:
            progress = e.ReplyAdvanced(speech.number, speech.chunks_played, speech.is_posted)
            self.sessions.tell(self.sessions[speech.agent], progress)

    # Failures of the recognizer and the devices.

    def utterance_failed(self, error: TalkError) -> None:
        """The recognizer could not transcribe what the user has just said."""
        if not self.user.utterance:
            return
        session = self.user.utterance.addressee
        self.user.discard()
        self.sessions.tell(session, e.TurnLost())
        if session.waiter is None:
            self.commands.notify(session.agent, str(error))
        else:
            self._fail(self.commands[session.waiter], error)

    def recognizer_failed(self, resources: SessionResources, error: Exception) -> None:
        """The recognizer of those resources will not load, which is no other agent's concern."""
        for session in self.sessions:
            if self.sessions.listening_resources.get(session.agent) is resources:
                self._lose_microphone(session, error, ends_session=True)

    def devices_lost(self, error: Exception) -> None:
        """Every command is told why, and nobody stays."""
        self.user.cut_off()
        for session in self.sessions:
            self._lose_microphone(session, error, ends_session=False)
        for command in self.commands:
            self._fail(command, error)
        for speech in self.speech:
            self.sessions.tell(self.sessions[speech.agent], e.ReplyFailed(speech.number))

    def _lose_microphone(self, session: AgentSession, error: Exception, ends_session: bool) -> None:
        if session.wants_microphone and session.state is not State.WAITING:
            self.commands.notify(session.agent, f"{MISSED_WORDS}: {error}")
        if session.state is State.WAITING and session.waiter is not None:
            self._fail(self.commands[session.waiter], error, ends_session)
        self.sessions.tell(session, e.MicrophoneLost())

    # Time, and the sessions themselves.

    def tick(self, microphone: MicrophoneStatus | None = None) -> None:
        """Answers whichever commands can be answered now. It must be called every few seconds at the least."""
        self._microphone = microphone or MicrophoneStatus()
        self._notice_sleep_and_stop()
        now = self.now()
        if self.is_asleep or any(session.is_attended(now) for session in self.sessions):
            self._attended_at = now
        self.user.pass_on_unaddressed()
        self._tick_sessions()
        self.user.last_listener = self.sessions.listener() or self.user.last_listener
        self._tell_of_mute()
        self._forget_voice_between_sessions()

    def _tick_sessions(self) -> None:
        meant = self.user.meant_session()
        with_commands = {command.agent for command in self.commands}
        for session in self.sessions:
            if not (session.wants_microphone or session.agent in with_commands):
                continue
            tick = e.Tick(
                is_speech_queued=self.next_speech is not None,
                is_muted=self._microphone.is_muted,
                zeros_s=self._microphone.zeros_s,
                unattended_s=self.now() - self._attended_at,
                is_asleep=self.is_asleep,
            )
            self.sessions.tell(session, self.user.describe_in(tick, session, is_meant=session is meant))

    def _notice_sleep_and_stop(self) -> None:
        now = self.now()
        has_slept = now - self._ticked_at > MACHINE_SLEPT_S
        self._ticked_at = now
        if has_slept:
            self._end_sessions_after_sleep()
        if self._stops.news():
            self.user.cut_off()
            self.sessions.tell_everyone(e.Stopped(now, last_stop().by))

    def _end_sessions_after_sleep(self) -> None:
        """Nobody expects an open microphone on waking, and perhaps in another place."""
        utterance = self.user.utterance
        if utterance and utterance.words:  # half a thought is no instruction, so it is only quoted
            said = quotable(utterance.words, utterance.addressee.settings.approval_phrase)
            message = f"the machine slept before the user had finished, so do not act on this: {said}"
            self.commands.notify(utterance.addressee.agent, message)
        self.user.cut_off()
        for session in self.sessions:
            if session.wants_microphone or session.state is State.SUSPENDED:
                self.sessions.tell(session, e.EndRequested(SILENCE))

    def _tell_of_mute(self) -> None:
        listener = self.sessions.listener()
        is_deaf = self._microphone.is_muted or self.is_asleep
        if not (is_deaf and listener and listener.state is State.WAITING):
            return
        if listener.waiter is not None and listener.waiter != self._told_of_mute:
            self._told_of_mute = listener.waiter
            self.commands[listener.waiter].send(Notice(MUTED if self._microphone.is_muted else ASLEEP))

    def _caught_up(self, agent: str) -> AgentSession:
        """Returns the agent's session as it stands for a command that arrives now."""
        self._notice_sleep_and_stop()
        self._forget_old_sessions()
        session = self.sessions.get_or_add(agent)
        self.sessions.tell(session, e.CatchUp(e.Stopped(*last_stop())))
        self._forget_voice_between_sessions()
        return session

    def _forget_voice_between_sessions(self) -> None:
        if not any(session.state in OPEN_STATES for session in self.sessions):
            self.voice_profile.forget()

    def _forget_old_sessions(self) -> None:
        if self.is_busy:
            return
        for session in self.sessions:
            is_in_use = session.wants_microphone or session is self.user.last_listener
            if not is_in_use and self.now() - session.record.active_at > KEPT_S:
                self.sessions.forget(session.agent)
                self.speech.last_replies.pop(session.agent, None)

    def _carry_out(self, session: AgentSession, action: e.Action) -> None:
        match action:
            case e.Respond(command, outcome, turns):
                self.commands[command].send(Result(outcome, [turn.at for turn in turns]))
            case e.ReportSilentMicrophone(command):
                assert self._microphone.silence_error
                self.commands[command].send(Failure.of(self._microphone.silence_error))
            case e.Speak(number):
                self._queue_speech(SpeechRequest(action, self.commands[number]))
            case e.HandOverReply(number, None):
                self.speech[number].post()
                self.speech[number].command = None
            case e.HandOverReply(number, int(command)):
                self.speech[number].command = self.commands[command]
                self.speech[number].listens = self.commands[command].request.listens
            case e.DropReply(number):
                if reply := self.speech.remove(number).reply:
                    reply.cancel()
            case e.Notify(message):
                self.commands.notify(session.agent, message)
