"""The hooks that speak: at the end of the agent's turn, and for a permission prompt."""

import time
from copy import replace
from functools import partial
from typing import Any

from talk.agents import persona
from talk.agents.identity import Caller, called_by, identified
from talk.agents.outcome import Outcome
from talk.agents.record import ENDED_STATES, TALK_STOP, SessionRecord, State
from talk.agents.request import NO_WAIT_S, Request, Taken, Wants
from talk.agents.session import RETRY_S
from talk.hosts.hooks.answers import LISTEN, answer, message_for_model, send, turns_taken
from talk.hosts.hooks.approval import Approval, Verdict
from talk.hosts.hooks.continuations import may_continue
from talk.hosts.hooks.dialects import tool_input
from talk.hosts.hooks.permission_prompt import read_back
from talk.hosts.hooks.repeated_reply import is_same_reply
from talk.service import client
from talk.settings import Settings
from talk.text.words import words

TURN_WAIT_S = 540  # the hook is given 600
DECIDE_S = 8  # for the user to begin an answer to a prompt
PROMPT_WAIT_S = 60


class SpeakingHook:
    def __init__(
        self,
        host: str,
        event: dict[str, Any],
        settings: Settings,
        session: SessionRecord | None,
        began: float,
        listens: bool,
    ) -> None:
        """`listens`: the conversation has a voice session on this machine's microphone."""
        self._host = host
        self._event = event
        self._name = str(event.get("hook_event_name"))
        self._began = began
        self._listens = listens
        self._session = session or SessionRecord("", conversation=str(event.get("session_id") or ""))
        self._settings = identified(settings, Caller(host, self._session.conversation))

    def run(self) -> None:
        match self._name:
            case "Stop":
                self._end_of_turn()
            case "PermissionRequest":
                self._permission()

    def _request(self, text: str, wants: Wants, wait_s: float) -> Request:
        settings = replace(self._settings, wait_s=wait_s)
        is_aside = self._name == "PermissionRequest"
        text = "" if settings.silent else text
        return Request(settings, text, wants, self._session.conversation, is_aside, began=self._began, has_hooks=True)

    def _read_aloud(self, text: str, longest_wait_s: float) -> None:
        """With the service, the text plays on while the host goes back to its prompt."""
        request = self._request(text, "nothing", NO_WAIT_S if self._settings.service else longest_wait_s)
        if request.text:
            client.converse(request, lambda _: None)

    def _end_of_turn(self) -> None:
        text = self._unspoken_final_reply()
        if self._session.state is State.LAST_REPLY and not text:
            return
        if not self._listens:
            self._read_aloud(text, TURN_WAIT_S)
            return
        follows_another = bool(self._event.get("stop_hook_active"))
        will_continue = self._host != "claude" or may_continue(self._settings.agent, follows_another)
        client.converse(self._request(text, "turn", TURN_WAIT_S), partial(self._continue_turn, will_continue))

    def _unspoken_final_reply(self) -> str:
        session = self._session
        final = str(self._event.get("last_assistant_message") or "")
        just_said = session.reply.text if time.time() - session.active_at < RETRY_S else ""
        if session.end_reason == TALK_STOP or not words(final) or is_same_reply(final, just_said):
            return ""
        return final

    def _continue_turn(self, will_continue: bool, outcome: Outcome) -> Taken:
        """Has the agent go on with what the user has answered."""
        if outcome.heard and not will_continue:  # the words stay until a command has printed them
            answer(self._name, additionalContext=f"[talk] The user has spoken. Run `{LISTEN}` now to get it.")
            return "none"
        if outcome.heard or outcome.outcome == "waiting":
            message = message_for_model(outcome)
            if outcome.outcome == "turn":
                message += "\n[talk] Reply with `talk speak --stay '...'`."
            if self._host == "claude":  # it would tell its model that a block's reason is not from the user
                answer(self._name, additionalContext=message)
            else:
                send({"decision": "block", "reason": message})
        return turns_taken(outcome)

    def _permission(self) -> None:
        who = called_by(self._settings.agent).capitalize()
        tool = str(self._event.get("tool_name") or "a tool")
        known_as = persona.load(self._settings.agent)
        folder = str(self._event.get("cwd") or "")  # Codex gives a command's own folder here, and not in its input
        prompt = read_back(who, tool, tool_input(self._event), folder, known_as.folder if known_as else "")
        if not self._listens or self._session.state in ENDED_STATES:
            self._read_aloud(prompt.text, PROMPT_WAIT_S)
            return
        approval = Approval(prompt, self._settings.approval_phrase, self._settings.silent)
        verdict = self._ask(approval, approval.question)
        while verdict.behavior == "ask again":
            verdict = self._ask(approval, verdict.message)
        if verdict.behavior == "leave":
            self._read_aloud(verdict.message, PROMPT_WAIT_S)

    def _ask(self, approval: Approval, question: str) -> Verdict:
        """Says the question. The host gets any decision before the turn that made it is given up."""
        verdicts = []

        def decide(outcome: Outcome) -> Taken:
            verdict = approval.judge(outcome)
            verdicts.append(verdict)
            if verdict.behavior == "allow":
                answer(self._name, decision={"behavior": "allow"})
            elif verdict.behavior == "deny":
                answer(self._name, decision={"behavior": "deny", "message": verdict.message})
            return verdict.taken

        client.converse(self._request(question, "fresh", DECIDE_S), decide)
        return verdicts[0]
