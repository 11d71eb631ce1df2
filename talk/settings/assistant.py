"""Settings of `talk loop`."""

from dataclasses import dataclass

from click import STRING, IntRange

from talk.settings.spec import setting

SYSTEM_PROMPT = (
    "You are a voice assistant. Your words are read aloud, so answer in one to three short, plain sentences, "
    "without lists or formatting."
)


# fmt: off
@dataclass(frozen=True, repr=False, eq=False)
class Assistant:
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
# fmt: on
