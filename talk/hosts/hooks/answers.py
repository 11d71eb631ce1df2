"""How a hook answers its host, and words what the user has said for the model."""

import json

from talk.agents.outcome import Outcome, advice
from talk.agents.request import Taken
from talk.hosts.hooks.dialects import Json, specific_output

LISTEN = "talk listen --stay"
# Of the user's words in one answer. Codex cuts a hook's output at 10,000 bytes, which it counts as 2,500 tokens.
# Claude Code, Copilot CLI and Cursor cut it at about as many characters.
MOST_BYTES = 8000


def send(output: Json) -> None:
    print(json.dumps(output), flush=True)


def answer(event_name: str, **fields: object) -> None:
    send(specific_output(event_name, **fields))


def last_part(text: str) -> str:
    """Returns as much of the end of the text as every host passes on."""
    return text.encode(errors="replace")[-MOST_BYTES:].decode(errors="ignore")


def turns_taken(outcome: Outcome) -> Taken:
    """Says which turns a hook can pass on. What the host would cut short stays for the agent's next command."""
    return "all" if len(outcome.heard.encode(errors="replace")) <= MOST_BYTES else "none"


def message_for_model(outcome: Outcome) -> str:
    """Returns the user's words and the advice that goes with them, as the model is to read them."""
    if turns_taken(outcome) == "none":
        return f"[talk] The user has said a lot. Run `{LISTEN}` now to get it."
    heading = "The user has said so far" if outcome.outcome == "waiting" else "The user said"
    said = [f"[talk] {heading}, by voice:\n{outcome.text}"] if outcome.text else []
    return "\n".join([*said, *(f"[talk] {line}" for line in advice(outcome, LISTEN))])
