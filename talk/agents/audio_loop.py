"""The audio session while it serves agents: it says what they have queued, and passes on what the user says."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import replace
from functools import partial

from talk.agents import events as agent_events
from talk.agents.conversation import AgentsConversation
from talk.agents.dispatcher import Dispatcher, MicrophoneStatus
from talk.agents.record import ENDED_STATES, LONG_SLEEP, OPEN_STATES, STOP_PHRASE, State
from talk.agents.session import TO_ANSWER_S
from talk.agents.speech_queue import SpeechRequest
from talk.agents.turn_router import Remark
from talk.archive.recorder import Recorder
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.player import Playback
from talk.errors import TalkError
from talk.notices import notice
from talk.session import events as session_events
from talk.session.audio_session import AudioSession, Observer
from talk.session.resources import SessionResources
from talk.session.spoken_controls import ControlHandler
from talk.text.control_words import MUTE
from talk.text.stop_phrases import split_phrase
from talk.tts.reply import Reply
from talk.turn import events as turn_events
from talk.turn.timing import Timing

BETWEEN_SPEAKERS_S = 0.3  # long enough for the audio lock to pass to another process
FIRST_SOUND_S = 0.15
DELIVERY_CUE_S = 0.25


class AudioLoop:
    """One opening of the devices."""

    def __init__(
        self, dispatcher: Dispatcher, resources: SessionResources, recorder: Recorder, observers: Sequence[Observer]
    ) -> None:
        self.resources = resources
        self._dispatcher = dispatcher
        self._recorder = recorder
        timing = Timing.for_listen(resources.settings)
        self._session = AudioSession(resources, timing, observers, voice_profile=dispatcher.voice_profile)
        self._controls = ControlHandler(self._session, resources, AgentsConversation(dispatcher))
        self._open_devices = ExitStack()
        self._next_speech_at = 0.0
        self._drained_at = 0.0
        self._loaded_for: SessionResources | None = None
        self._anyone_stayed = False
        self._is_transcript_whole = False  # the one that was last asked for covers all of the utterance
        self._delivery_cue_ends_at = 0.0

    @property
    def hears(self) -> bool:
        return self._session.hears

    @property
    def plays_delivery_cue(self) -> bool:
        return self._dispatcher.now() < self._delivery_cue_ends_at

    @property
    def is_needed(self) -> bool:
        """Whether the devices are still wanted as they are."""
        dispatcher = self._dispatcher
        if self._session.is_busy or dispatcher.user_talks or dispatcher.now() < self._drained_at:
            return True
        return self._can_serve(dispatcher.wanted_resources(devices_are_open=True))

    def open(self) -> None:
        self._session.playback = self._playback_of_open_sessions()
        self._follow_dispatcher()  # first, so that the microphone opens only if it is wanted
        self._await_first_sound()
        self._open_devices.enter_context(self._session)
        if self.resources.settings.push_to_talk and self.resources.recognizer:
            notice("press Enter, speak, and press Enter again")
            self._session.read_keyboard()

    def close(self) -> None:
        self._dispatcher.user.cut_off()
        self._dispatcher.is_asleep = False
        if self._session.is_asleep and not any(each.state in OPEN_STATES for each in self._dispatcher.sessions):
            self._session.set_asleep(False)  # or the next conversation would begin in sleep
        try:
            self._open_devices.close()
        finally:
            self._recorder.settle()

    def run_once(self) -> None:
        """Waits a moment for something to happen, and acts on it."""
        self._session.advance()
        for event in self._session.take_events():
            self._controls(event)
            self._handle(event)
            self._recorder(event)
            if not isinstance(event, AudioFrame | session_events.Played | session_events.Tick):
                self._follow_dispatcher()
        self._follow_dispatcher()

    def _playback_of_open_sessions(self) -> Playback:
        """What the user has asked for by voice holds until every session that was open then has ended."""
        records = [each.record for each in self._dispatcher.sessions if each.state is not State.IDLE]
        chosen = [Playback(record.speed, record.volume) for record in records]
        return next((each for each in chosen if each != Playback()), Playback())

    def _await_first_sound(self) -> None:
        """A speaker that opened sooner would fill its buffer with silence, for the first word to wait behind."""
        reply = self._session.reply
        deadline = self._dispatcher.now() + FIRST_SOUND_S
        while reply and reply.track.buffered_s <= reply.track.cushion_s and self._dispatcher.now() < deadline:
            self.resources.jobs.sleep(0.01)

    def _can_serve(self, wanted: SessionResources | None) -> bool:
        ours = self.resources
        if wanted is ours:
            return True
        if not wanted or wanted.shared != ours.shared:
            return False
        lacks_speaker = wanted.audio.speaker_rate and not ours.audio.speaker_rate
        lacks_microphone = wanted.recognizer and not ours.audio.mic_rate
        lacks_turn_detector = wanted.turn_detector and not ours.turn_detector
        return not (lacks_speaker or lacks_microphone or lacks_turn_detector)

    def _handle(self, event: session_events.SessionEvent) -> None:
        dispatcher = self._dispatcher
        speech = dispatcher.next_speech
        match event:
            case turn_events.Begin():
                self._begin_utterance()
            case AudioFrame(voiced=True):
                self._is_transcript_whole = False
                dispatcher.user.note_voice()
            case turn_events.Transcribe(paused):
                self._is_transcript_whole = paused
            case turn_events.Judged(text, is_doubtful=is_doubtful):
                dispatcher.user.note_words(text, self._is_transcript_whole, is_doubtful)
            case turn_events.Discard(reason) if reason != turn_events.DiscardReason.FAILURE:
                dispatcher.user.discard()
            case session_events.RecognitionFailed(error):
                dispatcher.utterance_failed(error)
            case turn_events.EndTurn():
                self._end_turn(event)
            case turn_events.Control():
                dispatcher.sessions.tell_everyone(agent_events.TurnWentElsewhere())
                dispatcher.sessions.tell_everyone(agent_events.PlaybackChanged(*self._session.playback))
            case session_events.Asleep(asleep):
                dispatcher.is_asleep = asleep
            case turn_events.TimedOut(was_asleep=True):
                dispatcher.sessions.tell_everyone(agent_events.EndRequested(LONG_SLEEP))
                self._session.signal("ended")
            case turn_events.Spoke() if speech and speech.has_started and not speech.synthesize().error:
                dispatcher.speech_sounded(speech)
            case session_events.ReplyOver(reply) if speech and speech.reply is reply:
                self._end_speech(speech, reply)
            case session_events.Waiting(holder) if speech:
                speech.wait_for(holder)
            case session_events.DeviceNotice(message):
                notice(message)
            case session_events.Typed(None):
                raise TalkError("push-to-talk needs a keyboard", "Run it in a terminal, or turn push-to-talk off.")
            case session_events.Typed():
                self._session.tell(turn_events.Pressed())

    def _begin_utterance(self) -> None:
        if resources := self._dispatcher.user.begin():
            self._recorder.hearing = resources.settings
            last_reply = self._dispatcher.speech.last_replies.get(resources.settings.agent)
            self._session.recognize_with(resources, last_reply.text if last_reply else "")

    def _end_turn(self, turn: turn_events.EndTurn) -> None:
        dispatcher = self._dispatcher
        text, mutes = split_phrase(turn.text, MUTE) if dispatcher.staying else (turn.text, False)
        recipient = dispatcher.user.end_turn(replace(turn, text=text))
        if mutes:
            self._session.set_muted(True)
        if not recipient:
            return
        if isinstance(recipient, Remark):
            self._session.announce(recipient.text, self.resources)
            return
        self._recorder.hearing = recipient.settings
        if recipient.state in ENDED_STATES:
            self._recorder.merge_when_over(recipient.settings)
        if mutes or turn.is_doubtful:
            return
        if turn.closed_by == turn_events.ClosedBy.THINKING:  # the user asked for time, and must learn that it is up
            self._session.signal("delivered")
            self._delivery_cue_ends_at = dispatcher.now() + DELIVERY_CUE_S + self.resources.drain_s
        elif dispatcher.staying:
            self._session.signal("heard")

    def _end_speech(self, speech: SpeechRequest, reply: Reply) -> None:
        dispatcher = self._dispatcher
        self._keep_open_until_drained()
        if reply.error:
            dispatcher.speech_failed(speech, reply.error)
            return
        self._next_speech_at = dispatcher.now() + BETWEEN_SPEAKERS_S
        gaps = reply.track.gaps + self._session.take_underruns()
        dispatcher.speech_finished(speech, speech.interrupted_after, gaps, self.resources.drain_s)
        if speech.listens:
            self._session.expect_answer()
        if speech.command and speech.command.request.wants == "fresh":  # a permission prompt
            self._session.tell(turn_events.Asked(speech.text))
        if any(each.agent == speech.agent and each.record.end_reason == STOP_PHRASE for each in dispatcher.sessions):
            self._recorder.merge_when_over(speech.resources.settings)

    def _keep_open_until_drained(self) -> None:
        self._drained_at = self._dispatcher.now() + self.resources.drain_s

    def _follow_dispatcher(self) -> None:
        """Lets the sessions move on, and brings the devices in line with what they want."""
        session = self._session
        silence = session.microphone_silence() if session.hears else None
        self._dispatcher.tick(MicrophoneStatus(session.is_muted, *silence or ()))
        anyone_stays = bool(self._dispatcher.staying)
        if self._anyone_stayed and not anyone_stays:
            session.signal("ended")
        self._anyone_stayed = anyone_stays
        self._speak()
        self._listen()
        if session.is_cueing:
            self._keep_open_until_drained()

    def _speak(self) -> None:
        dispatcher = self._dispatcher
        session = self._session
        if session.reply and session.reply.interrupted:  # its agent's session has dropped it
            session.cut_reply()
            self._next_speech_at = dispatcher.now() + BETWEEN_SPEAKERS_S
        speech = dispatcher.next_speech
        if not speech or speech.has_started or not speech.is_voice_loaded:
            return
        if not self._can_serve(dispatcher.wanted_resources(devices_are_open=True)):
            return
        reply = speech.synthesize()
        # The user gets time to begin an answer to another agent's question.
        due_at = max(self._next_speech_at, dispatcher.others_asked_at(speech.agent) + TO_ANSWER_S)
        if dispatcher.now() >= due_at and session.is_idle and not session.is_busy and session.claim_floor(speech.agent):
            self._recorder.speaking = speech.resources.settings
            dispatcher.speech_started(speech)
            session.say(reply, speech.agent)

    def _listen(self) -> None:
        dispatcher = self._dispatcher
        session = self._session
        listener = dispatcher.sessions.listener()
        resources = dispatcher.listener_resources()
        is_our_microphone = resources is not None and resources.shared.mic_device == self.resources.shared.mic_device
        session.want_microphone(dispatcher.wants_microphone() and (is_our_microphone or dispatcher.user_talks))
        if not (listener and resources and is_our_microphone):
            return
        speech = dispatcher.next_speech
        if self._loaded_for is not resources and (not speech or speech.has_sounded):  # or it would delay the voice
            self._loaded_for = resources
            self._load_recognizers(resources)
        # The cue never sounds over someone who is already answering.
        if listener.wants_cue and session.hears and session.is_idle and not speech and self._can_serve(resources):
            has_asked = bool(listener.record.asked_at)
            dispatcher.sessions.tell(listener, agent_events.CuePlayed())
            session.cue(deaf_s=0 if has_asked else resources.settings.ready_delay_ms / 1000)

    def _load_recognizers(self, resources: SessionResources) -> None:
        """The second pass comes last, as the conversation can begin without it."""
        on_error = partial(self._dispatcher.recognizer_failed, resources)
        if resources.recognizer:
            on_end = partial(self._session.load_second_pass, resources)
            resources.jobs.load("stt", resources.recognizer, on_end, on_error)
        for load in filter(None, (resources.turn_detector, resources.speaker_encoder)):
            resources.jobs.load("stt", load, on_error=on_error)
