"""When the model was asked, by the host's transcript."""

import threading
import time

import pytest

from talk.hosts.hooks import transcript
from talk.hosts.hooks.transcript import when_asked
from tests.support.transcripts import Transcript


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_the_calls_of_one_answer_were_asked_for_together(host, tmp_path):
    written = Transcript(tmp_path / "t.jsonl", host)
    written.ask(at=10)
    assert when_asked(written.call(at=11), told_at=12) == 10
    if host == "claude":  # it writes results between the calls of an answer that is still streaming
        written.result(at=13)
    second = written.call(at=14)
    written.result(at=15)
    assert when_asked(second, told_at=12) == 10
    written.ask(at=16)
    third = written.call(at=17)
    with written.path.open("a") as file:
        file.write('[]\n{"type": "assistant", "timestamp": 5}\n{"type": "assi')
    assert when_asked(third, told_at=12) == 16


def test_a_call_that_is_not_yet_written_down_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "WRITING_S", 60)
    written = Transcript(tmp_path / "t.jsonl")
    written.ask(at=10)
    event = written.call(at=11) | {"tool_use_id": "call_4"}
    written.ask(at=13)
    threading.Timer(0.1, written.call, [14]).start()
    assert when_asked(event, told_at=12) == 13


def test_a_subagent_of_claude_code_has_a_transcript_of_its_own(tmp_path):
    written = Transcript(tmp_path / "t/subagents/agent-a1.jsonl")
    written.ask(at=10)
    event = written.call(at=11) | {"transcript_path": str(tmp_path / "t.jsonl"), "agent_id": "a1"}
    assert when_asked(event, told_at=12) == 10


def test_where_the_transcript_does_not_tell_a_batch_still_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100.0)
    monkeypatch.setattr(transcript, "WRITING_S", 0)
    (tmp_path / "empty").touch()
    (tmp_path / "other").write_text('{"of": "another format"}\n')
    for path in (None, tmp_path, tmp_path / "missing", tmp_path / "empty", tmp_path / "other"):
        assert when_asked({"transcript_path": path}, told_at=99) == 100 - transcript.WITHOUT_TRANSCRIPT_S
    stuck = Transcript(tmp_path / "t.jsonl")
    stuck.ask(at=10)
    assert when_asked(stuck.call(at=11) | {"tool_use_id": "new"}, told_at=99) == 100 - transcript.WITHOUT_CALL_S
