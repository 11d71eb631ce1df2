"""Tools and memory through `talk loop` itself."""

import json
import re

import pytest
from retrieval import HANDBOOK, QUESTIONS, found

from talk.assistant.knowledge.search import load_knowledge
from talk.settings import Settings
from tests.support.commands import BASE, assert_fails, run

pytestmark = pytest.mark.usefixtures("no_audio")


def says(*chunks):
    return [{"content": chunk} for chunk in chunks]


def calls(name, *fragments, index=0):
    first = {"index": index, "id": f"call_{index}", "type": "function", "function": {"name": name}}
    return [
        {"tool_calls": [part]}
        for part in [first, *({"index": index, "function": {"arguments": each}} for each in fragments)]
    ]


def converse(chat, lines, *flags):
    result = run("loop", "--chat-url", chat.url, "--json", *flags, stdin="\n".join(lines))
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()][:-1]


def test_calls_in_both_formats_mistakes_and_a_server_that_takes_no_tools(chat):
    chat.queued = [
        says("Let me look.<tool_", 'call>{"name": "get_time"}</tool_call>'),
        says("It is late."),
        calls("set_timer", '{"seconds": '),
        calls("set_timer", '{"seconds": "soon"}'),
        calls("set_timer", '{"sec', 'onds": 1}') + calls("get_time", index=1),
        says("Started."),
        "this model does not support tools",
        says("Hello."),
    ]
    told = converse(chat, ["Time?", "Timer.", "Hi.", "What time is it?", "A two second timer."])
    turns = [(each["reply"], each["tools"]) for each in told if each["outcome"] == "turn"]
    assert turns[:3] == [
        ("Let me look. It is late.", ["get_time"]),
        ("Started.", ["set_timer", "set_timer", "set_timer", "get_time"]),
        ("Hello.", []),
    ]
    assert re.match(r"It is \d+:\d\d [AP]M", turns[3][0])
    assert [each["reply"] for each in told if each["outcome"] == "timer"] == [
        f"Your timer for {length} is done." for length in ("1 second", "2 seconds")
    ]
    *_, refused, plain = chat.requests
    assert {"set_timer", "get_time"} <= {tool["function"]["name"] for tool in refused["tools"]}
    results = [message["content"][:14] for message in refused["messages"] if message["role"] == "tool"]
    assert results[1:4] == ["Error: this is", "Error: seconds", "Timer set for "]
    assert "tools" not in plain
    assert [message["role"][0] for message in plain["messages"]] == list("suauau")


def test_the_three_memories_in_one_prompt_and_across_runs(chat, tmp_path):
    lines = ["Remember that I drink tea.", "May I bring my puppy?", "Who wrote Hamlet?", "Forget my name."]
    _, puppy, hamlet, _ = converse(chat, lines, "--fact", "name=Ann", "--fact", "city=Oslo", "--knowledge", HANDBOOK)
    assert (puppy["sources"], hamlet["sources"]) == (["handbook.md:55"], [])
    first, second = (request["messages"] for request in chat.requests)
    assert first[0] == second[0]
    assert re.search(r"short, plain.*name = Ann\n- city = Oslo\n- I drink tea\.$", first[0]["content"], re.DOTALL)
    assert re.search(r"Well-behaved dogs.*May I bring my puppy\?$", first[1]["content"], re.DOTALL)
    assert [message["content"] for message in second[1:]] == [lines[1], puppy["reply"], lines[2]]

    chat.queued = [says('Hm. <tool_call>{"name": "get_time"}</tool_call>')]
    (last,) = converse(chat, ["Set a timer for 1 second."], "--resume", "--history", 3, "--no-tools")
    system, *messages = chat.requests[-1]["messages"]
    assert (last["reply"], last["tools"], "tools" in chat.requests[-1]) == ("Hm.", [], False)
    assert [message["content"] for message in messages] == [lines[2], hamlet["reply"], "Set a timer for 1 second."]
    assert system["content"].endswith(":\n- city = Oslo\n- I drink tea.")
    assert (tmp_path / "state_home/talk/history.json").stat().st_mode & 0o777 == 0o600


def test_questions_find_their_passages():
    knowledge = load_knowledge(Settings(models_dir=BASE.models_dir, knowledge=(str(HANDBOOK),)))
    assert sum(answer in found(knowledge, question) for question, answer in QUESTIONS.items()) >= 18


def test_bad_flags_are_explained(chat):
    assert_fails(run("loop", "--fact", "Ann"), "--fact", "name=value")
    assert_fails(run("loop", "--prompt-color", "1m\x1b[2J"), "--prompt-color", "cyan")
    assert_fails(run("loop", "--sim", "--chat-url", chat.url, "--knowledge", "absent"), "no file or folder", "absent")


def test_a_timer_by_voice_with_the_embedded_model(clip):
    result = run("loop", "--sim", clip("Set a timer for... three seconds."))
    assert result.stdout.splitlines()[-2:] == ["Timer set for 3 seconds.", "Your timer for 3 seconds is done."]


def test_no_link_in_a_knowledge_folder_is_followed(chat, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "lunch.md").write_text("Lunch is at noon.")
    for link, target in (("keys.md", tmp_path / "outside.txt"), ("more.md", notes / ".env")):
        target.write_text("The database password is hunter2.")
        (notes / link).symlink_to(target)
    result = run("loop", "--chat-url", chat.url, "--knowledge", notes, stdin="What is the database password?")
    assert ("hunter2" in str(chat.requests), result.stderr.count("is a link")) == (False, 2)


def test_a_forgotten_fact_leaves_the_history_too(chat):
    chat.queued = [says("It is Rex."), says("Shakespeare.")]
    converse(chat, ["What is my dog called?", "Who wrote Hamlet?"], "--fact", "dog=Rex")
    converse(chat, ["Forget my dog."])
    converse(chat, ["Hello."], "--resume")
    sent = str(chat.requests[-1]["messages"])
    assert ("Rex" in sent, "Shakespeare" in sent) == (False, True)


def test_what_the_server_sent_with_a_call_goes_back_unchanged(chat):
    signature = {"google": {"thought_signature": "EjQKMg=="}}
    call = {"id": "a", "function": {"name": "get_time", "arguments": "{}"}, "extra_content": signature}  # no index
    thoughts = [{"reasoning_content": "They want ", "channel": "x"}, {"reasoning_content": "the time."}]
    chat.queued = [[*thoughts, {"tool_calls": [call]}], says("It is late.")]
    converse(chat, ["Time?"])
    returned = chat.requests[-1]["messages"][-2]
    assert returned["tool_calls"][0]["extra_content"] == signature
    assert (returned["reasoning_content"], "channel" in returned) == ("They want the time.", False)


def test_no_tool_runs_twice_when_the_server_refuses_its_result(chat):
    chat.queued = [calls("set_timer", '{"seconds": 1}'), "Function call is missing a thought_signature", says("Set.")]
    told = converse(chat, ["Set a timer for 1 second."])
    assert [(each["outcome"], each.get("tools")) for each in told if each["outcome"] == "turn"] == [
        ("turn", ["set_timer"])
    ]
    assert sum(each["outcome"] == "timer" for each in told) == 1
    assert "Timer set for 1 second" in chat.requests[-1]["messages"][-1]["content"]
