import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.text.normalize import speakable
from talk.text.sentences import LONGEST_CHARACTERS, Splitter, split
from talk.text.stop_phrases import split_stop
from talk.text.thinking import WithoutThinking
from talk.text.words import without_ending, words
from talk.tts.chunker import TextChunker

PROSE = st.lists(st.sampled_from(["one", "and", "Dr.", "3.5", ".", ",", " ", " ", "\n", "。", "字", "é" * 99])).map(
    "".join
)


def in_parts(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        ("Yes, it passed, I think. Next?", ["Yes,", "it passed, I think.", "Next?"]),
        ("Ask Dr. Lee about v1.2 e.g. today.", ["Ask Dr. Lee about v1.2 e.g. today."]),
        ("Steps\n1. Build it.\n2. Ship", ["Steps", "1. Build it.", "2. Ship"]),
        ('He said "go." We went.', ['He said "go."', "We went."]),
        ("你好。再见！", ["你好。", "再见！"]),
    ],
)
def test_splitting(text, chunks):
    assert split(text) == chunks


def test_a_streamed_reply_starts_at_its_first_phrase():
    assert Splitter(eager=True).feed("I found three places where this ") == ["I found three places"]


@given(PROSE | st.text(st.characters(exclude_characters="`~|<:")), st.integers(1, 9), st.booleans())
def test_chunks_keep_every_character_however_the_text_arrives(text, size, eager):
    whole, streamed = Splitter(eager), Splitter(eager)
    chunks = whole.feed(text) + whole.finish()
    assert [chunk for part in in_parts(text, size) for chunk in streamed.feed(part)] + streamed.finish() == chunks
    assert streamed.line_ends == whole.line_ends
    assert "".join("".join(chunks).split()) == "".join(text.split())
    assert all(0 < len(chunk) <= LONGEST_CHARACTERS for chunk in chunks)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("## **Done** 🎉", "Done"),
        ("- run `make`", "run make"),
        ("2 * 3 is 6°", "2 times 3 is 6°"),
        ("\x1b[31mred\a", "red"),
    ],
)
def test_marks_are_not_spoken(text, said):
    assert speakable(text) == said


@given(st.text())
def test_speakable_text_has_no_controls(text):
    assert not any(letter < " " or "\x7f" <= letter <= "\x9f" for letter in speakable(text))


@given(st.lists(st.tuples(*[st.sampled_from(["", "a", "1 < 2", "<t", "b>"])] * 2)), st.integers(1, 9))
def test_thinking_is_dropped_wherever_the_chunks_end(parts, size):
    stream, text = WithoutThinking(), "".join(f"<think>{thought}</think>{said}" for thought, said in parts)
    assert "".join(map(stream.feed, in_parts(text, size))) + stream.finish() == "".join(said for _, said in parts)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Stop talk.", ""),
        ("I want to stop talking now.", ""),
        ("Okay, please stop talking. Thanks!", ""),
        ("¡Para de hablar, por favor!", ""),
        ("Commit that. Stop talking.", "Commit that."),
        ("Okay. Stop talking.", "Okay."),
        ("Make the worker stop talking to Redis.", None),
        ("Don't stop talking.", None),
        ("Stop talking. Run the tests.", None),
    ],
)
def test_stop_phrases(text, rest):
    assert split_stop(text, ["stop talk", " para de hablar", ""]) == ((text, False) if rest is None else (rest, True))


@given(st.text(), st.text())
def test_a_stop_or_end_phrase_only_ever_takes_off_the_end(text, phrase):
    assert text.startswith(split_stop(text, [phrase])[0])
    assert text.startswith(without_ending(text, phrase) or "")


def test_words_ignore_case_accents_and_punctuation():
    assert words("¿Qué? Don’t—STOP 止め") == ["que", "don't", "stop", "止", "め"]


def test_a_tag_that_takes_the_rest_of_a_text_is_announced():
    said = [speakable(chunk) for chunk in split("It is done.\n<thinking> tags are now removed by the parser.")]
    assert said == ["It is done.", "The rest is left out."]


@given(
    st.lists(st.sampled_from(["- a", "+ b", "@@", "-", "+", " ", "c", "\n", "\n- " + "d " * 160])), st.integers(1, 9)
)
def test_a_diff_is_read_alike_however_it_arrives(parts, size):
    text = "".join(parts)
    splitter = Splitter()
    streamed = [chunk for part in in_parts(text, size) for chunk in splitter.feed(part)]
    assert streamed + splitter.finish() == split(text)


def test_a_long_list_is_not_held_back_to_its_end():
    assert Splitter().feed("- One more item.\n" * 50)


def test_each_written_word_stays_one_word():
    assert len(" ".join(words("a \ufdfa b")).split()) == 3


def test_a_line_ends_an_item_unless_it_was_only_wrapped():
    wrapped = "The release went out on Tuesday and nearly all of our users have\nupgraded since"
    splitter = Splitter()
    chunks = splitter.feed(f"\nResults:\n\nlint passed\n{wrapped}\nNext. Go on") + splitter.finish()
    last_chunks = [chunks[index] for index in sorted(splitter.line_ends)]
    assert last_chunks == ["Results:", "lint passed", "upgraded since", "Go on"]


def test_line_ends_count_the_chunks_that_were_cut_early():
    chunker = TextChunker(now=lambda: 0.0, eager=True)
    chunker.add("Something was od")
    chunker.split()
    chunker.cut_early(buffered_s=0)
    chunker.add("d here\nlint passed ")
    chunker.split()
    assert (chunker.chunks, chunker.line_ends) == (["Something was", "odd here"], {1})
