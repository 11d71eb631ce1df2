"""The hooks before and after a tool call in a voice session. They pass on what `agents/call_gate.py` decides."""

from copy import replace
from typing import Any

from talk.agents.identity import Caller, identified
from talk.agents.inbox import attributed
from talk.agents.outcome import BATCH, LOST_TURN, OPEN_TURN, SUBAGENT, UNREAD, WITHDRAWN, Outcome
from talk.agents.record import OPEN_STATES, SessionRecord, State
from talk.agents.request import NO_WAIT_S, Request, Taken
from talk.agents.wording import halts
from talk.errors import TalkError
from talk.hosts.hooks.answers import last_part, message_for_model, send, turns_taken
from talk.hosts.hooks.dialects import dialect_of, tool_input
from talk.hosts.hooks.effects import effect_of
from talk.settings.load import load_settings

LONGEST_HOLD_S = 20  # far inside the hook's timeout, after which a host would let the call run
NOT_RUN = "[talk] This call was not run"
NEXT_STEPS = {
    UNREAD: ", because you issued it before you had read that. Decide again.",
    OPEN_TURN: ", because the user has not finished. Listen before you change anything.",
    BATCH: ", because you issued it before you had read the user's latest words, or another denial. Decide again.",
    LOST_TURN: ", because the user said something more, which was lost. Ask them what it was.",
    WITHDRAWN: ", because the user has taken their last turn back. Repeat it only if it does not rest on that turn.",
    SUBAGENT: ", because the user has spoken. Return now with what you have; the main agent will get their words.",
}


class ToolCallHook:
    def __init__(self, host: str, event: dict[str, Any], session: SessionRecord) -> None:
        self._host = host
        self._dialect = dialect_of(host)
        self._event = event
        self._session = session
        self._is_before_call = event.get("hook_event_name") == "PreToolUse"
        self._subagent = str(event.get("agent_id") or "")[:200]
        self._effect = "changes"
        self._has_denied = False

    def run(self) -> None:
        """A host lets the call run when its hook fails, so a failure is a denial."""
        try:
            self._consult_session()
        except Exception as error:
            if not self._is_before_call:
                raise
            has_stopped = halts(attributed(self._session.turns)) and self._effect == "reads"
            if not self._has_denied and (self._effect == "changes" or has_stopped):
                cause = error if isinstance(error, TalkError) else f"{error!r:.300}."
                self._deny(
                    f"{NOT_RUN}, because talk could not tell whether the user has finished: {cause} "
                    "Try once more, and then tell the user; `talk stop` ends the voice session."
                )

    def _consult_session(self) -> None:
        effect = effect_of(str(self._event.get("tool_name")), tool_input(self._event))
        self._effect = effect
        if effect == "exempt" or (effect == "speaks" and not self._is_before_call):
            return
        told_at = self._last_told_at() if self._is_before_call else 0.0
        asked_at = self._when_asked(told_at)
        if not self._is_sessions_concern(was_issued_unaware=asked_at < told_at):
            return
        # A spoken "stop" must block a call whatever is wrong with the settings.
        settings = load_settings({}, faults=[])
        if not settings.uses_mic:
            return
        from talk.service import client

        session = self._session
        wait_s = LONGEST_HOLD_S if self._is_before_call else NO_WAIT_S
        settings = replace(settings, agent=session.agent, stay=session.stays, push_to_talk=False, wait_s=wait_s)
        settings = identified(settings, Caller(self._host, session.conversation))
        request = Request(settings, "", "kept", session.conversation, subagent=self._subagent, has_hooks=True)
        call = str(self._event.get("tool_use_id") or self._event.get("tool_name") or "tool")[:200]
        if self._is_before_call:
            client.converse(request._replace(tool_started=call, effect=effect, asked_at=asked_at), self._before_call)
        else:
            client.converse(request._replace(tool_finished=call), self._after_call)

    def _last_told_at(self) -> float:
        """When the model was last told something that it must have read for this call to run."""
        gate = self._session.gate
        if self._subagent:
            subagent = gate.subagent(self._subagent)
            return subagent.denied_at if subagent else 0.0
        are_words_read = gate.told_at <= gate.read_until
        if are_words_read or self._effect == "speaks" or (self._effect == "reads" and not halts(gate.told)):
            return gate.denied_at
        return max(gate.told_at, gate.denied_at)

    def _when_asked(self, told_at: float) -> float:
        """The transcript is read only if the model may not have read what it was told at that time."""
        read_until = 0.0 if self._subagent else self._session.gate.read_until
        if told_at <= read_until:
            return read_until
        from talk.hosts.hooks.transcript import when_asked

        return when_asked(self._event, told_at)

    def _is_sessions_concern(self, was_issued_unaware: bool) -> bool:
        """Whether the session must judge the call. Once it is over, that is only one issued before the agent knew."""
        if was_issued_unaware:
            return True
        is_running = self._session.state in (*OPEN_STATES, State.ENDED)
        return is_running and (self._effect != "speaks" or bool(self._subagent))

    def _before_call(self, outcome: Outcome) -> Taken:
        denial = outcome.denial
        if denial:
            self._deny(_reason(denial, outcome))
            return turns_taken(outcome) if denial == UNREAD and outcome.has_news else "none"
        return self._add_context("PreToolUse", outcome)

    def _after_call(self, outcome: Outcome) -> Taken:
        if halts(outcome.heard):  # it is kept, to block the next call
            return "none"
        return self._add_context("PostToolUse", outcome)

    def _deny(self, reason: str) -> None:
        send(self._dialect.denial(reason))
        self._has_denied = True

    def _add_context(self, event_name: str, outcome: Outcome) -> Taken:
        """The words are kept for the agent that the user is talking to, which is never a subagent."""
        if not outcome.has_news or self._subagent or event_name not in self._dialect.context_events:
            return "none"
        send(self._dialect.context(event_name, message_for_model(outcome)))
        return turns_taken(outcome)


def _reason(denial: str, outcome: Outcome) -> str:
    if denial == SUBAGENT:  # it must not be told to listen
        outcome = Outcome("denied", last_part(outcome.text))
    next_step = NEXT_STEPS[denial]
    if denial == UNREAD and halts(outcome.heard):
        next_step += " Answer the user first, with `talk speak`."
    return f"{message_for_model(outcome)}\n{NOT_RUN}{next_step}".lstrip()
