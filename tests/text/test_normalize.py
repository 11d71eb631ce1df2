"""How text is made fit for speech."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.text.english import as_read
from talk.text.normalize import speakable
from talk.text.sentences import LONGEST_CHARACTERS, Splitter, split
from tests.support.speech import said

MARKDOWN = st.lists(
    st.sampled_from(
        [
            *"\n\n\n |-`~*>:\r",
            "```",
            "~~~",
            "    ",
            "1. ",
            "word",
            "<think>",
            "</think>",
            "<!--",
            "-->",
            "x" * 150,
            "://",
            *("\x1b", "\x1b]", "\a", "[1m"),
        ]
    ),
    max_size=40,
).map("".join)
TECHNICAL = st.lists(
    st.sampled_from([*"/\\.:@#-_*=[]()<>`&;$' ", "http://", "file://", "a3f9c21", "v1", "2", "py", "fooBar", "é"])
).map("".join)


@pytest.mark.parametrize(
    ("text", "speech"),
    [
        ("> - [x] _Really_ **so**, <b>no</b> :tada: 👩‍💻 1️⃣\n\n---", "done: Really so, no 1"),
        (
            'See [the docs, here](https://example.com/a_(b) "Title") and ![a cat](c.png).',
            "See the docs, here and a cat.",
        ),
        ("<think>a\n```\nb</think>Yes.<!-- c -->", "Yes."),
        ("I removed the <think> tag.\nShall I commit?", "I removed the think tag. Shall I commit?"),
        ("It opens with <!-- and ends there.", "It opens with and ends there."),
        ("Yes.\n<think>Or perhaps not, as", "Yes. The rest is left out."),
        ("\x1b]0;A title. With, pieces\aSee \x1b]8;;https://a.org/b\x1b\\this\x1b]8;;\x1b\\.\x1b(B\x1b[m", "See this."),
        ("\x1b[1m```\x1b[0m\nls\n```\n\x9b38:5:1mDone\x1b[2 q.", "A code block. Done."),
        ("\x1b]no end, so\nsaid", "no end, so said"),
        ("A \u202eword\u202c, cafe\u0301, 28 ㎏", "A word, café, 28 kg"),
        (f"It is {'ab' * 50}, or {'7' * 100}.", "It is a long string, or a long string."),
        ("Drop the `<think>` tag. Done.", "Drop the think tag. Done."),
        ('Here:\n```python\nx = "<think>"\n\n```\nDone.', "Here: A Python code block. Done."),
        ("1. Run\r\n   ````\r\n   ```\r\n   ls\r\n   ````\r\n2. Go", "1. Run A code block. 2. Go"),
        ("Run:\n\n    make\n\n    make test\n\nDone.", "Run: A code block. Done."),
        ("- One:\n\n    more of it", "One: more of it"),
        ("```ls``` lists.\n~~~\nnever closed", "ls lists. A code block."),
        ("| a | b |\n|---|:-:|\n| 1 | 2 |\nDone.", "A table. a, b. 1: 2. Done."),
        ("|x| is its size.", "|x| is its size."),
        ("Open https://www.example.com/a/b?c=1,2.", "Open a link to example dot com."),
        (f"Open https://example.com/{'a1' * 400} now.", "Open a link to example dot com now."),
        ("On http://user:secret@localhost:3000", "On localhost port 3000"),
        ("Edit `src/auth/login_form.py:42`.", "Edit login form dot py in auth, line 42."),
        (r"C:\Users\ana\app.js and /usr/x/local/share/fonts", "app dot J S in ana and local slash share slash fonts"),
        ("Fixed in a3f9c21e77 by commit 4218534.", "Fixed in hash A 3 F 9 by commit 4 2 1 8."),
        ("From v1.2.3 to version 2.10", "From version 1 point 2 point 3 to version 2 point 10"),
        ("Use `rm -rf` or --dry-run", "Use rm dash R F or dash dash dry run"),
        ("get_user() calls parseHTTPHeader", "get user calls parse HTTP Header"),
    ],
)
def test_what_is_said(text, speech):
    assert said(text) == speech


@pytest.mark.parametrize(
    "text",
    [
        "It is 3.14 and/or 1,000.50 on 2027-01-02 or 01/02/2027, e.g. at 5 p.m. in the U.S.",
        "McDonald's iPhone, macOS and GitHub have a well-known read/write/execute rule for TCP/IP, 24/7.",
        "It fell - so they say - to 5, defaced 1234567 walls and cost $5.50 (50%).",
        "El 02.01.2027 costó 1.000.000 €, ¿verdad? Привет, мир. می\u200cخواهم नमस्ते",
    ],
)
def test_prose_is_left_alone(text):
    assert said(text) == text


def test_added_words_are_in_the_language_spoken():
    assert [speakable(chunk, "es") for chunk in split("Abre main.py\n```py\nx\n```")] == [
        "Abre main punto py",
        "Un bloque de código.",
    ]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("yes and/or no", "yes and or no"),
        ("on 2027-01-22", "on January 22nd, 20 27"),
        ("$5.50 or $1 or $2.5M", "5 dollars 50 or 1 dollar or 2.5 million dollars"),
        ("5-10 MB/s, call 555-0134", "5 to 10 megabytes per second, call 555-0134"),
    ],
)
def test_english_that_espeak_misreads(text, read):
    assert as_read(text) == read


@given(MARKDOWN, st.integers(1, 9))
def test_blocks_and_reasoning_end_in_the_same_place_however_the_text_arrives(text, size):
    splitter = Splitter()
    chunks = [chunk for at in range(0, len(text), size) for chunk in splitter.feed(text[at : at + size])]
    assert chunks + splitter.finish() == split(text)
    assert all(0 < len(chunk) <= LONGEST_CHARACTERS for chunk in chunks)
    assert splitter.finish() == []


BETWEEN = [
    " ",
    "\n",
    ". ",
    " * ",
    " (",
    "] ",
    " [",
    " < ",
    " ` ",
    "\n- ",
    "\n# ",
    " <think> ",
    " <!-- ",
    " 😀 ",
    "\x1b[1m ",
]


@given(st.lists(st.sampled_from(BETWEEN), max_size=12))
def test_no_word_of_prose_is_lost_among_stray_marks(marks):
    assert said("".join(f"so word{mark}" for mark in marks)).count("word") == len(marks)


@given(MARKDOWN)
def test_nothing_in_a_fence_is_said(code):
    assert said(f"{'`' * 200}\n{code}\n{'`' * 200}\nDone.") == "A code block. Done."


@given(TECHNICAL)
def test_any_text_comes_out_as_one_clean_line(text):
    speech = speakable(text)
    assert speech == " ".join(speech.split())
    assert as_read(speech).isprintable()
