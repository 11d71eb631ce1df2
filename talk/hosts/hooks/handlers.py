"""What each hook does in a voice session."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from talk.agents.identity import Caller, called_by, identified
from talk.agents.outcome import Outcome, advice
from talk.agents.request import Request, Taken, Wants
from talk.agents.store import RETRY_S, Mailbox
from talk.errors import TalkError
from talk.hosts.hooks.continuations import may_continue
from talk.hosts.hooks.permission_prompt import read_back
from talk.hosts.hooks.repeated_reply import is_same_reply
from talk.service import client
from talk.settings import Settings
from talk.text.phrases import halts, refuses
from talk.text.words import words
from talk.turn.barge_in import is_backchannel

LISTEN = "talk listen --stay"
TURN_WAIT_S = 540  # the hook is given 600
FINISH_S = 6  # for someone who is speaking just as a tool is called
DECIDE_S = 8
MOST_CHARACTERS = 9000  # Claude Code cuts a hook's context at 10,000
_OWN_COMMAND = re.compile(r"\s*(\S*[/\\])?talk(-voice)?\s+(listen|speak)\b")


class Hook:
    def __init__(
        self, host: str, event: dict[str, Any], settings: Settings, box: Mailbox | None, listens: bool
    ) -> None:
        self._host, self._event, self._box, self._listens = host, event, box, listens
        self._name = str(event.get("hook_event_name"))
        self._conversation = box.conversation if box else str(event.get("session_id") or "")
        self._settings = identified(settings, Caller(host, self._conversation))
        given = event.get("tool_input")
        self._input: dict[str, Any] = given if isinstance(given, dict) else {}

    def run(self) -> None:
        if self._name == "Stop":
            self._stop()
        elif self._name == "PermissionRequest":
            self._permission()
        elif self._name in ("PreToolUse", "PostToolUse") and self._listens:
            is_own = _OWN_COMMAND.match(str(self._input.get("command")))  # it prints the turns itself
            if not is_own and not (self._box and self._box.ended and self._box.told_of_end):
                self._ask("", "kept", FINISH_S if self._name == "PreToolUse" else 0.01, self._hand_over)

    def _ask(self, text: str, wants: Wants, wait_s: float, deliver: Callable[[Outcome], Taken | None]) -> None:
        text = "" if self._settings.silent else text
        if text or wants != "nothing":
            settings, is_aside = replace(self._settings, wait_s=wait_s), self._name == "PermissionRequest"
            client.converse(Request(settings, text, wants, self._conversation, is_aside), deliver)

    def _answer(self, **fields: object) -> None:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": self._name, **fields}}), flush=True)

    def _hand_over(self, outcome: Outcome) -> Taken:
        # A subagent is stopped too, but the words are kept for the agent that the user is talking to.
        is_subagent = self._event.get("agent_id")
        taken: Taken = "none" if is_subagent else _taken(outcome)
        if outcome.outcome == "waiting":
            if self._name == "PreToolUse" and halts(outcome.text):  # in a turn that is still open
                reason = f"{_told(outcome)}\n[talk] So this call was not run."
                self._answer(permissionDecision="deny", permissionDecisionReason=reason)
            return "none"
        if self._name == "PreToolUse" and halts(outcome.text):
            reason = f"{_told(outcome)}\n[talk] So this call was not run. Answer the user first, with `talk speak`."
            self._answer(permissionDecision="deny", permissionDecisionReason=reason)
            return taken
        if halts(outcome.text):  # kept, to block the next call
            return "none"
        if is_subagent or (self._name == "PreToolUse" and self._host != "claude"):  # Codex takes it afterwards
            return "none"
        self._answer(additionalContext=_told(outcome))
        return taken

    def _stop(self) -> None:
        final = str(self._event.get("last_assistant_message") or "")
        just_said = self._box.reply if self._box and time.time() - self._box.active_at < RETRY_S else ""
        text = "" if not words(final) or is_same_reply(final, just_said) else final

        will_continue = True

        def go_on(outcome: Outcome) -> Taken:
            if outcome.text and not will_continue:  # the words stay until a command has printed them
                self._answer(additionalContext=f"[talk] The user has spoken. Run `{LISTEN}` now to get it.")
                return "none"
            if outcome.text or (outcome.outcome == "waiting" and self._listens):
                how = "\n[talk] Reply with `talk speak --stay '...'`." if outcome.outcome == "turn" else ""
                if self._host == "claude":  # it would tell its model that a block's reason is not from the user
                    self._answer(additionalContext=_told(outcome) + how)
                else:
                    print(json.dumps({"decision": "block", "reason": _told(outcome) + how}), flush=True)
            return _taken(outcome)

        ended = self._box and self._box.ended
        text = "" if ended == "talk stop" else text
        if self._box and ended and self._box.told_of_end and not text:
            return
        # Read aloud, the reply plays on while the host goes back to its prompt.
        if self._listens:
            if self._host == "claude":
                will_continue = may_continue(self._settings.agent, bool(self._event.get("stop_hook_active")))
            self._ask(text, "turn", TURN_WAIT_S, go_on)
        else:
            self._ask(text, "nothing", 0.01 if self._settings.service else TURN_WAIT_S, go_on)

    def _permission(self) -> None:
        who = called_by(self._settings.agent).capitalize()
        prompt, is_exact = read_back(who, str(self._event.get("tool_name") or "a tool"), self._input)
        if not self._listens or (self._box and self._box.ended):
            self._ask(prompt, "nothing", 0.01 if self._settings.service else 60, lambda _: None)
            return
        phrase = words(self._settings.approval_phrase)
        if phrase and (len(phrase) < 2 or is_backchannel(" ".join(phrase)) or refuses(" ".join(phrase))):
            raise TalkError("TALK_APPROVAL_PHRASE could be said by chance", "Choose two or more unusual words.")
        # Nor if the speaker itself has just said the phrase.
        may_approve = (
            phrase and is_exact and not self._settings.silent and " ".join(phrase) not in " ".join(words(prompt))
        )

        def decide(outcome: Outcome) -> Taken:
            *earlier, last = outcome.text.split("\n")
            if refuses(last) or any(map(halts, earlier)):
                self._answer(decision={"behavior": "deny", "message": _told(outcome._replace(interrupted_after=None))})
                return _taken(outcome)
            if (
                may_approve
                and outcome.outcome == "turn"
                and outcome.interrupted_after is None
                and words(last) == phrase
            ):
                self._answer(decision={"behavior": "allow"})
                return "last"
            return "none"

        self._ask(f"{prompt} Say no to refuse.", "fresh", DECIDE_S, decide)


def _taken(outcome: Outcome) -> Taken:
    """What the host would cut short stays for the agent's next command."""
    return "all" if len(outcome.text) <= MOST_CHARACTERS else "none"


def _told(outcome: Outcome) -> str:
    if _taken(outcome) == "none":
        return f"[talk] The user has said a lot. Run `{LISTEN}` now to get it."
    heading = "The user has said so far" if outcome.outcome == "waiting" else "The user said"
    said = [f"[talk] {heading}, by voice:\n{outcome.text}"] if outcome.text else []
    return "\n".join([*said, *(f"[talk] {line}" for line in advice(outcome, LISTEN))])
