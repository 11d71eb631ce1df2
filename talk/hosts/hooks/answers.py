"""How a hook answers its host, and words what the user has said for the model."""

import json

from talk.agents.outcome import Outcome, advice
from talk.agents.request import Taken

LISTEN = "talk listen --stay"
NO_WAIT_S = 0.01  # 0 would wait for ever
MOST_CHARACTERS = 9000  # Claude Code cuts a hook's context at 10,000


def answer(event_name: str, **fields: object) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event_name, **fields}}), flush=True)


def deny_call(reason: str) -> None:
    answer("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def taken(outcome: Outcome) -> Taken:
    """What the host would cut short stays for the agent's next command."""
    return "all" if len(outcome.heard) <= MOST_CHARACTERS else "none"


def told(outcome: Outcome) -> str:
    if taken(outcome) == "none":
        return f"[talk] The user has said a lot. Run `{LISTEN}` now to get it."
    heading = "The user has said so far" if outcome.outcome == "waiting" else "The user said"
    said = [f"[talk] {heading}, by voice:\n{outcome.text}"] if outcome.text else []
    return "\n".join([*said, *(f"[talk] {line}" for line in advice(outcome, LISTEN))])
