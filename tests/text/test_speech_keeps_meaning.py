"""Speech never says less or other than the text means."""

from copy import replace

import pytest
import replies
from hypothesis import given, settings
from hypothesis import strategies as st

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.stt.recognizer import Transcript
from talk.text.added_words import LANGUAGES, added_words
from talk.text.normalize import speakable
from talk.text.readable import for_espeak
from talk.tts.files import write_speech
from talk.tts.piper.phonemes import phonemes_of
from talk.tts.plan import SynthesisPlan
from tests.support.commands import BASE
from tests.support.speech import read, said, sounds, voice_without_model

every = pytest.mark.parametrize


@every(
    ("text", "speech"),
    [
        ("✅ lint, ❌ tests, ⚠️ types", "lint passed, tests failed, warning: types"),
        ("lint ✅ tests ❌", "lint passed, tests failed"),
        ("Result: ✔ lint ✘ tests", "Result: lint passed, tests failed"),
        ("- [x] lint\n- [ ] tests", "done: lint to do: tests"),
        (":white_check_mark: lint :x: tests", "lint passed, tests failed"),
        ("✅ Added the page 🎉", "done: Added the page"),
        ("All tests pass ✅", "All tests pass"),
        ("❌ Tests do not fail", "failed: Tests do not fail"),
        ("So. Unit: ✅ (9 ran)", "So. Unit passed (9 ran)"),
        ("+ new\n- old\nSo:\n- item", "plus new minus old So: item"),
        ("- old\n- older\n+ new", "minus old minus older plus new"),
        ("@@ a\n  same\n- old\n  same\n\n- item", "at at a same minus old same item"),
        ("- one\n- two\n\n+ three", "one two plus three"),
        ("- one\n  + sub\n- two", "one plus sub two"),
        ("Windows support ❌", "Windows support: no"),
        ("[fail] Lint. [not done] Docs.", "[fail] Lint. [not done] Docs."),
    ],
)
def test_status_marks_say_what_passed_failed_or_is_still_to_do(text, speech):
    assert said(text) == speech


@every(
    ("text", "speech"),
    [
        ("~~Use Redis~~ Use SQLite", "crossed out: Use Redis; now: Use SQLite"),
        ("~~Yes, use Redis. It is fast.~~", "crossed out: Yes, use Redis. It is fast."),
        ("It takes <del>5</del> 3 seconds.", "It takes, crossed out: 5; now: 3 seconds."),
    ],
)
def test_what_is_struck_out_is_said_to_be(text, speech):
    assert said(text) == speech


@every("form", ["{}", "`{}`", "So, **{}**"])
@every(
    ("text", "speech"),
    [
        ("numpy<2", "numpy less than 2"),
        ("x || y", "x or y"),
        ("O(n^2)", "O of (n squared)"),
        ("+42 -17", "plus 42 minus 17"),
        ("x => y", "x arrow y"),
        ("1s", "1 second"),
        ("2GiB", "2 gibibytes"),
        ("> 5 ms", "greater than 5 milliseconds"),
        ("!ready", "not ready"),
        ("x ∉ S", "x not an element of S"),
        ("Map<String, User>", "Map of String, User"),
    ],
)
def test_operators_signs_and_units_are_said(text, speech, form):
    is_quotation = text.startswith(">") and form == "{}"
    assert read(form.format(text)).removeprefix("So, ") == ("5 milliseconds" if is_quotation else speech)


@every(
    ("text", "speech"),
    [
        ("`rm -rf ./build/*`", "rm dash R F dot slash build slash star"),
        ("rm -rf ./build/*", "rm dash R F dot slash build slash star"),
        ("`_build` beside `build`", "underscore build beside build"),
        ("_build beside build, _really_", "underscore build beside build, really"),
        ("`rm -rf ..` or `rm -rf .`", "rm dash R F dot dot or rm dash R F dot"),
        ("`get_user` is `getUser`", "get underscore user is get User in camel case"),
        ("`get_user` stays", "get user stays"),
        ("a3f9c21 and a3f9e77", "hash A 3 F 9 C and hash A 3 F 9 E"),
    ],
)
def test_names_that_differ_sound_different(text, speech):
    assert said(text) == speech


@every(
    ("text", "speech"),
    [
        ("Use :memory: here :rocket:", "Use memory here"),
        ("The <table> has no <thead>.", "The table has no thead."),
        ("Replace <b> with <strong> and add </div> there.", "Replace b with strong and add div there."),
        ("So <b> bold </b> and one <br> more, <i>this. Too</i> now", "So bold and one more, this. Too now"),
        ("Strip <think> and\nthen </think> from it.", "Strip think and then think from it."),
        ("Yes. <think> Is it? </think> It is.", "Yes. It is."),
        ("One\nTwo\n[FAILED]: test_a.py\n[docs]: https://example.com/a", "One Two [FAILED]: test a dot py"),
        ("""Split at "_" or '*', not at ",".""", "Split at underscore or star, not at comma."),
        ("Add the [slow] marker.", "Add the [slow] marker."),
    ],
)
def test_words_that_only_look_like_markup_are_said(text, speech):
    assert said(text) == speech


@every("words", ["dry run", "needs review", "probably wrong", "run locally", "slow query", "truncated", "happy path"])
def test_words_in_brackets_are_said(words):
    assert said(f"Done. [{words}] It is here.") == f"Done. [{words}] It is here."


@every("words", ["very slowly", "in a low voice", "like a pirate", "excitement", "amused, a little dry", "brief pause"])
def test_a_manner_in_brackets_is_not_said(words):
    assert said(f"Done. [{words}] It is here.") == "Done. It is here."


@every(
    ("text", "speech"),
    [
        ("Give Jane 5 and Jan 3 tasks by Sept 9", "Give Jane 5 and Jan 3 tasks by September 9th"),
        ("The IV is reused in part IV", "The I V is reused in part 4"),
        ("Henry IV", "Henry 4"),
        ("It reads `$1`, at line 10:5", "It reads dollar 1, at line 10:5"),
        ("the '٣0s", "the '٣0 seconds"),
    ],
)
def test_what_only_looks_like_a_date_numeral_price_or_ratio_is_not_read_as_one(text, speech):
    assert read(text) == speech


def test_paths_are_said_as_far_as_they_differ():
    assert said("See src/api/v1/index.ts. Then src/web/v1/index.ts.") == (
        "See index dot T S in api slash version 1. Then index dot T S in web slash version 1."
    )
    assert said("See x/shop/models/user.py.") == "See user dot py in models."
    assert said("See x/shop/models/user.py. Then x/admin/models/user.py.") == (
        "See user dot py in shop slash models. Then user dot py in admin slash models."
    )


def test_a_path_that_is_written_later_is_told_from_one_already_said():
    chunks = ["See x/shop/models/user.py."]
    plan = SynthesisPlan(chunks, "en", ())
    assert plan[0].text == "See user dot py in models."
    chunks.append("Then x/admin/models/user.py.")
    assert plan[1].text == "Then user dot py in admin slash models."


@every(
    ("text", "as_a_person_says_it"),
    [
        ("It needs more RAM than that", "It needs more ram than that"),
        ("It is OFF by default", "It is off by default"),
        ("in 1999", "in nineteen ninety nine"),
        ("in 1905", "in nineteen oh five"),
        ("the 1990s", "the nineteen nineties"),
        ("Part II", "Part two"),
        ("the part I changed", "the part eye changed"),
        ("$5/month", "five dollars per month"),
        ("at 9:00", "at nine o'clock"),
        ("at 9:05", "at nine oh five"),
        ("a 3:1 ratio", "a three to one ratio"),
    ],
)
def test_a_local_voice_says_what_a_person_would(text, as_a_person_says_it):
    assert sounds(text) == sounds(as_a_person_says_it)


def test_a_local_voice_says_in_full_the_negations_that_it_would_swallow():
    assert read("They weren't copied. Why isn't the rest? Odd, isn't it?") == (
        "They were not copied. Why isn't the rest? Odd, isn't it?"
    )


def test_a_word_in_another_script_is_mentioned_once_by_a_voice_that_cannot_read_it():
    text = "The label 設定 means settings"
    assert said(text) == text  # for the engines that can
    assert sounds(text) == sounds("The label a word in Chinese characters means settings")
    assert for_espeak("Es heißt 設定.", "de") == "Es heißt Text in anderer Schrift."
    assert for_espeak("Откройте 設定", "ru") == "Откройте text in another script"
    assert for_espeak("打开 设置", "cmn") == for_espeak("打开 设置", "zh") == "打开 设置"


def test_a_voice_that_reads_small_letters_says_capitals_digits_and_latin_letters_too():
    voice = voice_without_model("uk", " ,.'абвгґдеєжзиіїйклмнопрстуфхцчшщьюя\u0306\u0308")
    assert "".join(phonemes_of("Привіт, США.", voice)) == "привіт, сша."
    assert "".join(phonemes_of(speakable("Тест Git -2", "uk"), voice)) == "тест гіт мінус два"


@every(
    ("text", "speech"),
    [
        (
            "| Suite | Ran | Failed |\n|-|-|-|\n| A | 9 | 0 |\n| B | 4 | 3 |",
            "Suite A: Ran 9, Failed 0. B: Ran 4, Failed 3.",
        ),
        ("| Plan | Search |\n|-|-|\n| Free | ❌ |\n| Pro | ✅ |", "Plan, Search. Free: no. Pro: yes."),
        ("| > 5 | 🐢 |", "greater than 5: turtle."),
        ("| x | ✅ |\n" * 9 + "| y | ❌ |", "x OK. " * 8 + "y failed. Rows left out: 1."),
        (f"| x | {'so ' * 200}|", f"x: {'so ' * 131}s. The rest is left out."),
    ],
)
def test_a_table_is_read_by_the_row_and_what_is_left_out_is_announced(text, speech):
    assert said(text) == f"A table. {speech}"


def test_marks_are_said_in_the_language_spoken():
    assert said("❌ lint, x<2, -5", "es") == "lint fallido, x menor que 2, menos 5"
    assert all(all(added_words(language).values()) for language in LANGUAGES)


def test_the_voice_is_given_what_must_be_heard_in_each_of_the_benchmarks_replies():
    lacking = {reply.text: replies.missing(reply.phrases, read(reply.text)) for reply in replies.load()}
    assert {text: phrases for text, phrases in lacking.items() if phrases} == {}


def test_results_and_signs_come_back_through_the_voice_and_the_recognizer(prepared, whisper, tmp_path):
    path = tmp_path / "said.wav"
    write_speech("The tests ❌. The total is -17, and x<2.", path, replace(BASE, seed=1), EngineCache())
    heard = whisper.transcribe(read_audio(path, RATE), Transcript(), Cancel()).text
    assert replies.missing([["failed"], ["minus 17"], ["less than 2"]], heard) == []


OPERATORS = ["<", ">", "<=", ">=", "==", "!=", "=", "+", "*", "^", "&&", "||", "=>", "->", "+=", "-=", "≈", "<<"]
NUMBERS = st.integers(0, 2100).map(str) | st.sampled_from(["0.5", "0.05", "1.5", "1.50", "10,000", "123456"])
NUMBER_FORMS = ["{}", "{}s", "{} ms", "{}%", "${}", "in {}", "-{}", "{}x", "x<{}", "a.py:{}", "{}/5000", "5-{} rows"]
# Each is some forms with a gap, and the things that may fill it, of which no two mean the same.
CHOICES = [
    (["{}5", "{}0.25", "{}12%", "{}$3", "({}7)", "x = {}1", "{}40 ms", "[{}1]"], ["", "-", "+", "±", "~", "<"]),
    (["x {} y", "x{}y", "n {} 2", "n{}4", "row_count {} 10", "f(x) {} 3"], OPERATORS),
    (["x {} y", "n {} 2", "`used {} total`"], ["+", "-", "*", "/", "%"]),
    (["it is {}ready", "{}valid"], ["", "NOT ", "never ", "non-", "**no** "]),
    (["it is {}ready", "{}valid", "if ({}user.active)", "`{}(x && y)`"], ["", "!", "!!"]),
    (["it {} pass"], ["can", "can't", "won’t", "did", "didn't", "does *not*"]),
    (["{} lint", "lint {}", "tests: {}", "{} 3 of them", "{} All tests pass", "{}"], [*"✅❌⚠⏳🚧🔴🟢⏭🚫"]),
    (["{} lint"], ["[x]", "[ ]", "[~]", ":x:", ":warning:", "[skipped]"]),
]
SURROUNDINGS = [
    "{}",
    "So, {}.",
    "Result: {}",
    "I looked, and found {} there.",
    "- {}\n- Next",
    "1. **{}**",
    "## {}",
    "> See {}",
    "(that is {})",
    "[warmly] It has {}!",
    "| Name | Value |\n|---|---|\n| One | {} |",
]


@st.composite
def texts_that_differ_in_one_thing(draw):
    forms, fillers = draw(st.sampled_from([*CHOICES, (NUMBER_FORMS, None)]))
    filler = st.sampled_from(fillers) if fillers else NUMBERS
    pair = draw(st.lists(filler, min_size=2, max_size=2, unique=True))
    form = draw(st.sampled_from(forms))
    is_code = "`" not in form and fillers is OPERATORS and draw(st.booleans())
    around = draw(st.sampled_from(SURROUNDINGS))
    parts = [f"`{form.format(each)}`" if is_code else form.format(each) for each in pair]
    return [around.format(part.replace("|", "\\|") if "|" in around else part) for part in parts]


@settings(max_examples=400)
@given(texts_that_differ_in_one_thing())
def test_changing_a_sign_operator_number_negation_or_status_mark_changes_the_sound(texts):
    one, other = texts
    assert sounds(one) != sounds(other)
