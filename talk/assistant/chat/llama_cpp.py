"""llama.cpp's server on a thread of this process, reachable from this machine alone and only with its key."""

import secrets
import socket
from pathlib import Path
from typing import Any

import xllamacpp

from talk.assistant.chat.openai import OpenAIChat
from talk.errors import TalkError
from talk.models.onnx_runtime import thread_count
from talk.settings.assistant import ChatSettings

LOOPBACK = "127.0.0.1"
PORTS = range(8137, 8169)  # below the range that the system gives to outgoing connections
CONTEXT_TOKENS = 6144  # the most history, facts and passages together, the tools and a reply
TEMPERATURE = 0.3  # small models ramble at the usual temperature


class HostedChat(OpenAIChat):
    """Serves a GGUF file on loopback, and chats with it as with any other server."""

    def __init__(self, gguf: Path, settings: ChatSettings) -> None:
        port = _free_port(settings.chat_port)
        key = secrets.token_urlsafe()
        params = _server_params(gguf, port, key, thread_count(settings.threads))
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError:
            remedy = "Give --chat a whole GGUF file, or run `talk models pull` to repair a downloaded one."
            raise TalkError(f"llama.cpp cannot load {gguf}", remedy) from None
        super().__init__(f"http://{LOOPBACK}:{port}/v1", key, "", settings)
        self.model = gguf.stem
        properties: Any = self._client.get(f"http://{LOOPBACK}:{port}/props", cast_to=object)
        if "tool" not in properties.get("chat_template", ""):  # the model would never be shown them
            self.calls_tools = False


def _server_params(gguf: Path, port: int, key: str, threads: int) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = str(gguf)
    params.hostnames = [LOOPBACK]
    params.port = port
    params.api_keys = [key]
    params.ui = False
    params.n_ctx = CONTEXT_TOKENS
    params.n_parallel = 1
    params.cache_ram_mib = 0
    params.cpuparams.n_threads = threads
    params.cpuparams_batch.n_threads = threads
    # Idle threads must leave the cores to the voice.
    params.cpuparams.poll = 0
    params.cpuparams_batch.poll = 0
    params.sampling.temp = TEMPERATURE
    return params


def _free_port(wanted: int) -> int:
    """Returns the wanted port if it is free. If `wanted` is 0, returns the first free one of `PORTS`."""
    candidates = [wanted] if wanted else PORTS
    for port in candidates:
        try:
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            continue
        return port
    taken = f"port {wanted} is" if wanted else f"ports {PORTS[0]} to {PORTS[-1]} are"
    raise TalkError(f"{taken} not free for the chat model", "Choose another with --chat-port.")
