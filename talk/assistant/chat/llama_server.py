"""llama.cpp's server on a thread of this process, reachable from this machine alone and only with its key.

Run as a program, it serves the GGUF file that it is given on the port that it is given, for one token.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NoReturn

from talk.errors import TalkError

LOOPBACK = "127.0.0.1"
PORTS = range(8137, 8169)  # below the range that the system gives to outgoing connections
CONTEXT_TOKENS = 6144  # the most history, facts and passages together, the tools and a reply
TEMPERATURE = 0.3  # small models ramble at the usual temperature


class LlamaServer:
    """Serves a GGUF file for as long as this object lives."""

    def __init__(self, gguf: Path, wanted_port: int, threads: int, warms_up: bool = True) -> None:
        import xllamacpp

        self.port = _free_port(wanted_port)
        self.key = secrets.token_urlsafe()
        params = _server_params(gguf, self.port, self.key, threads)
        params.warmup = warms_up
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError:
            raise _cannot_load(gguf) from None


def try_model(gguf: Path, wanted_port: int) -> None:
    """Raises unless the file can be served and writes a token.

    That is done in another process, because loading a model keeps the GIL throughout.
    """
    command = [sys.executable, "-P", "-m", __name__, str(gguf), str(_free_port(wanted_port))]
    if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode:
        raise _cannot_load(gguf)


def _cannot_load(gguf: Path) -> TalkError:
    remedy = "Give --chat a whole GGUF file, or run `talk models pull` to repair a downloaded one."
    return TalkError(f"llama.cpp cannot load {gguf}", remedy)


def _server_params(gguf: Path, port: int, key: str, threads: int) -> Any:
    import xllamacpp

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


def _write_one_token(gguf: Path, port: int) -> NoReturn:
    # On a busy machine, several threads would mostly wait for each other.
    server = LlamaServer(gguf, port, threads=1, warms_up=False)
    connection = HTTPConnection(LOOPBACK, server.port)
    request = json.dumps({"prompt": "Hello", "n_predict": 1})
    connection.request("POST", "/completion", request, {"Authorization": f"Bearer {server.key}"})
    os._exit(connection.getresponse().status != HTTPStatus.OK)  # an orderly exit would wait for the server


if __name__ == "__main__":
    _write_one_token(Path(sys.argv[1]), int(sys.argv[2]))
