"""What agents really hand to `speak` and `bus post`: lists, pasted terminal output, and far too much."""

import json

import soundfile

from talk.text.words import words
from tests.support.commands import assert_fails, run

QUIET = {"TALK_MIC": "off", "TALK_SILENT": "1"}


def test_a_text_may_start_with_a_dash():
    texts = ["-v is verbose", "- first item", "--json prints it", "-o names the file", "-5"]
    for text in texts[:-1]:
        assert run("speak", text, "--no-listen", "--speed", "1.5", **QUIET).returncode == 0
    run("bus", "post", "--agent", "-x y", texts[-1])
    posted = json.loads(run("bus", "tail", "--json").stdout)["messages"]
    assert ([each["text"] for each in posted], posted[-1]["agent"]) == (texts, "-x y")
    assert_fails(run("speak", "--no-lisen", "Hello"), "--no-listen")


def test_nothing_to_say():
    for arguments in ([], [""], ["-"], ["🎉 🚀"], ["\x1b]0;a title. More\a\x01"]):
        assert_fails(run("speak", *arguments), "no words")


def test_pasted_output_is_said_and_shown_without_its_escapes(prepared):
    text = "\x1b]0;my secret. Window title\a\x1b[32mThe build\x1b[0m finished\b a minute ago.\r```\rls -l\r```"
    run("speak", "-o", "a.wav", "-", stdin=text)
    assert words(run("listen", "--file", "a.wav").stdout)[:6] == words("The build finished a minute ago")
    run("bus", "post", "--agent", "other", text)
    assert run("bus", "read").stdout.startswith("The build finished")


def test_a_word_of_5000_letters_is_only_mentioned(prepared):
    assert run("speak", "-o", "a.wav", f"It is {'ab' * 2500} again.").returncode == 0
    assert soundfile.info("a.wav").duration < 5


def test_50000_words_are_begun_and_can_be_stopped(room):
    process = room.start("speak", "--no-listen", "-")
    process.stdin.write("Here is one more of many sentences, with ten words. " * 5000)
    process.stdin.close()
    process.stdin = None
    room.sound(0)
    room.run("stop")
    assert "talk stop" in process.communicate(timeout=60)[1]
