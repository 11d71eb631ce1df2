"""Finds out which host and conversation a call comes from, so that each chat has a voice session of its own."""

import re
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from itertools import count

from filelock import BaseFileLock, FileLock, Timeout

from talk.agents.identity import UNNAMED, Caller
from talk.bus.message import passes_for_user
from talk.hosts.detection import find_caller
from talk.hosts.hooks.mcp_calls import register_server, take_caller
from talk.paths import runtime_folder

CONVERSATION_KEY = "threadId"  # in the `_meta` of a call from Codex
# The first word of a client's name is its host's, but for these.
HOSTS_BY_WORD = {"visual": "copilot", "github": "copilot", "mcp": UNNAMED}


class Callers:
    def __init__(self) -> None:
        register_server()
        self._lock = threading.Lock()
        self._latest: Caller | None = None
        self._id_lock: BaseFileLock | None = None

    def identify(
        self, client: str, tool: str, given: Mapping[str, object], meta: Mapping[str, object], folder: str | None
    ) -> Caller:
        """`client` is the name that it gives itself, and `given` and `meta` are the call's arguments and `_meta`.

        `folder` is the project's, or None for a call that needs no session.
        """
        host = _host_of(client)
        ids = {key: value for key, value in meta.items() if isinstance(value, str)}
        with self._lock:
            if noted := take_caller(tool, given, ids.values()):
                self._latest = noted
            elif conversation := ids.get(CONVERSATION_KEY):
                self._latest = Caller(host, conversation)
            elif not self._latest and folder is not None:
                self._latest = _from_variables(host) or Caller(host, self._own_conversation(host, folder))
            return self._latest or Caller(host)

    def _own_conversation(self, host: str, folder: str) -> str:
        """Makes an id that no other running server has.

        A client that is started again in that folder gets the same, and with it the speech that was kept for it.
        """
        place = zlib.crc32(f"{host} {folder}".encode(errors="replace"))
        for number in count(1):
            conversation = f"mcp-{place:08x}-{number}"
            self._id_lock = FileLock(runtime_folder("mcp") / f"{conversation}.lock", thread_local=False)
            with suppress(Timeout):
                self._id_lock.acquire(blocking=False)
                break
        return conversation


def _host_of(client: str) -> str:
    """Returns `claude` for `claude-code`."""
    first = re.search(r"[a-z]{1,30}", client.lower())
    if not first or passes_for_user(first[0]):
        return UNNAMED
    return HOSTS_BY_WORD.get(first[0], first[0])


def _from_variables(host: str) -> Caller | None:
    """Returns the caller that the environment names, unless those variables are inherited from another host."""
    caller = find_caller()
    return caller if caller.host == host and caller.conversation else None
