"""The built-in lexicon and the agent's last reply: what they mend, and what they leave as it was said."""

import gzip
import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.cancel import Cancel
from talk.settings import Settings
from talk.stt.fallback import FallbackRecognizer
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.terms.dictionary import Dictionary, real_words
from talk.stt.terms.entries import Entry, data_text, entries
from talk.stt.terms.file_names import with_file_names
from talk.stt.terms.term import is_term
from talk.text.phonetics import fine_sounds
from talk.text.words import words
from tests.support.commands import run


class Writing(Recognizer):
    """A recognizer that gives one text and tells nothing more, as a server does."""

    def __init__(self, text, language=""):
        self.heard = Transcript(text, language=language)

    def transcribe(self, *_):
        return self.heard


def corrected(text, reply="", language="", **settings):
    recognizer = Writing(text, language).with_terms(Settings(**settings)).after(reply)
    return recognizer.transcribe(None, Transcript(), Cancel()).text


@pytest.mark.parametrize(
    ("heard", "text"),
    [
        ("Run pie test and then get commit.", "Run pytest and then git commit."),
        ("Clear the cash and rebuild.", "Clear the cache and rebuild."),
        ("Open the Jason file.", "Open the JSON file."),
        ("Use cube control to restart engine X.", "Use kubectl to restart nginx."),
        ("Run the python script in docker.", "Run the Python script in Docker."),
        ("Write a sequel query.", "Write a SQL query."),
        ("Port the code from C sharp to C plus plus.", "Port the code from C# to C++."),
        ("Deploy the server to Hiroku.", "Deploy the server to Heroku."),
        ("The docker files are in the read me.", "The Dockerfiles are in the README."),
        ("Store the J W T with graphql.", "Store the JWT with GraphQL."),
        ("Open helpers dot pie and app dot T S.", "Open helpers.py and app.ts."),
    ],
)
def test_programming_words_are_mended(heard, text):
    assert corrected(heard) == text
    assert corrected(heard, programming_words=False) == heard


@pytest.mark.parametrize(
    "text",
    [
        "I get it.",
        "Open the cash register.",
        "It is a sequel to the film.",
        "Jason called.",
        "Then Mr. Hale met Ms Lee.",
        "Ask Jason to parse the file.",
        "The commits get pushed, and we get merge conflicts.",
        "Check the type of the argument and the size of the file.",
        "Read me the error.",
        "That test is a bit pedantic, so customise it.",
        "Stop. Mute. Yes. No.",
    ],
)
@pytest.mark.parametrize("reply", ["", "I ran `git status`, cleared the cache and read the JSON with SQL."])
def test_an_ordinary_sentence_stays(text, reply):
    assert corrected(text, reply) == text


@pytest.mark.parametrize(
    ("text", "language"),
    [("Die Doku ist in der Tonne, pie test.", "de"), ("Creo que el pie test de la lenta es muy grande.", "")],
)
def test_other_languages_are_left_alone(text, language):
    assert corrected(text, language=language) == text


@pytest.mark.parametrize(
    ("reply", "heard", "text"),
    [
        ("I moved it to `fetch_ledger()`.", "Rename fetch ledger.", "Rename fetch_ledger."),
        ("The **Zorvath** client is down.", "Restart Zorvoth then.", "Restart Zorvath then."),
        ("See app/order_totals.rb:12.", "Open order totals dot RB.", "Open order_totals.rb."),
        ("Ruff found two problems.", "What did rough find?", "What did Ruff find?"),
        ("I added `is_valid`.", "Check that it is valid.", None),
        ("I changed `policy.py`.", "Explain the policy.", None),
        ("```\nfetch_ledger()\n```", "Rename fetch ledger.", None),
    ],
)
def test_the_names_in_the_last_reply(reply, heard, text):
    assert corrected(heard) != text
    assert corrected(heard, reply) == (text or heard)
    assert corrected(heard, "And so on. " * 50_000 + reply) == (text or heard)


def test_the_users_own_spelling_goes_before_the_lexicons():
    assert corrected("Test the code base.") == "Test the codebase."
    assert corrected("Test the code base.", words=("code base",)) == "Test the code base."


def test_a_file_gets_the_lexicon_unless_that_is_off(clip, monkeypatch):
    path = str(clip("Clear the cash and run pie test on the server."))
    assert {"cache", "pytest"} <= set(words(run("listen", "--file", path).stdout))
    monkeypatch.setenv("TALK_PROGRAMMING_WORDS", "0")
    assert "pytest" not in words(run("listen", "--file", path).stdout)


def test_the_same_reply_is_read_once():
    recognizer = Writing("").with_terms(Settings())
    assert recognizer.after("See `a_b`.") is recognizer.after("See `a_b`.")


def test_the_reply_reaches_whichever_listed_recognizer_works():
    listed = FallbackRecognizer({"only": lambda: Writing("Rename fetch ledger.").with_terms(Settings())})
    assert listed.after("`fetch_ledger`").transcribe(None, Transcript(), Cancel()).text == "Rename fetch_ledger."


PIECES = st.sampled_from(["get", "pie test", "dot", "J", "'s", "`", "```", ". ", ", ", " ", "_", "\n", "İ", "3", "²"])
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join)
WORDS = st.text("abcehgkwy'", min_size=1, max_size=6)


@given(TEXTS, TEXTS)
def test_any_text_and_reply_can_be_corrected(text, reply):
    assert bool(corrected(text, reply, language="en")) == bool(text)


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_words_sound_the_same_alone_and_together(several):
    assert fine_sounds(several) == [fine_sounds([word])[0] for word in several]


@given(st.lists(st.builds(Entry, WORDS, st.lists(WORDS, max_size=2).map(tuple), st.booleans()), max_size=4))
def test_entries_are_read_as_they_were_written(written):
    def line(entry):
        sounds = f" = {' / '.join(entry.sounds)}" if entry.sounds else ""
        return f"{'*' if entry.is_everyday else ''}{entry.spelling}{sounds}"

    assert list(entries(", ".join(map(line, written)))) == written


def test_every_entry_of_the_lexicon_is_a_term():
    for entry in entries(data_text("lexicon.txt")):
        for text in (entry.spelling, *entry.sounds):
            assert is_term(text)
            assert not {"=", "*"} & set(text)


@given(st.dictionaries(st.text("abé'", min_size=1, max_size=3), st.integers(1, 999), min_size=1), st.text(max_size=2))
def test_a_dictionary_has_its_words_and_no_others(counts, other):
    dictionary = Dictionary(json.dumps(counts, indent=0, sort_keys=True, ensure_ascii=False).encode())
    for word in (*counts, other):
        assert dictionary.count(word) == counts.get(word, 0)


@pytest.mark.parametrize("language", ["en", "de", "fa", "ru"])
def test_the_word_lists_are_laid_out_as_the_dictionary_needs(language):
    counts = json.loads(gzip.decompress((files("spellchecker") / "resources" / f"{language}.json.gz").read_bytes()))
    for word in list(counts)[::500]:
        assert real_words(language).count(word) == counts[word]


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("Divide by np.pi first.", "Divide by np.pi first."),
        ("Print response dot text.", "Print response.text."),
        ("Click the green dot, go to settings.", "Click the green dot, go to settings."),
        ("Open main dot go.", "Open main.go."),
    ],
)
def test_a_dot_does_not_always_make_a_file_name(heard, written):
    assert with_file_names(heard) == written
