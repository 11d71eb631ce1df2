import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.session.intents_file import load_judge
from talk.settings import Settings
from talk.turn.barge_in import echo_share, interrupts, is_backchannel
from talk.turn.end_of_turn import FINISHED, UNFINISHED, UNSURE
from tests.support.commands import assert_fails, run

JUDGE = load_judge(Settings(intents=""))


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Set a timer for 10 minutes.", "timer"),
        ("Send a message to Sarah.", "message"),
        ("Could you turn off the kitchen lights?", "lights"),
        ("Play some jazz.", "music"),
        ("What's the weather like?", "weather"),
        ("What is this for?", "question"),
        ("Why is that?", "question"),
        ("Thank you.", "chit-chat"),
        ("Turn it on.", "task"),
        ("Undo that.", "task"),
        ("I'd like a second opinion.", "task"),
        ("If it fails, show me the log.", "task"),
        ("It is late. Please commit this.", "task"),
        ("Move this function into its own module.", "move"),
    ],
)
def test_finished_requests(text, intent):
    assert (JUDGE(text).complete, JUDGE(text).intent) == (FINISHED, intent)


@pytest.mark.parametrize(
    "text",
    [
        *("Open the", "Set a timer for.", "Set a timer for ten.", "Send a message too.", "Turn on the lights."),
        *("Delete it and", "I want you to.", "The problem is that.", "It is, um", "Move this function."),
        *("If the tests pass.", "First the parser,", "Well I...", "What is the capital of?", "Can you?"),
        *("Run the linter, and if it complains.", "Merge it but once the checks are green", "Look, so when it ends."),
    ],
)
def test_unfinished_requests(text):
    assert JUDGE(text).complete == UNFINISHED


def test_a_long_stammer_is_no_backchannel():
    assert not is_backchannel("uh " * 200 + "what")


@pytest.mark.parametrize(
    "text",
    ["The build is broken.", "Yesterday the build broke.", "Apparently it works.", "Found a bug.", "In the last file."],
)
def test_a_statement_is_neither(text):
    assert JUDGE(text).complete == UNSURE


def test_an_alternative_last_word_that_leads_on_casts_doubt():
    assert JUDGE("Can you open this?", [("Can you open the", 0.15)]).complete == UNFINISHED
    assert JUDGE("Can you open this door?", [("Can you open this?", 0.2)]).complete == UNFINISHED
    assert JUDGE("Can you open this?", [("Can you open that", 0.4)]).complete == FINISHED


def test_an_alternative_that_can_only_be_the_start_of_a_word_casts_no_doubt():
    assert JUDGE("Build the index.", [("Build the in", 0.2)]).complete == FINISHED
    assert JUDGE("Build the index.", [("Build the um", 0.2)]).complete == UNFINISHED


def test_an_added_condition_is_finished_by_its_consequence():
    assert JUDGE("Run the linter, and if it complains, fix the file.").complete == FINISHED
    assert JUDGE("Run the linter and if it complains fix the file.").complete == UNSURE
    assert JUDGE("What changed and when did it happen?").complete == FINISHED


def test_garbled_words_with_no_full_stop_are_taken_to_go_on():
    assert JUDGE("The cash ease slow", confidence=0.4).complete == UNFINISHED
    for text, confidence in (("The cash ease slow.", 0.4), ("The cache is slow", 0.9), ("number seven", 0.4)):
        assert JUDGE(text, confidence=confidence).complete > UNFINISHED


def test_users_add_intents_beside_their_settings(tmp_path):
    (tmp_path / "intents.yaml").write_text(
        "deploy:\n  when: ^deploy\\b\n  needs:\n    target: [staging, Production]\n", "utf-8-sig"
    )
    judge = load_judge(Settings())
    assert (judge("Deploy the site.").complete, judge("Deploy the site.").detail) == (UNFINISHED, "target")
    assert judge("Deploy the site to production.").candidates == ("production",)
    assert judge("Set a timer for 2 hours.").intent == "timer"


@pytest.mark.parametrize(
    ("content", "mention"),
    [("a:\n  wen: b", "`when`"), ("a: b", "malformed"), ("a:\n  needs: {}", "malformed"), ("a:\n  when: (", "pattern")],
)
def test_a_bad_intents_file_is_named(content, mention, tmp_path, chat, prepared):
    (tmp_path / "mine.yaml").write_text(content)
    assert_fails(run("loop", "--sim", "--chat-url", chat.url, "--intents", "mine.yaml"), "mine.yaml", mention)


@given(st.text() | st.lists(st.sampled_from(["set", "a", "timer", "to", "ah", "hm", ",", "If", "."])).map(" ".join))
def test_the_judges_give_a_probability_for_any_text(text):
    assert all(0 <= p <= 1 for p in (JUDGE(text).complete, interrupts(text, 0.5, 1), echo_share(text, ["a"])))


def test_faint_alternatives_count_only_together():
    judge, alternatives = (
        load_judge(Settings()),
        [(f"Delete the old branch {word}", 0.01) for word in ("and", "or", "if")],
    )
    alone, together = (judge("Delete the old branch.", alternatives[:count]).complete for count in (1, 3))
    assert together < alone == judge("Delete the old branch.").complete
