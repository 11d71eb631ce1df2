"""Declares the settings of `talk loop`."""

from click import BOOL, STRING, IntRange

from talk.settings.diagnostics import DiagnosticsSettings
from talk.settings.engines import ModelSettings, SeedSettings
from talk.settings.lists import PATHS
from talk.settings.spec import COLOUR, PATH, setting

SYSTEM_PROMPT = (
    "You are a voice assistant. Your words are read aloud, so answer in one to three short, plain sentences, "
    "without lists or formatting."
)


# fmt: off
class ChatSettings(ModelSettings, SeedSettings):
    """The chat model."""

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
    max_reply: int = setting(400, IntRange(1, 100_000), "TALK_MAX_REPLY", "--max-reply",
        "Most tokens in a reply.")


class KnowledgeSettings(ModelSettings):
    """The files that the assistant answers from."""

    knowledge: tuple[str, ...] = setting((), PATHS, "TALK_KNOWLEDGE", "--knowledge",
        "Files or folders of text, Markdown and source code for loop to answer from, separated by commas or `|`. "
        "Hidden and ignored files, node_modules, lock files, links and what is not UTF-8 are left out.")


class AssistantSettings(ChatSettings, KnowledgeSettings):
    """The assistant's prompt, tools and memory."""

    system: str = setting(SYSTEM_PROMPT, STRING, "TALK_SYSTEM", "--system",
        "System prompt. Unset: one that asks for short, plain, spoken sentences.")
    tools: bool = setting(True, BOOL, "TALK_TOOLS", "--tools/--no-tools",
        "Let loop set timers and tell the time.")
    history: int = setting(20, IntRange(0, 1000), "TALK_HISTORY", "--history",
        "Most messages of the conversation that the chat model sees. 0 keeps none, in memory or on disk.")
    resume_history: bool = setting(False, BOOL, "TALK_RESUME_HISTORY", None,
        "Every loop carries on the last conversation, as with `loop --resume`.")
    facts_file: str = setting("", PATH, "TALK_FACTS_FILE", "--facts-file",
        "Text file of the facts that loop remembers. Unset: `talk/facts.txt` in the user's data folder.")


class ScreenSettings(DiagnosticsSettings):
    """What the loop shows in a terminal."""

    eager_text: bool = setting(False, BOOL, "TALK_EAGER_TEXT", "--eager-text",
        "Print a reply as it is written, instead of each word as it is spoken.")
    rail_ascii: bool = setting(False, BOOL, "TALK_RAIL_ASCII", "--rail-ascii",
        "Draw the status line, the Signal Rail, in ASCII.")
    prompt_color: str = setting("white", COLOUR, "TALK_PROMPT_COLOR", "--prompt-color",
        "Colour of the prompt mark: a name (red, cyan, gray) or SGR parameters (38;5;208).")
    turn_report: bool = setting(False, BOOL, "TALK_TURN_REPORT", "--turn-report",
        "Show each turn's `[turn]` line in a terminal too.")
# fmt: on
