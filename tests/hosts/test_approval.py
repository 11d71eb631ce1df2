"""How a permission prompt is read out, and what the user's phrase then approves."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talk.agents import store
from talk.agents.outcome import MAYBE_SOMEONE_ELSE, Outcome
from talk.hosts.hooks import permission_prompt
from talk.hosts.hooks.approval import Approval
from talk.hosts.hooks.dictation import MARKS, dictated
from talk.hosts.hooks.edits import file_changes
from talk.hosts.hooks.permission_prompt import Prompt, read_back
from talk.text.normalize import speakable
from tests.support.hooks import answered, event, keep

PHRASE = "The weather was lovely yesterday."


@pytest.mark.parametrize(
    ("command", "reading"),
    [
        ("rm -rf build", "rm dash R F build"),
        ("rm -rf /tmp", "rm dash R F space slash tmp"),
        ("rm -rf / tmp", "rm dash R F space slash space tmp"),
        ("git push --dry-run", "git push dash dash dry hyphen run"),
        ("git branch -D old", "git branch dash capital D old"),
        ("git reset abcd12", "git reset space A B C D 12"),
        ("cat README.md | wc -l", "cat space uppercase readme dot md piped to wc dash L"),
        ("make && echo dot", "make and then echo space D O T"),
        ("git commit -m 'Fix it'", "git commit dash M space single quote capital fix it single quote"),
        (["ls", "a\nb"], "ls space single quote A new line B single quote"),
    ],
)
def test_a_command_is_read_exactly(command, reading):
    prompt = read_back("Claude", "Bash", {"command": command, "description": "Tidy"})
    assert (speakable(prompt.text), prompt.obstacle) == (f"Claude asks to run: {reading}.", "")


@pytest.mark.parametrize(
    ("tool", "given_input", "obstacle"),
    [
        ("Bash", {"command": "make", "dangerouslyDisableSandbox": True}, permission_prompt.HAS_MORE),
        ("Bash", {"command": "make " * 100}, permission_prompt.TOO_LONG),
        ("Bash", {"command": "rm \N{CYRILLIC SMALL LETTER A}"}, permission_prompt.UNSAYABLE),
        ("Write", {"file_path": "a\rb", "content": ""}, permission_prompt.UNSAYABLE),
        ("Edit", {"file_path": 1}, permission_prompt.OTHER_TOOL),
        ("apply_patch", {"command": "*** Add File: a\n *** Delete File: b"}, permission_prompt.OTHER_TOOL),
        ("apply_patch", {"command": "*** Delete File: a\n" * 6}, permission_prompt.TOO_LONG),
        ("mcp__prod__run", {"command": "restart"}, permission_prompt.OTHER_TOOL),
    ],
)
def test_what_cannot_be_read_exactly_needs_the_dialog(tool, given_input, obstacle):
    approval = Approval(read_back("It", tool, given_input), PHRASE, is_silent=False)
    verdict = approval.judge(Outcome("turn", PHRASE))
    assert (verdict.behavior, verdict.taken, obstacle in verdict.message) == ("leave", "last", True)


def test_a_folder_is_named_unless_the_session_began_there():
    def reading(tool, folder):
        return read_back("It", tool, {"command": "ls", "file_path": "a", "content": ""}, folder, "/shop").text

    assert reading("Bash", "/shop") == "It asks to run: ls."
    assert reading("Bash", "/shop/web") == "It asks to run, in the folder web: ls."
    assert reading("Bash", "/") == "It asks to run, in the folder slash: ls."
    assert reading("Write", "/other") == "It asks to create slash other slash A, with 0 lines."


def written_down(reading):
    """What a listener makes of a reading."""
    marks = {name: mark for mark, name in MARKS.items()}
    text = ""
    for case, said in re.findall(rf"(capital |uppercase )?({'|'.join(marks)}|\w+)(?: |$)", reading):
        if said in marks:
            text += marks[said]
        elif said == "dash":
            text += "-" if not text or text.endswith((" ", "-")) else " -"
        elif case:
            text += said.upper() if case == "uppercase " else said.capitalize()
        elif said.islower() and text[-1:].isalnum():
            text += f" {said}"
        else:
            text += said.lower()
    return text


PIECES = [*MARKS, *MARKS.values(), *"aAb01", "rm", "Make", "HEAD", " -", "dash", "capital", "and", "then", "12345"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_any_command_can_be_written_down_from_its_reading(command):
    assert written_down(dictated(command)) == command


PATCH = "*** Begin Patch\n*** Update File: app.py\n*** Move to: new.py\n@@\n a\n-b\n+c\n+d\n*** Delete File: old\n"


@pytest.mark.parametrize(
    ("tool", "given_input", "reading"),
    [
        ("Write", {"file_path": "src/new.py", "content": "a\nb\n"}, "create src slash new dot py, with 2 lines"),
        ("Write", {"file_path": "link", "content": "a"}, "overwrite slash dev slash null, with 1 line"),
        (
            "Edit",
            {"file_path": "app.py", "old_string": "a\nb\nc", "new_string": "a\nx\ny\nc", "replace_all": True},
            "edit app dot py, removing 1 line, adding 2 lines, at every match",
        ),
        (
            "apply_patch",
            {"command": PATCH},
            "edit app dot py, moving it to new dot py, removing 1 line, adding 2 lines; and to delete old",
        ),
    ],
)
def test_an_edit_is_read_as_its_file_and_size(tmp_path, tool, given_input, reading):
    (tmp_path / "link").symlink_to("/dev/null")
    assert read_back("It", tool, given_input, str(tmp_path)) == (f"It asks to {reading}.", "")


@given(st.lists(st.sampled_from([*PATCH.splitlines(), " *** Add File: a", "*** Delete File: \0", "\t", ""])))
def test_a_patch_that_is_understood_hides_no_file(lines):
    changes = file_changes("apply_patch", {"command": "\n".join(lines)}, Path())
    assert len(changes) in (0, sum("File:" in line for line in lines))


def answers(*outcomes, phrase=PHRASE):
    approval = Approval(Prompt("It asks to run: make."), phrase, is_silent=False)
    return [approval.judge(each if isinstance(each, Outcome) else Outcome("turn", each)) for each in outcomes]


def test_a_phrase_that_is_not_accepted_gets_the_reason_and_another_try():
    too_soon, not_alone, accepted = answers(
        Outcome("turn", PHRASE, interrupted_after="It asks"), f"{PHRASE} And push.", "the weather was lovely, yesterday"
    )
    assert (too_soon.behavior, "run: make" in too_soon.message, too_soon.taken) == ("ask again", True, "last")
    assert (not_alone.behavior, "by itself" in not_alone.message, not_alone.taken) == ("ask again", True, "last")
    assert accepted.behavior == "allow"
    assert (
        answers(Outcome("turn", PHRASE, interrupted_after="It asks to run: make. Your answer?"))[0].behavior == "allow"
    )
    misheard = answers(*["The weather was lonely yesterday."] * 3)
    assert [verdict.behavior for verdict in misheard] == ["ask again", "ask again", "leave"]


def test_other_words_approve_nothing_and_a_refusal_hides_the_phrase():
    assert answers("Yes, go ahead.") == answers(PHRASE, phrase="") == [("leave", "none", "")]
    for outcome in (f"No. {PHRASE}", f"{PHRASE}\nNo.", Outcome("turn", "No.", doubtful=PHRASE)):
        (refusal,) = answers(outcome)
        assert (refusal.behavior, "weather" in refusal.message) == ("deny", False)


def test_the_reason_is_spoken_and_the_phrase_is_no_turn(room):
    keep()
    prompt = event("PermissionRequest", tool_name="mcp__prod__run", tool_input={"command": "git push"})
    assert answered(room, prompt, PHRASE, TALK_APPROVAL_PHRASE=PHRASE) is None
    room.until(lambda: store.load("iris").turns == ())
    since = room.now
    room.until(lambda: len(room.sounding(since)) > 60)


def test_a_doubtful_voice_can_refuse_but_approves_nothing():
    def verdict(words):
        approval = Approval(Prompt("Claude asks to run: make.", ""), PHRASE, is_silent=False)
        return approval.judge(Outcome("waiting", reason=MAYBE_SOMEONE_ELSE, doubtful=words))

    assert verdict(PHRASE)[:2] == ("ask again", "last")  # so the agent never gets the phrase
    assert verdict("Who wants coffee?")[:2] == ("ask again", "none")
    assert verdict("No, stop.").behavior == "deny"
