"""Joins the agents' sessions to the world. It gives each its events, carries out its actions and stores its record.

All of it runs on the main thread, which other threads reach through `Jobs.post`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from talk.agents import events as e
from talk.agents import routing
from talk.agents.commands import Command, RunningCommands
from talk.agents.history import History
from talk.agents.inbox import KEPT_S, marked_doubtful
from talk.agents.messages import Failure, Notice, Result
from talk.agents.outcome import Outcome
from talk.agents.record import OPEN_STATES, SILENCE, STOP_PHRASE, TALK_STOP, SessionRecord, State, Turn
from talk.agents.request import Request, Taken
from talk.agents.session import MISSED_WORDS, AgentSession
from talk.agents.speech_queue import SpeechQueue, SpeechRequest
from talk.agents.store import SessionStore
from talk.agents.turn_router import Remark, TurnRouter
from talk.agents.wording import is_filler
from talk.errors import TalkError
from talk.session.controls import ControlWatcher, last_stop
from talk.session.resources import SessionResources
from talk.session.spoken_controls import Said
from talk.settings import Settings
from talk.turn.voice_profile import VoiceProfile

MUTED = "the microphone is muted until the user runs `talk unmute`."
ASLEEP = 'asleep until the user says "wake up".'
MACHINE_SLEPT_S = 60  # between two ticks, which otherwise come every few seconds at the least


class MicrophoneStatus(NamedTuple):
    is_muted: bool = False
    zeros_s: float = 0.0  # for which it has given no sound at all
    silence_error: TalkError | None = None  # what to say about that


@dataclass
class _Utterance:
    """What the user is saying."""

    addressee: AgentSession
    began: float
    words: str = ""
    is_transcribed: bool = False  # the user has paused, and those words are all that they have said
    is_filler: bool = False  # by those words
    is_doubtful: bool = False  # they may be in someone else's voice


class Dispatcher:
    def __init__(self, now: Callable[[], float], outlives_commands: bool) -> None:
        """`outlives_commands`: this is the service, where a reply can play on and the microphone stay open."""
        self.now = now
        self.commands = RunningCommands()
        self._outlives_commands = outlives_commands
        self._sessions: dict[str, AgentSession] = {}
        self._listening_resources: dict[str, SessionResources] = {}  # of each agent's latest command that listened
        self._last_replies: dict[str, str] = {}  # by agent
        self.last_said: Said | None = None  # by any agent
        self._last_turn: tuple[AgentSession, Turn] | None = None  # with who got it, until it is withdrawn
        self.is_asleep = False
        self.voice_profile = VoiceProfile()
        self._store = SessionStore()
        self._speech = SpeechQueue()
        self._router = TurnRouter()
        self.history = History()
        self._stops = ControlWatcher(["stop"])
        self._utterance: _Utterance | None = None
        self._last_listener: AgentSession | None = None
        self._microphone = MicrophoneStatus()
        self._told_of_mute: int | None = None  # the command
        self._attended_at = now()
        self._ticked_at = now()

    # What the agents want.

    @property
    def sessions(self) -> list[AgentSession]:
        return list(self._sessions.values())

    @property
    def staying(self) -> list[AgentSession]:
        return [session for session in self.sessions if session.is_staying]

    @property
    def next_speech(self) -> SpeechRequest | None:
        return self._speech.first

    @property
    def speakers(self) -> list[str]:
        return [speech.agent for speech in self._speech]

    @property
    def user_talks(self) -> bool:
        return self._utterance is not None

    @property
    def is_busy(self) -> bool:
        """With more than staying."""
        return bool(list(self.commands) or self.next_speech or self._utterance)

    @property
    def is_between_turns(self) -> bool:
        """Whether another service could take over now, and nothing would be lost."""
        only_waiting = all(command.request.wants == "turn" for command in self.commands)
        lingers = any(session.state is State.LINGERING for session in self.sessions)
        return only_waiting and not (self.next_speech or self._utterance or lingers)

    def listener(self) -> AgentSession | None:
        """The agent that would be meant if the user spoke now."""
        return routing.listener(self.sessions, self.now())

    def listener_resources(self) -> SessionResources | None:
        listener = self.listener()
        return self._listening_resources[listener.agent] if listener else None

    def wanted_resources(self, devices_are_open: bool) -> SessionResources | None:
        """Those whose devices should be open now."""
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
        listener = self.listener()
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
        return self._listening_resources.get(agent)

    # The commands.

    def arrive(self, command: Command, resources: SessionResources | None) -> None:
        """There are no resources for a command that only collects what is kept."""
        request = command.request
        if request.began < last_stop().at:
            command.send(Result(Outcome("ended", reason=TALK_STOP)))
            return
        session = self._caught_up(command.agent)
        self.commands.add(command)
        self._note_attendance(request)
        if resources and request.listens:
            self._listening_resources[command.agent] = resources
        was_open = session.state in OPEN_STATES
        self._tell(session, e.CommandArrived(command.number, request), resources)
        if not was_open and session.state in OPEN_STATES:
            self._tell_others(session, e.AnotherSessionBegan())

    def resume_stay(self, resources: SessionResources) -> None:
        """Opens the microphone again for the agent of those settings, if its session is still open."""
        session = self._caught_up(resources.settings.agent)
        if not session.wants_microphone:
            self._listening_resources[session.agent] = resources
        self._attended_at = self.now()
        self._tell(session, e.StayResumed(resources.settings))

    def host_exited(self, agent: str) -> None:
        if session := self._sessions.get(agent):
            self._tell(session, e.HostExited())

    def change_settings(self, settings: Settings, resources: SessionResources) -> None:
        """The agent of those settings listens with them from now on."""
        self._listening_resources[settings.agent] = resources
        self._tell(self._sessions[settings.agent], e.SettingsChanged(settings))

    def confirm(self, command: Command, taken: Taken) -> None:
        """The command has passed those of its turns on to the agent."""
        if session := self._sessions.get(command.agent):
            self._tell(session, e.Printed(command.number, taken))

    def hang_up(self, command: Command, cancelled: bool = False) -> None:
        """The command has exited. `cancelled`: by Ctrl-C, which ends its session too."""
        if not self.commands.remove(command):
            return
        self._note_attendance(command.request)
        self._note_speech_progress()
        if session := self._sessions.get(command.agent):
            self._tell(session, e.CommandLeft(command.number, cancelled))

    def _fail(self, command: Command, error: Exception, ends_session: bool = False) -> None:
        command.send(Failure.of(error))
        self.hang_up(command, cancelled=ends_session)

    def _note_attendance(self, request: Request) -> None:
        if request.wants != "nothing":  # reading aloud does not keep the microphone open
            self._attended_at = self.now()

    # The user's speech.

    def utterance_began(self) -> SessionResources | None:
        """Returns the resources of the agent that it is for."""
        addressee = self.listener() or self._last_listener
        if not addressee:
            return None
        self._utterance = _Utterance(addressee, self.now())
        return self._listening_resources[addressee.agent]

    def last_reply(self, agent: str) -> str:
        return self._last_replies.get(agent, "")

    def utterance_grew(self, words: str, is_transcribed: bool, is_doubtful: bool = False) -> None:
        if self._utterance:
            self._utterance.words = words
            self._utterance.is_transcribed = is_transcribed
            self._utterance.is_filler = is_filler(words)
            self._utterance.is_doubtful = is_doubtful

    def voice_heard(self) -> None:
        if self._utterance:
            self._utterance.is_transcribed = False

    def utterance_discarded(self) -> None:
        self._utterance = None

    def utterance_failed(self, error: TalkError) -> None:
        if not self._utterance:
            return
        session = self._utterance.addressee
        self._utterance = None
        self._tell(session, e.TurnLost())
        if session.waiter is None:
            self.commands.notify(session.agent, str(error))
        else:
            self._fail(self.commands[session.waiter], error)

    def turn_ended(
        self,
        text: str,
        has_stop_phrase: bool,
        quiet_s: float = 0.0,
        is_doubtful: bool = False,
        sounds_unfinished: bool = False,
    ) -> AgentSession | Remark | None:
        """Returns the session that has got it, or why none has. The user's last word was `quiet_s` ago."""
        utterance = self._utterance
        if not utterance:
            return None
        self._utterance = None
        sessions = self._sessions_that_listened()
        route = self._router.route(
            text, has_stop_phrase, utterance.addressee, sessions, self._prompting(), self.now(), is_doubtful
        )
        if isinstance(route, Remark):
            self.history.add_remark(route)
            self._last_turn = None
            self.tell_everyone(e.TurnWentElsewhere())
            return route
        self.history.add("doubtful" if is_doubtful else "turn", route.recipient.agent, route.quotable)
        turn = Turn(utterance.began, route.text, is_doubtful=is_doubtful, sounds_unfinished=sounds_unfinished)
        # The approval phrase can be neither quoted nor claimed.
        remembered = Turn(turn.at, route.quotable) if route.is_approval else turn
        self._last_turn = (route.recipient, remembered) if turn.text else None
        self._tell(route.recipient, e.TurnHeard(turn, self.now() - quiet_s))
        self._tell_others(route.recipient, e.TurnWentElsewhere())
        for session in route.ending:
            self._tell(session, e.EndRequested(STOP_PHRASE))
        return route.recipient

    @property
    def last_turn(self) -> str:
        return self._last_turn[1].text if self._last_turn else ""

    def withdraw_last_turn(self) -> bool:
        """Returns whether there was one, in a session that is still open."""
        if not self._last_turn:
            return self._router.withdraw(self.now())
        session, turn = self._last_turn
        self._last_turn = None
        if session.state not in OPEN_STATES:
            return False
        self._tell(session, e.TurnWithdrawn(turn))
        self.history.add("withdrawn", session.agent, turn.text)
        return True

    def claim_last_turn(self) -> bool:
        """Gives it to its agent as the user's, if it was doubtful. Returns whether it has."""
        if not self._last_turn:
            return False
        session, turn = self._last_turn
        if not (turn.is_doubtful and session.state in OPEN_STATES):
            return False
        self._tell(session, e.TurnClaimed(turn))
        self._last_turn = (session, session.record.turns[-1])
        self.history.add("turn", session.agent, turn.text)
        return True

    def tell_everyone(self, event: e.Event) -> None:
        for session in self.sessions:
            self._tell(session, event)

    def cue_played(self, session: AgentSession) -> None:
        self._tell(session, e.CuePlayed())

    def _prompting(self) -> set[str]:
        """The agents whose permission prompts have begun to be read, and wait for an answer."""
        unread = [speech.command for speech in self._speech if not speech.has_started]
        return {each.agent for each in self.commands if each.request.wants == "fresh" and each not in unread}

    def _sessions_that_listened(self) -> list[AgentSession]:
        return [session for session in self.sessions if session.agent in self._listening_resources]

    # The agents' speech.

    def speech_started(self, speech: SpeechRequest) -> None:
        speech.has_started = True
        self._last_replies[speech.agent] = speech.text
        self.history.add("reply", speech.agent, speech.text)
        self.last_said = Said(speech.text, speech.resources)
        self._tell(self._sessions[speech.agent], e.ReplyStarted(speech.number))

    def speech_sounded(self, speech: SpeechRequest) -> None:
        """Called with each word."""
        speech.has_sounded = True
        speech.post()
        self._note_speech_progress()

    def speech_finished(self, speech: SpeechRequest, interrupted_after: str | None, gaps: int, drain_s: float) -> None:
        speech.post()
        self._speech.remove(speech.number)
        self._tell(self._sessions[speech.agent], e.ReplyFinished(speech.number, interrupted_after, gaps, drain_s))

    def speech_failed(self, speech: SpeechRequest, error: Exception) -> None:
        """Its voice has failed, which is no other command's concern."""
        if speech not in self._speech:
            return
        session = self._sessions[speech.agent]
        if speech.command:
            self._fail(speech.command, error, ends_session=not session.is_staying)
        else:
            self._tell(session, e.ReplyFailed(speech.number))
            self.commands.notify(speech.agent, f"a reply was cut short: {error}")

    def _queue_speech(self, speech: SpeechRequest) -> None:
        """Its voice is loaded apart from the audio session, so that one that will not load fails nobody else."""

        def loaded() -> None:
            speech.is_voice_loaded = True
            if speech is self.next_speech:
                speech.synthesize()

        assert speech.resources.synthesizer
        self._speech.add(speech)
        speech.resources.jobs.load(
            None, speech.resources.synthesizer, loaded, lambda error: self.speech_failed(speech, error)
        )

    def _note_speech_progress(self) -> None:
        if speech := self.next_speech:
            self._tell(
                self._sessions[speech.agent], e.ReplyAdvanced(speech.number, speech.chunks_played, speech.is_posted)
            )

    # Failures of what the agents share.

    def recognizer_failed(self, resources: SessionResources, error: Exception) -> None:
        """The recognizer of those resources will not load, which is no other agent's concern."""
        for session in self.sessions:
            if self._listening_resources.get(session.agent) is resources:
                self._lose_microphone(session, error, ends_session=True)

    def devices_lost(self, error: Exception) -> None:
        """Every command is told why, and nobody stays."""
        self._utterance = None
        for session in self.sessions:
            self._lose_microphone(session, error, ends_session=False)
        for command in self.commands:
            self._fail(command, error)
        for speech in self._speech:
            self._tell(self._sessions[speech.agent], e.ReplyFailed(speech.number))

    def _lose_microphone(self, session: AgentSession, error: Exception, ends_session: bool) -> None:
        if session.wants_microphone and session.state is not State.WAITING:
            self.commands.notify(session.agent, f"{MISSED_WORDS}: {error}")
        if session.state is State.WAITING and session.waiter is not None:
            self._fail(self.commands[session.waiter], error, ends_session)
        self._tell(session, e.MicrophoneLost())

    # Time, and the sessions themselves.

    def tick(self, microphone: MicrophoneStatus | None = None) -> None:
        """Answers whichever commands can be answered now. It must be called every few seconds at the least."""
        self._microphone = microphone or MicrophoneStatus()
        self._notice_sleep_and_stop()
        now = self.now()
        if self.is_asleep or any(session.is_attended(now) for session in self.sessions):
            self._attended_at = now
        meant = self._meant_by_utterance()
        with_commands = {command.agent for command in self.commands}
        for session in self.sessions:
            if session.wants_microphone or session.agent in with_commands:
                tick = self._tick_for(session, is_meant=session is meant)
                self._tell(session, self._router.adjust(tick, session, now))
        self._last_listener = self.listener() or self._last_listener
        self._tell_of_mute()
        self._forget_voice_between_sessions()

    def _meant_by_utterance(self) -> AgentSession | None:
        """Only a hook goes by the words so far, so they are searched for a name only while one runs."""
        utterance = self._utterance
        if not utterance:
            return None
        if not any(command.request.wants in ("kept", "fresh") for command in self.commands):
            return utterance.addressee
        named = routing.addressed_by_name(utterance.words, self._sessions_that_listened())
        present = [session for session in named if session.state in OPEN_STATES]
        return max(present, key=lambda session: session.claim(self.now()), default=utterance.addressee)

    def _tick_for(self, session: AgentSession, is_meant: bool) -> e.Tick:
        utterance = self._utterance
        tick = e.Tick(
            user_talks=utterance is not None,
            is_addressee=utterance is not None and utterance.addressee is session,
            is_speech_queued=self.next_speech is not None,
            is_muted=self._microphone.is_muted,
            zeros_s=self._microphone.zeros_s,
            unattended_s=self.now() - self._attended_at,
            is_asleep=self.is_asleep,
        )
        if not (utterance and is_meant):
            return tick
        return tick._replace(
            words_so_far=marked_doubtful(utterance.words) if utterance.is_doubtful else utterance.words,
            is_transcribed=utterance.is_transcribed,
            may_be_words=not (utterance.is_transcribed and utterance.is_filler),
        )

    def _notice_sleep_and_stop(self) -> None:
        now = self.now()
        has_slept = now - self._ticked_at > MACHINE_SLEPT_S
        self._ticked_at = now
        if has_slept:
            self._end_sessions_after_sleep()
        if self._stops.news():
            self._cut_off_utterance()
            self.tell_everyone(e.Stopped(now, last_stop().by))

    def _end_sessions_after_sleep(self) -> None:
        """Nobody expects an open microphone on waking, and perhaps in another place."""
        utterance = self._utterance
        if utterance and utterance.words:  # half a thought is no instruction, so it is only quoted
            message = f"the machine slept before the user had finished, so do not act on this: {utterance.words}"
            self.commands.notify(utterance.addressee.agent, message)
        self._cut_off_utterance()
        for session in self.sessions:
            if session.wants_microphone or session.state is State.SUSPENDED:
                self._tell(session, e.EndRequested(SILENCE))

    def _cut_off_utterance(self) -> None:
        utterance = self._utterance
        self._utterance = None
        if utterance and not utterance.is_filler:
            self._tell(utterance.addressee, e.TurnLost())

    def _tell_of_mute(self) -> None:
        listener = self.listener()
        is_deaf = self._microphone.is_muted or self.is_asleep
        if not (is_deaf and listener and listener.state is State.WAITING):
            return
        if listener.waiter is not None and listener.waiter != self._told_of_mute:
            self._told_of_mute = listener.waiter
            self.commands[listener.waiter].send(Notice(MUTED if self._microphone.is_muted else ASLEEP))

    def _caught_up(self, agent: str) -> AgentSession:
        """The agent's session, as it stands for a command that arrives now."""
        self._notice_sleep_and_stop()
        self._forget_old_sessions()
        if agent not in self._sessions:
            self._sessions[agent] = AgentSession(SessionRecord(agent), self._outlives_commands)
        session = self._sessions[agent]
        self._tell(session, e.CatchUp(e.Stopped(*last_stop())))
        self._forget_voice_between_sessions()
        return session

    def _forget_voice_between_sessions(self) -> None:
        if not any(session.state in OPEN_STATES for session in self.sessions):
            self.voice_profile.forget()

    def _forget_old_sessions(self) -> None:
        if self.is_busy:
            return
        for session in self.sessions:
            is_in_use = session.wants_microphone or session is self._last_listener
            if not is_in_use and self.now() - session.record.active_at > KEPT_S:
                del self._sessions[session.agent]
                self._listening_resources.pop(session.agent, None)
                self._last_replies.pop(session.agent, None)
                self._store.forget(session.agent)

    def _tell_others(self, session: AgentSession, event: e.Event) -> None:
        for other in self.sessions:
            if other is not session:
                self._tell(other, event)

    def _tell(self, session: AgentSession, event: e.Event, resources: SessionResources | None = None) -> None:
        """The record is saved before the actions are carried out, so that a crash in between loses no turn."""
        if stored := self._store.load_if_changed(session.agent):
            session.handle(e.Reloaded(stored), self.now())
        before = session.record
        actions = session.handle(event, self.now())
        if session.record != before:
            self._store.save(session.record)
        for action in actions:
            self._carry_out(session, action, resources)

    def _carry_out(self, session: AgentSession, action: e.Action, resources: SessionResources | None) -> None:
        match action:
            case e.Respond(command, outcome, turns):
                self.commands[command].send(Result(outcome, [turn.at for turn in turns]))
            case e.ReportSilentMicrophone(command):
                assert self._microphone.silence_error
                self.commands[command].send(Failure.of(self._microphone.silence_error))
            case e.Speak(number):
                assert resources
                self._queue_speech(SpeechRequest(action, self.commands[number], resources))
            case e.HandOverReply(number, None):
                self._speech[number].post()
                self._speech[number].command = None
            case e.HandOverReply(number, int(command)):
                self._speech[number].command = self.commands[command]
                self._speech[number].listens = self.commands[command].request.listens
            case e.DropReply(number):
                if reply := self._speech.remove(number).reply:
                    reply.cancel()
            case e.Notify(message):
                self.commands.notify(session.agent, message)
