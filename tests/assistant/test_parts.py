"""The assistant's parts: lengths of time, markup, built-in commands, tools and the three memories."""

import json
import stat
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.assistant.builtin_commands import BuiltinCommands
from talk.assistant.chat.protocol import ToolCall
from talk.assistant.chat.tool_markup import without_tool_markup
from talk.assistant.durations import find_duration, in_words
from talk.assistant.knowledge import documents, index, passages
from talk.assistant.memory.facts import Facts
from talk.assistant.memory.history import Exchange, History
from talk.assistant.timers import Timers
from talk.assistant.toolbox import Toolbox
from talk.audio.samples import silence
from talk.errors import TalkError
from talk.session.intents_file import load_intents
from talk.settings import Settings

INTENTS = load_intents(Settings())
LENGTHS = {
    "for... three seconds.": 3,
    "a 10-minute timer": 600,
    "twenty-five mins": 1500,
    "half an hour": 1800,
    "a half hour": 1800,
    "an hour and a half": 5400,
    "two and a half minutes": 150,
    "three quarters of an hour": 2700,
    "a quarter of an hour": 900,
    "1.5 hours": 5400,
    "one point five minutes": 90,
    "1h30m": 5400,
    "90s": 90,
    "1,000 seconds": 1000,
    "a hundred and twenty seconds": 120,
    "one hour, two minutes and 3 seconds": 3723,
    "a couple of minutes": 120,
    "five minutes. And thirty seconds.": 330,
    "a second timer for five minutes": 300,
    "a 5 minute timer for the 3 minute eggs": 300,
    "the next few minutes": None,
    "7 am": None,
}


def test_lengths_of_time():
    assert {text: (find_duration(text) or [None])[0] for text in LENGTHS} == LENGTHS


@given(st.integers(1, 200_000), st.lists(st.sampled_from([*" ".join(LENGTHS).split(), ".", "٣", "²", "point"])))
def test_a_length_survives_being_said_and_no_jumble_breaks_the_reader(seconds, jumble):
    assert find_duration(f"wait {in_words(seconds)} please") == (seconds, "wait please")
    assert (find_duration(" ".join(jumble)) or [0])[0] >= 0


TIMER = ToolCall("set_timer", '{"seconds": "3"}')
MARKUP = {
    '<tool_call>\n{"arguments": {"seconds": "3"}, "name": "set_timer"}\n</tool_call>': [TIMER],
    "<tool_call>{'name': 'set_timer', 'arguments': {'seconds': '3'}}</tool_call>": [TIMER],
    '<tool_call>{"name": "set_timer", "arguments": "{\\"seconds\\": \\"3\\"}"}</tool_call>': [TIMER],
    "<tool_call><function=set_timer><parameter=seconds>\n3\n</parameter></function></tool_call>": [TIMER],
    '<tool_call>{"name": "a"}<tool_call>{"name": "b"}</tool_call>': [ToolCall("a", "{}"), ToolCall("b", "{}")],
    "<tool_call>{oops</tool_call>": [ToolCall("", "{oops")],
    '<tool_response>{"content": "made up"}</tool_response></tool_call>': [],
}


@given(st.sampled_from(list(MARKUP)), st.lists(st.integers(0, 130)))
def test_markup_is_taken_out_however_it_is_chunked(markup, cuts):
    text, cuts = f"If 1 < 2, on it.{markup}Done <b>.", sorted(cuts)
    items = list(without_tool_markup(text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)))
    assert " ".join("".join(each for each in items if isinstance(each, str)).split()) == "If 1 < 2, on it. Done <b>."
    assert [each for each in items if isinstance(each, ToolCall)] == MARKUP[markup]


@given(st.lists(st.sampled_from(["<tool_call>", "</tool_call>", "<function=", "{", "}", '"name"', ":", "[1]", "'x'"])))
def test_no_jumble_of_markup_is_spoken(parts):
    assert "<" not in "".join(each for each in without_tool_markup(parts) if isinstance(each, str))


def test_a_call_that_is_never_closed_counts_unless_the_server_parsed_its_own():
    assert list(without_tool_markup(['<tool_call>{"name": "a"}']))[-1] == ToolCall("a", "{}")
    assert list(without_tool_markup(['<tool_call>{"name": "a"}', TIMER]))[-1:] == [TIMER]


def test_a_tool_is_one_typed_function():
    class Mine:
        def paint(self, colour: Literal["red", "blue"], coats: int = 1) -> str:
            """Paint it."""
            return f"{coats + 1} {colour}"

    toolbox = Toolbox(Mine())
    properties = {"colour": {"enum": ["red", "blue"], "type": "string"}, "coats": {"type": "integer"}}
    parameters = {"properties": properties, "required": ["colour"], "type": "object"}
    assert toolbox.schemas[0]["function"] == {"name": "paint", "description": "Paint it.", "parameters": parameters}
    given = ['{"colour": "red", "coats": "2"}', '{"colour": "pink"}', '{"color": "red"}', "[1]", '{"colour":']
    made, *results = toolbox.run([*(ToolCall("paint", each) for each in given), ToolCall("__init__", "{}")], "")
    assert [each["content"][:6] for each in results] == ["3 red", *["Error:"] * 5]
    assert [each["tool_call_id"] for each in results] == [each["id"] for each in made["tool_calls"]]
    assert all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in made["tool_calls"])


@pytest.fixture
def facts(tmp_path):
    return Facts(tmp_path / "own" / "facts.txt")


@pytest.fixture
def ask(facts):
    commands, last = BuiltinCommands(INTENTS, facts, Timers(lambda: 0.0)), [None]

    def ask(text):
        last[0] = commands.find(text, last[0], as_tool=True)
        return last[0] and f"{last[0].run()} {last[0].rest}".strip()

    return ask


def test_plain_requests_for_timers_and_the_time(ask):
    story = [
        ("Cancel the timer.", "No timer is running."),
        ("Set a timer for. Three seconds.", "Timer set for 3 seconds."),
        ("Never mind.", "I have cancelled the timer for 3 seconds."),
        ("Never mind.", None),
        ("Hey, could you start a two and a half minute timer, please?", "Timer set for 2 minutes and 30 seconds."),
        ("Remind me in ten minutes to drain the pasta.", "Timer set for 10 minutes."),
        ("I need a timer.", "For how long?"),
        ("Um, half an hour.", "Timer set for 30 minutes."),
        ("Half an hour.", None),
        ("Stop the pasta timer.", "I have cancelled the timer for 10 minutes (drain the pasta)."),
        ("Cancel the 30-minute timer.", "I have cancelled the timer for 30 minutes."),
        ("How much time is left?", "The timer for 2 minutes and 30 seconds has 2 minutes and 30 seconds left."),
        ("Timer for 1 hour. Who wrote Hamlet?", "Timer set for 1 hour. Who wrote Hamlet?"),
        ("Turn off all the timers.", "I have cancelled 2 timers."),
        ("Set a timer for 90 seconds, no, 45.", "Timer set for 45 seconds."),
        ("Set a timer for five minutes, no, an hour and a half.", "Timer set for 1 hour and 30 minutes."),
        ("Set a timer for ten minutes, no, twenty, please.", "Timer set for 20 minutes."),
        ("Set a timer for five minutes, no, ten, sorry.", "Timer set for 10 minutes."),
        ("Set a timer for half an hour, no, twenty.", "Timer set for 20 minutes."),
        ("Set a timer for five minutes. Actually, make it ten.", "Timer set for 10 minutes."),
        ("Would you mind setting a timer for an hour, no, 20 minutes?", "Timer set for 20 minutes."),
        ("Add two minutes to the timer.", None),
        ("I like my timer.", None),
        ("How do I set a timer for five minutes?", None),
        ("Don't set a timer for five minutes.", None),
        ("I set a timer for five minutes yesterday.", None),
        ("Write a function to start a timer for 5 seconds.", None),
        ("What time is it in Tokyo?", None),
        ("What's the time complexity of that?", None),
    ]
    assert [(text, ask(text)) for text, _ in story] == story
    for text in ("What time is it?", "Hello. Can you tell me the time, please?", "Do you know what day it is today?"):
        assert ask(text).startswith("It is ")
    with pytest.raises(TalkError, match="24 hours"):
        ask("Set a timer for 3 days.")


def test_only_a_timer_that_fits_all_that_was_said_is_cancelled(ask):
    ask("Remind me in ten minutes to boil the eggs.")
    ask("Set a timer for five minutes.")
    for text in (
        "Cancel the pasta timer.",
        "Stop all the pasta timers.",
        "Cancel the five minute pasta timer.",
        "Turn the other timer off.",
    ):
        assert "no such timer" in ask(text), text
    assert "boil the eggs" in ask("Could you go ahead and cancel my egg timer, please?")
    assert "5 minutes" in ask("I don't need that timer any more.")


def test_remembering_and_forgetting(ask, facts):
    facts.remember("name = Ann", "city = Oslo")
    for text in (
        "Remember that my name is Zoë.",
        "Please remember, my dog's name is Rex.",
        "Can you remember that my favourite colour is red?",
        "Don't forget that my favorite color is blue.",
        "Remember that my sister is a doctor.",
        "My sister is tall. Remember that.",
        "Remember I live by the sea.",
        "Remember to buy milk.",
    ):
        assert ask(text) == "I will remember that."
    assert ask("Forget that.") == ask("Forget my name.") == ask("Forget where I live.") == "I have forgotten that."
    assert ask("Forget about my sister, please.") == "I have forgotten 2 facts."
    assert ask("Forget my brother's name.") == "I have no fact like that to forget."
    for text in ("Remember when we met?", "Do you remember my name?", "Forget it.", "Forget the tests, let's deploy."):
        assert ask(text) is None
    assert facts.all() == ["city = Oslo", "My dog's name is Rex.", "My favorite color is blue."]
    assert (ask("Forget everything."), facts.all()) == ("I have forgotten every fact.", [])


@given(st.sampled_from(["Remember that ", "forget ", "set a timer for ", "cancel ", ""]), st.text(max_size=30))
def test_any_text_is_a_command_or_not(opening, text):
    command = BuiltinCommands(INTENTS, Facts(documents.Path("absent")), Timers(lambda: 0.0)).find(
        opening + text, None, True
    )
    assert command is None or command.name != "remember" or command.fact


def test_the_facts_file_is_the_users_to_edit(facts):
    facts.remember("a = 1")
    assert stat.S_IMODE(facts.path.stat().st_mode) == 0o600
    facts.path.write_bytes("\ufeff# mine\r\n\r\n  name=Zoe\u0308 \r\nI like tea".encode())
    facts.remember("Name = Bo")
    assert facts.path.read_text("utf-8") == "# mine\n\nI like tea\nName = Bo\n"
    with pytest.raises(TalkError, match="4,000"):
        facts.remember("long = " + "x" * 4000)
    assert facts.all() == ["I like tea", "Name = Bo"]
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        facts.path.write_bytes("café".encode(encoding))
        with pytest.raises(TalkError, match=r"facts\.txt is not UTF-8"):
            facts.all()


@given(st.lists(st.integers(0, 3), max_size=40), st.integers(0, 24))
def test_the_history_keeps_its_cap_and_whole_exchanges(rounds, most):
    history, step = History(most), [{"role": "assistant", "content": ""}, {"role": "tool", "content": "ok"}]
    for count in rounds:
        history.add(Exchange("ask", "answer", step * count))
        roles = "".join(message["role"][0] for message in history.messages("next"))
        assert len(roles) <= max(most, 1)
        assert set(roles.replace("at", "").split("ua")) <= {"", "u"}


def test_the_history_drops_in_blocks_so_that_the_prefix_mostly_holds():
    history, firsts = History(20), []
    for turn in range(40):
        history.add(Exchange(f"ask {turn}", "answer"))
        firsts.append(history.messages("next")[0]["content"])
    assert len(set(firsts)) <= 10


@pytest.mark.parametrize("content", ["", "[]", '{"version": 2, "exchanges": []}', '{"version": 1, "exchanges": [{}]}'])
def test_a_bad_history_is_named(content, tmp_path):
    (tmp_path / "history.json").write_text(content)
    with pytest.raises(TalkError, match=r"history\.json"):
        History(20).load(tmp_path / "history.json")


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_which_files_count(tmp_path):
    names = "a.md b.log.txt keep.log.txt .env c.png README build/d.py sub/e.py sub/f.py node_modules/g.js h.rs"
    write(tmp_path / "docs", dict.fromkeys(names.split(), "text"))
    rules = {".gitignore": "\ufeff*.log.txt\r\nbuild/\r\n!\r\n", ".git/info/exclude": "*.rs"}
    write(tmp_path, rules | {"docs/.gitignore": "!keep.log.txt", "docs/sub/.gitignore": "/f.py"})
    (tmp_path / "docs/again").symlink_to(tmp_path)
    found = [path.relative_to(tmp_path / "docs").as_posix() for path in documents.documents(tmp_path / "docs")]
    assert sorted(found) == ["README", "a.md", "keep.log.txt", "sub/e.py"]


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "x" * 300, "long line " * 40])))
def test_passages_lose_nothing_and_know_their_lines(tmp_path_factory, parts):
    path, text = tmp_path_factory.getbasetemp() / "passages.txt", "".join(parts)
    path.write_text(text, newline="\r\n")
    cut = list(passages.passages(path))
    assert "".join("".join(body.split()) for _, body in cut) == "".join(text.split())
    for line, body in cut:
        assert len(body) <= passages.MOST_CHARACTERS
        assert body.split()[0] in text.split("\n")[line - 1]


def test_only_what_changed_is_embedded_again(tmp_path, capsys):
    class Counting(list):
        def embed(self, text):
            self.append(text)
            return silence(4)

    def indexed():
        rows = index.indexed(tmp_path / "notes", embedded := Counting(), "model")
        return [row[:3] for row in rows], embedded

    write(tmp_path / "notes", {"a.md": "# A\none\n## B\n```\n# two\n```", "b.txt": "three", "c.txt": b"caf\xe9"})
    rows = [("a.md", 2, "A\none"), ("a.md", 4, "A: B\n```\n# two\n```"), ("b.txt", 1, "three")]
    assert indexed() == (rows, [text for *_, text in rows])
    assert "c.txt is not UTF-8" in capsys.readouterr().err
    assert indexed() == (rows, [])
    write(tmp_path / "notes", {"a.md": "# A\none\n## B\nfour"})
    (tmp_path / "notes/b.txt").unlink()
    rows = [rows[0], ("a.md", 4, "A: B\nfour")]
    assert indexed() == (rows, ["A: B\nfour"])
    (stored,) = tmp_path.glob("state_home/talk/knowledge/*")
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    stored.write_bytes(b"damaged" * 100)
    assert indexed()[0] == rows
