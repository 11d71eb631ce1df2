import re
from dataclasses import dataclass
from typing import Any

from click import BOOL, STRING, Context, IntRange, Parameter, ParamType

from talk.settings.lists import PATHS
from talk.settings.spec import PATH, setting

SYSTEM_PROMPT = (
    "You are a voice assistant. Your words are read aloud, so answer in one to three short, plain sentences, "
    "without lists or formatting."
)
COLOURS = {"black": 30, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36, "white": 37}
COLOURS |= {"gray": 90, "grey": 90}


class _Colour(ParamType[str]):
    name = "colour"

    def convert(self, value: Any, param: Parameter | None, ctx: Context | None) -> str:
        if value.lower() not in COLOURS and not re.fullmatch(r"[0-9]{1,3}(;[0-9]{1,3}){0,15}", value):
            self.fail(f"{value!r} is neither one of {', '.join(COLOURS)} nor SGR parameters such as 38;5;208.")
        return str(value.lower())


# fmt: off
@dataclass(frozen=True, init=False, repr=False, eq=False)
class AssistantSettings:
    """Settings of `talk loop`."""

    chat: str = setting("", STRING, "TALK_CHAT", "--chat",
        "Chat model to host: a GGUF file or a hub name (owner/repo, or owner/repo:Q8_0). Unset: Qwen3-1.7B.")
    chat_port: int = setting(0, IntRange(0, 65535), "TALK_CHAT_PORT", "--chat-port",
        "Loopback port of the hosted model. 0 takes the first free one from 8137 to 8168.")
    chat_url: str = setting("", STRING, "TALK_CHAT_URL", "--chat-url",
        "An OpenAI-compatible server to use instead, such as http://127.0.0.1:8080/v1.", secret=True)
    chat_model: str = setting("", STRING, "TALK_CHAT_MODEL", "--chat-model",
        "Model to ask that server for. Unset: the first one that it lists.")
    chat_api_key: str = setting("", STRING, "TALK_CHAT_API_KEY", "--chat-api-key",
        "Key for that server. The variable keeps it out of process listings.", secret=True)
    system: str = setting(SYSTEM_PROMPT, STRING, "TALK_SYSTEM", "--system",
        "System prompt. Unset: one that asks for short, plain, spoken sentences.")
    max_reply: int = setting(400, IntRange(1, 100_000), "TALK_MAX_REPLY", "--max-reply",
        "Most tokens in a reply.")
    seed: int | None = setting(None, IntRange(0, 2**31 - 1), "TALK_SEED", "--seed",
        "Seed for the chat model and the voice, to repeat a run.")

    tools: bool = setting(True, BOOL, "TALK_TOOLS", "--tools/--no-tools",
        "Let loop set timers and tell the time.")
    history: int = setting(20, IntRange(0, 1000), "TALK_HISTORY", "--history",
        "Most messages of the conversation that the chat model sees. 0 keeps none, in memory or on disk.")
    resume_history: bool = setting(False, BOOL, "TALK_RESUME_HISTORY", None,
        "Every loop carries on the last conversation, as with `loop --resume`.")
    facts_file: str = setting("", PATH, "TALK_FACTS_FILE", "--facts-file",
        "Text file of the facts that loop remembers. Unset: `talk/facts.txt` in the user's data folder.")
    knowledge: str = setting("", PATHS, "TALK_KNOWLEDGE", "--knowledge",
        "Files or folders of text, Markdown and source code for loop to answer from, separated by commas or `|`.")

    eager_text: bool = setting(False, BOOL, "TALK_EAGER_TEXT", "--eager-text",
        "Print a reply as it is written, instead of each word as it is spoken.")
    rail_ascii: bool = setting(False, BOOL, "TALK_RAIL_ASCII", "--rail-ascii",
        "Draw the Signal Rail in ASCII.")
    prompt_color: str = setting("white", _Colour(), "TALK_PROMPT_COLOR", "--prompt-color",
        "Colour of the prompt mark: a name (red, cyan, gray) or SGR parameters (38;5;208).")
    turn_report: bool = setting(False, BOOL, "TALK_TURN_REPORT", "--turn-report",
        "Show each turn's `[turn]` line in a terminal too.")
# fmt: on
