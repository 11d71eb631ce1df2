"""Several processes that use one agent's record at the same moment. Threads stand in for them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from talk import brief_lock
from talk.agents import events, store
from talk.agents.in_process import run_in_process
from talk.agents.record import SessionRecord, State, Turn
from talk.agents.registry import SessionRegistry
from talk.agents.request import Request
from talk.hosts.hooks import entry
from talk.session import controls
from tests.support.commands import BASE
from tests.support.engines import configured

SETTINGS = configured(BASE, agent="iris", service=False, audio_archive=False, wait_s=0.01)
OVERLAP_S = 0.3  # given to the second process, in the middle of the first one's work


def store_session(*texts):
    turns = tuple(Turn(time.time(), text) for text in texts)
    store.save(SessionRecord("iris", "abc", State.WORKING, active_at=time.time(), turns=turns, has_hooks=True))


def after_tool_call(call):
    return Request(SETTINGS, "", "kept", "abc", tool_finished=call, has_hooks=True)


def overlapped(pool, work):
    """Starts the work, and lets it finish unless it waits for the caller."""
    future = pool.submit(work)
    with suppress(TimeoutError):
        future.result(OVERLAP_S)


def test_a_hook_s_save_does_not_undo_a_turn_that_is_heard_meanwhile(monkeypatch):
    monkeypatch.setattr(store, "CHANGE_PATIENCE_S", 60)
    store_session()
    listener, hook = (SessionRegistry(time.time, False, carry_out=lambda *_: None) for _ in range(2))
    listening = listener.get_or_add("iris")
    listener.tell(listening, events.CommandArrived(1, Request(SETTINGS, has_hooks=True)))
    heard = events.TurnHeard(Turn(time.time(), "Do not deploy."), time.time())
    save = hook._store.save

    def save_late(record):
        overlapped(pool, lambda: listener.tell(listening, heard))
        save(record)

    monkeypatch.setattr(hook._store, "save", save_late)
    with ThreadPoolExecutor() as pool:
        hook.tell(hook.get_or_add("iris"), events.CommandArrived(1, after_tool_call("first")))
    assert [turn.text for turn in store.load("iris").turns] == ["Do not deploy."]


def test_a_process_that_stalls_while_it_changes_the_record_is_waited_for_once(monkeypatch):
    store_session()
    listener = SessionRegistry(time.time, False, carry_out=lambda *_: None)
    session = listener.get_or_add("iris")
    with store.SessionStore().changing("iris"):
        listener.tell(session, events.Tick())
        monkeypatch.setattr(brief_lock, "RETRY_S", None)  # to wait again would raise
        listener.tell(session, events.CommandArrived(1, Request(SETTINGS)))
    assert store.load("iris").state is State.WAITING


def test_without_the_service_the_hooks_of_parallel_calls_pass_a_turn_on_once(monkeypatch):
    monkeypatch.setattr(store, "COLLECT_PATIENCE_S", 60)
    store_session("Also fix the typo.")
    printed = []

    def print_turns(result):
        printed.append(result.outcome.text)
        return "all"

    def print_turns_late(result):
        overlapped(pool, lambda: run_in_process(after_tool_call("second"), None, print_turns))
        return print_turns(result)

    with ThreadPoolExecutor() as pool:
        run_in_process(after_tool_call("first"), None, print_turns_late)
    assert printed == ["Also fix the typo.", ""]


def test_a_stop_just_after_a_hook_has_read_the_session_keeps_it_from_listening(room, monkeypatch, capsys):
    store_session()
    for name, value in (room.env | {"TALK_IDLE_TIMEOUT_S": "2"}).items():
        monkeypatch.setenv(name, value)
    session_of = entry._session_of

    def read_and_be_stopped(conversation):
        record = session_of(conversation)
        controls.give("stop")
        return record

    monkeypatch.setattr(entry, "_session_of", read_and_be_stopped)
    entry.serve("claude", {"hook_event_name": "Stop", "session_id": "abc"})
    assert (capsys.readouterr().out, len(room.sounding(0))) == ("", 0)  # to listen, it would have played the cue
