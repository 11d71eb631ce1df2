"""Each host's own wording of a hook, and the plug-ins, as `talk install` writes them."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from talk.agents import store
from talk.agents.record import SessionRecord, State, Turn
from talk.hosts.detection import find_caller
from talk.hosts.hooks.dialects import dialect_of
from talk.hosts.hooks.effects import effect_of
from talk.hosts.hooks.transcript import when_asked
from tests.support.commands import run
from tests.support.hooks import READ, TOOL, event, hook, keep

STOP, WORDS = "Wait, not that branch.", "Also fix the typo."
PUSH = {"command": "git push"}
CONVERSATION_KEYS = {"cursor": "conversation_id"}
# For each host: the hook's name for it, its two events, its fields, and where a denial and context stand in the answer.
HOSTS = {
    "Gemini CLI": (
        "gemini",
        ("BeforeTool", "AfterTool"),
        {"tool_name": "run_shell_command"},
        lambda answer: answer["decision"] == "deny" and answer["reason"],
        lambda answer: answer["hookSpecificOutput"]["additionalContext"],
    ),
    "Cursor": (
        "cursor",
        ("preToolUse", "postToolUse"),
        {"tool_name": "Shell"},
        lambda answer: answer["permission"] == "deny" and answer["user_message"],
        lambda answer: answer["additional_context"],
    ),
    "Copilot CLI": (
        "copilot",
        ("PreToolUse", "PostToolUse"),
        {"tool_name": "Bash"},
        lambda answer: answer["permissionDecision"] == "deny" and answer["permissionDecisionReason"],
        lambda answer: answer["additionalContext"],
    ),
    "VS Code": (
        "copilot",
        ("PreToolUse", "PostToolUse"),
        {"tool_name": "run_in_terminal", "transcript_path": "none.jsonl"},
        lambda answer: answer["hookSpecificOutput"]["permissionDecisionReason"],
        lambda answer: answer["hookSpecificOutput"]["additionalContext"],
    ),
}


@pytest.fixture
def home(own_environment, monkeypatch, tmp_path):
    for variable in ("XDG_CONFIG_HOME", "HERMES_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_PROFILE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def stamp(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


def write_lines(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    return str(path)


def test_in_each_wording_a_stop_blocks_a_call_and_other_words_follow_one():
    for host, (before, after), fields, denial_in, context_in in HOSTS.values():
        tool = fields["tool_name"]
        for name, said, words_in in ((before, STOP, denial_in), (after, WORDS, context_in)):
            chat = f"{tool}-{name}"  # each has a session of its own, so that one service will do for all
            store.save(
                SessionRecord(chat, chat, State.WORKING, active_at=time.time(), turns=(Turn(time.time(), said),))
            )
            given = {"hook_event_name": name, "tool_input": PUSH, CONVERSATION_KEYS.get(host, "session_id"): chat}
            assert said in words_in(json.loads(run("hook", host, stdin=json.dumps(given | fields)).stdout)), chat
        assert effect_of(tool, {"command": "talk listen --stay"}) == "exempt"


def test_claude_codes_hook_for_the_end_of_a_turn_takes_no_words_in_the_editors_that_run_it_too():
    keep(WORDS)
    assert hook("Stop", timestamp=stamp(time.time())) is None
    assert hook("stop", conversation_id="abc") is None
    assert WORDS in hook("PreToolUse", **READ)["additionalContext"]


def test_words_are_measured_in_bytes_as_codex_does():
    keep("测试" * 2000)
    assert "talk listen" in hook("PostToolUse", "codex", **TOOL)["additionalContext"]
    reason = hook("PreToolUse", "codex", agent_id="helper", **TOOL)["permissionDecisionReason"]
    assert ("测试" * 1000 in reason, len(reason.encode()) < 10_000) == (True, True)


def test_cursor_names_the_server_of_an_mcp_tool_apart():
    def effect(server):
        call = {"hook_event_name": "preToolUse", "tool_name": "MCP:stop", "mcp_server_name": server}
        return effect_of(dialect_of("cursor").read_event(call)["tool_name"], {})

    assert (effect("talk"), effect("docker")) == ("exempt", "changes")


def test_following_a_running_command_only_reads():
    assert [effect_of("process", {"action": action}) for action in ("poll", "kill")] == ["reads", "changes"]


@pytest.mark.parametrize(
    ("host", "name", "variable"), [("gemini", "BeforeTool", "GEMINI_CLI"), ("copilot", "PreToolUse", "COPILOT_AGENT")]
)
def test_a_command_learns_its_chat_from_the_hook_before_it(host, name, variable, monkeypatch):
    def conversation_of(*arguments):
        monkeypatch.setattr(sys, "argv", ["talk", *arguments])
        return find_caller({variable: "1"}).conversation

    assert conversation_of("listen") == ""
    for chat, command in (("one", "talk speak --stay 'It is done.'"), ("two", "talk listen --stay"), ("three", "ls")):
        call = {"session_id": chat, "transcript_path": "none.jsonl", "tool_input": {"command": command}}
        dialect_of(host).read_event({"hook_event_name": name} | call)
    assert conversation_of("speak", "--stay", "It is done.") == "one"
    assert conversation_of("listen", "--stay") == "two"
    an_hour_on = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: an_hour_on)
    assert conversation_of("listen", "--stay") == ""


def test_two_conversations_in_one_opencode_are_told_apart():
    process = {"OPENCODE": "1", "OPENCODE_PID": "7"}
    one, other = (find_caller(process | {"OPENCODE_SESSION_ID": id}) for id in ("ses_a", "ses_b"))
    assert (one.conversation, other.conversation, find_caller(process).conversation) == ("ses_a", "ses_b", "7")


def test_gemini_and_vscode_show_in_their_transcripts_when_the_model_was_asked(tmp_path):
    at = round(time.time()) - 10
    request, answer = {"type": "user", "content": []}, {"type": "gemini", "content": ""}
    main = write_lines(
        tmp_path / "main.jsonl", request | {"timestamp": stamp(at)}, answer | {"timestamp": stamp(at + 3)}
    )
    call = {"hook_event_name": "BeforeTool", "session_id": "abc", "transcript_path": main}
    assert when_asked(dialect_of("gemini").read_event(call), told_at=at + 4) == at
    os.utime(main, (at, at))
    write_lines(tmp_path / "abc/helper.jsonl", request | {"timestamp": stamp(at + 5)})
    of_subagent = dialect_of("gemini").read_event(call)
    assert (of_subagent["agent_id"], when_asked(of_subagent, told_at=at + 4)) == ("helper", at + 5)
    kinds = ("assistant.turn_start", "assistant.message", "tool.execution_complete")
    entries = [{"type": kind, "timestamp": stamp(at + n)} for n, kind in enumerate(kinds)]
    assert when_asked({"transcript_path": write_lines(tmp_path / "code.jsonl", *entries)}, told_at=at + 4) == at


def test_copilot_stamps_a_batch_and_its_subagents_belong_to_the_users_conversation():
    read = dialect_of("copilot").read_event
    assert when_asked(read(json.loads(event("PreToolUse", timestamp=stamp(10)))), told_at=12) == 10
    assert read({"session_id": "child", "parent_agent_id": "abc"})["session_id"] == "abc"
    assert read({"session_id": "grandchild", "parent_agent_id": "child"})["session_id"] == "abc"


# Each loads a plug-in as its host does, and prints how that answers a subagent's `git push`.
JAVASCRIPT_HOSTS = {
    "opencode 1": """
        const client = { session: { get: async ({ path }) => ({ data: { parentID: { child: "abc" }[path.id] } }) } };
        const before = (await plugin.server({ client }))["tool.execute.before"];
        await before({ sessionID: "child", tool: "bash" }, { args: input }).catch(console.log);""",
    "opencode 2": """
        const get = async ({ sessionID }) => ({ parentID: { child: "abc" }[sessionID] });
        await plugin.setup({ session: { get, hook: on }, tool: { hook: on } });
        await handlers["execute.before"]({ sessionID: "child", tool: "shell", input }).catch(console.log);""",
    "openclaw": """
        plugin.register({ on });
        handlers.subagent_spawned({ childSessionKey: "child" }, { requesterSessionKey: "abc" });
        console.log(await handlers.before_tool_call({ toolName: "exec", params: input }, { sessionKey: "child" }));""",
}


@pytest.mark.skipif(not shutil.which("node") or sys.platform == "win32", reason="it needs Node.js, and a home folder")
def test_the_javascript_plugins_pass_on_a_denial(home):
    run("install", "--hooks", "--host", "opencode", "--host", "openclaw")
    keep(STOP)
    for host, call in JAVASCRIPT_HOSTS.items():
        (plugin,) = home.glob(f"**/*{host.split()[0]}/**/*.js")
        script = f"""
            import plugin from {json.dumps(plugin.as_uri())};
            const handlers = {{}}, on = (name, handler) => (handlers[name] = handler), input = {json.dumps(PUSH)};
            {call}"""
        printed = subprocess.check_output(["node", "--input-type=module", "-e", script], text=True, timeout=60)
        assert (STOP in printed, "Return now" in printed) == (True, True), host


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a home folder")
def test_the_hermes_plugin_blocks_the_rest_of_an_answer_and_not_the_next(home):
    run("install", "--hooks", "--host", "hermes")
    hooks = {}
    plugin = runpy.run_path(str(home / ".hermes/plugins/talk/__init__.py"))
    plugin["register"](SimpleNamespace(register_hook=hooks.__setitem__))
    call = {"session_id": "abc", "tool_call_id": "1", "tool_name": "terminal", "args": PUSH}
    hooks["pre_api_request"](session_id="abc")
    keep(STOP)
    assert STOP in hooks["pre_tool_call"](**call)["message"]
    assert hooks["pre_tool_call"](**call)["action"] == "block"
    hooks["pre_api_request"](session_id="abc")
    assert hooks["pre_tool_call"](**call) is None
