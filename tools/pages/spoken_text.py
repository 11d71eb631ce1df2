"""The page of how a text is said. Each example is put through the code that prepares it for a voice."""

from pages.markdown import code, document, paragraph, table
from talk.hosts.hooks.dictation import dictated
from talk.text import tables
from talk.text.added_words import LANGUAGES
from talk.text.languages import language_name
from talk.text.readable import for_espeak
from talk.text.sentences import split
from talk.tts.plan import SynthesisPlan

LINE_BREAK = "⏎"
FOR_ANY_VOICE = (
    "**Done** <b>now</b> 🎉",
    "<think>Which file?</think> Done.",
    "Run this:⏎```python⏎print(1)⏎```",
    "| Test | Result |⏎|---|---|⏎| login | failed |",
    "✅ lint, ❌ tests, ⚠️ types",
    "- [x] lint⏎- [ ] tests",
    "- old line⏎+ new line",
    "Add a <div> element, and use :memory:",
    "~~Use Redis~~ Use SQLite",
    "numpy<2, x >= 1, !ready",
    "O(n^2), +42 -17",
    "`end - start`",
    "[the docs](https://example.com/a)",
    "https://example.com/a/b, localhost:3000",
    "src/auth/login_form.py:42",
    "`rm -rf ./build/*`",
    "a3f9c21, 550e8400-e29b-41d4-a716-446655440000",
    "v1.2.3, --dry-run",
    "get_user(), parseHTTPHeader",
    "`get_user` calls `getUser`",
    "shop/models/user.py and blog/models/user.py",
)
FOR_LOCAL_VOICES = (
    "2027-01-22, in 1999, the 1990s, at 9:00",
    "1s, 5-10 MB/s, $5.50, 3:1, 18/20",
    "RAM, Part II, and/or",
    "Open 設定 now",
)
COMMANDS = ("git push --dry-run", "cat README.md | wc -l")


def page() -> str:
    languages = ", ".join(language_name(each).title() for each in LANGUAGES)
    return document(
        "How text is said",
        paragraph(
            """`speak` and `loop` say a text as a colleague would, and keep the written text as it is. Results, signs,
            operators and negations are always said, and what is left out is announced. Where two names in one reply
            would sound alike, more of each is said. A longer pause sets each item, row and paragraph apart.
            Below, ⏎ stands for a line break."""
        ),
        table(("Written", "Said"), [(code(text), " ".join(_chunks(text))) for text in FOR_ANY_VOICE]),
        paragraph(
            f"""Nothing in a code block is read, not even a test's result. A code block or a model's reasoning that is
            never closed takes the rest of the text with it, which is announced. After {tables.MOST_ROWS} rows of a
            table, only those that report a failure are read, up to {tables.MOST_ROWS_WITH_FAILURES}, and the rest are
            counted."""
        ),
        paragraph(
            f"""The added words, such as "dot" and "failed", exist in {languages}. Other
            languages get the English ones. A model wrote them, and only the English ones have been spoken in a test."""
        ),
        "## Piper and Kokoro",
        paragraph(
            """The local voices get more help in English. Piper's Ukrainian voice knows only small Cyrillic letters, so
            it gets the nearest ones and each digit's name, which has not run against the real voice."""
        ),
        table(("Written", "Said"), [(code(text), _for_local_voice(text)) for text in FOR_LOCAL_VOICES]),
        "## Permission prompts",
        "A command that you may [approve by voice](agents.md#approving-by-voice) is read out exactly.",
        table(("Written", "Said"), [(code(command), dictated(command)) for command in COMMANDS]),
    )


def _chunks(example: str) -> list[str]:
    """Returns the words that any voice engine is given."""
    chunks = split(example.replace(LINE_BREAK, "\n"))
    plan = SynthesisPlan(chunks, "en", ("en",))
    return [plan[index].text for index in range(len(chunks)) if plan[index].text]


def _for_local_voice(example: str) -> str:
    return " ".join(for_espeak(chunk, "en") for chunk in _chunks(example))
