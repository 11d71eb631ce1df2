import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.session.intents_file import load_intents
from talk.session.weights_file import load_weights
from talk.settings import Settings
from talk.text.control_words import THINK, THINK_ALONE, asks_for_time
from talk.turn.barge_in import echo_share, interrupts, is_backchannel
from talk.turn.end_of_turn import EndOfTurnModel, Evidence
from tests.support.commands import assert_fails, run


def judge(text, sentence_end=None, tone=None, **settings):
    chosen = Settings(**settings)
    model = EndOfTurnModel(load_weights(chosen.lang), load_intents(chosen))
    return model.judge(Evidence(text, model.intents.in_last_sentence(text), sentence_end, tone))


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
def test_what_a_request_asks_for(text, intent):
    request = judge(text).request
    assert (request.intent, request.lacks_detail) == (intent, False)


@pytest.mark.parametrize(
    "text",
    ["Set a timer for.", "Set a timer for ten.", "Send a message too.", "Turn on the lights.", "Move this function."],
)
def test_a_missing_detail_outweighs_all_else(text):
    assert judge(text, sentence_end=0.999, tone=0.99).complete < 0.1


@pytest.mark.parametrize(
    "text",
    [
        *("Open the", "Delete it and", "I want you to.", "It is, um", "First the parser,", "Well I..."),
        *("What is the capital of?", "Can you?", "Put it in my", "It fails because"),
    ],
)
def test_last_words_that_lead_on_need_no_recognizers_probability(text):
    assert judge(text).complete < 0.45


def test_a_long_stammer_is_no_backchannel():
    assert not is_backchannel("uh " * 200 + "what")


@pytest.mark.parametrize(
    "text",
    ["The build is broken.", "Yesterday the build broke.", "Apparently it works.", "Found a bug.", "In the last file."],
)
def test_the_words_of_a_statement_say_little(text):
    assert 0.3 < judge(text).complete < 0.7


def test_each_piece_of_evidence_moves_the_probability_its_own_way():
    text = "The sky looks grey."
    by_recognizer = [judge(text, sentence_end=each).complete for each in (0.3, 0.9, 0.98, 0.998)]
    assert by_recognizer == sorted(set(by_recognizer))
    assert by_recognizer[1] < 0.5 < by_recognizer[2]
    assert judge(text, 0.95, tone=0.05).complete < judge(text, 0.95).complete < judge(text, 0.95, tone=0.95).complete
    assert judge(text, tone=0.05).complete < judge(text).complete == judge(text, tone=0.95).complete


def test_the_form_of_a_request_counts_only_where_the_recognizer_gives_no_probability():
    assert judge("Drop the table.").complete > 0.6
    assert judge("Drop the table.", sentence_end=0.9).complete == judge("I see the table.", sentence_end=0.9).complete


def test_english_last_words_do_not_count_in_another_language():
    assert judge("Mach das Licht an", lang="de").complete == 0.5


def test_users_add_intents_beside_their_settings(tmp_path):
    (tmp_path / "intents.yaml").write_text(
        "deploy:\n  when: ^deploy\\b\n  needs:\n    target: [staging, Production]\n", "utf-8-sig"
    )
    lacking = judge("Deploy the site.", sentence_end=0.99)
    assert (lacking.complete < 0.1, lacking.request.detail) == (True, "target")
    whole = judge("Deploy the site to production.", sentence_end=0.98)
    assert (whole.complete > 0.7, whole.request.candidates) == (True, ("production",))
    assert judge("Set a timer for 2 hours.").request.intent == "timer"


@pytest.mark.parametrize(
    ("content", "mention"),
    [("a:\n  wen: b", "`when`"), ("a: b", "malformed"), ("a:\n  needs: {}", "malformed"), ("a:\n  when: (", "pattern")],
)
def test_a_bad_intents_file_is_named(content, mention, tmp_path, chat, prepared):
    (tmp_path / "mine.yaml").write_text(content)
    assert_fails(run("loop", "--sim", "--chat-url", chat.url, "--intents", "mine.yaml"), "mine.yaml", mention)


TEXTS = st.text() | st.lists(st.sampled_from(["set", "a", "timer", "to", "ah", "hm", ",", "If", "."])).map(" ".join)
PROBABILITIES = st.none() | st.floats(0, 1)


@given(TEXTS, PROBABILITIES, PROBABILITIES)
def test_the_judges_give_a_probability_for_any_text(text, sentence_end, tone):
    complete = judge(text, sentence_end, tone, intents="").complete
    assert all(0 <= p <= 1 for p in (complete, interrupts(text, 0.5, 1), echo_share(text, ["a"])))


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Let me think.",
            "Hmm, let me think about that for a second...",
            "Drop the table. Hold on.",
            "One moment, please.",
        ),
        *(
            "Rename it to, hang on",
            "Use the other branch, wait a second.",
            "Oh, one second.",
            "Un momento.",
            "让我想想。",
        ),
    ],
)
def test_a_request_for_time(text):
    assert asks_for_time(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Sleep for one second.", "Make it wait a second.", "Tell the worker to hold on.", "Wait.", "One minute."),
        *(
            "Let me think. Use the second one.",
            "Let me see the diff.",
            "Hold on to the lock.",
            "Raise the threshold on",
        ),
        "Show the spinner for just a second.",
        "Open the diff and let me see.",
    ],
)
def test_no_request_for_time(text):
    assert not asks_for_time(text)


@given(st.text(), st.sampled_from(THINK + THINK_ALONE))
def test_a_request_for_time_counts_after_any_sentence_but_not_before_one(text, phrase):
    assert asks_for_time(f"{text} done. {phrase}.")
    assert not asks_for_time(f"{phrase}. {text} Run the tests.")
