"""Chat with a model that this process hosts."""

from pathlib import Path
from typing import Any

from talk.assistant.chat.llama_server import LOOPBACK, LlamaServer
from talk.assistant.chat.openai import OpenAIChat
from talk.models.onnx_runtime import thread_count
from talk.settings.assistant import ChatSettings


class HostedChat(OpenAIChat):
    """Serves a GGUF file on loopback, and chats with it as with any other server."""

    def __init__(self, gguf: Path, settings: ChatSettings) -> None:
        self._server = LlamaServer(gguf, settings.chat_port, thread_count(settings.threads))
        url = f"http://{LOOPBACK}:{self._server.port}"
        super().__init__(f"{url}/v1", self._server.key, "", settings)
        self.model = gguf.stem
        properties: Any = self._client.get(f"{url}/props", cast_to=object)
        if "tool" not in properties.get("chat_template", ""):  # the model would never be shown them
            self.calls_tools = False
