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


class HostedChat(OpenAIChat):
    def __init__(self, gguf: Path, settings: ChatSettings) -> None:
        port, key = _free_port(settings.chat_port), secrets.token_urlsafe()
        params = xllamacpp.CommonParams()
        params.model.path = str(gguf)
        params.hostnames, params.port, params.api_keys, params.ui = [LOOPBACK], port, [key], False
        params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT_TOKENS, 1, 0
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = thread_count(settings.threads)
        params.cpuparams.poll = params.cpuparams_batch.poll = 0  # idle threads must leave the cores to the voice
        params.sampling.temp = 0.3  # small models ramble at the usual temperature
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError:
            remedy = "Give --chat a whole GGUF file, or run `talk models pull` to repair a downloaded one."
            raise TalkError(f"llama.cpp cannot load {gguf}", remedy) from None
        super().__init__(f"http://{LOOPBACK}:{port}/v1", key, "", settings)
        self.model = gguf.stem
        properties: Any = self._client.get(f"http://{LOOPBACK}:{port}/props", cast_to=object)
        self.calls_tools &= "tool" in properties.get("chat_template", "")  # or the model would never be shown them


def _free_port(wanted: int) -> int:
    for port in [wanted] if wanted else PORTS:
        try:
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            continue
        return port
    taken = f"port {wanted} is" if wanted else f"ports {PORTS[0]} to {PORTS[-1]} are"
    raise TalkError(f"{taken} not free for the chat model", "Choose another with --chat-port.")
