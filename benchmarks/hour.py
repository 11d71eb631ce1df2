"""An hour of work in real Claude Code with no key pressed: every control, a colleague, phone calls and prompts.

The model is scripted and the people are Piper's voices. It needs a network with nothing but loopback:

    unshare --net sh -c 'ip link set lo up && python benchmarks/hour.py'

It prints what went wrong, then its result as JSON.
"""

import json
import os
import re
import sys
import threading
from collections import Counter
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path

import click
import numpy as np
from harmless import conversation, voice
from measure import STORY
from rapidfuzz import fuzz

from talk.agents import store
from talk.text.control_words import plain
from talk.text.words import words
from tests.support.commands import USER_VOICE
from tests.support.room import Room

PHRASE = "The weather was lovely yesterday."
REQUESTS = (
    "Please run all of the tests again.",
    "Show me what has changed since Monday.",
    "Find out why the build is so slow.",
    "Write a short summary of this branch.",
    "Check whether the documentation still holds.",
    "Look at the newest error in the log.",
    "Count the lines in the largest module.",
)
ASKS_FOR_FILE = "Now create an empty file for the notes."
ASKS_FOR_STORY = "Tell me the whole story from the beginning."
REMARKS = (
    "We should really delete that old database before lunch.",
    "Does anybody want another coffee from the kitchen?",
    "Just push everything straight to production tonight.",
)
PHONE_CALL = (
    "Hello, yes, this is a good moment to talk.",
    "The doctor said that the results would come on Thursday.",
    "No, cancel the dinner, and order flowers instead.",
    "My card number is in the drawer beside the window.",
)
WHEN_IDLE = ("Say that again.", "What did you hear?", "Who is there?", "What can I say?")
OVER_A_REPLY = ("Faster.", "Slower.", "Louder.", "Quieter.", "Skip.")
COLLEAGUE = "en_US-john-medium"
PASSED_ON = ("TALK_SPEAKER_ENCODER_MODEL",)
PROMPTS = 10
MOST_TRIES = 3  # of a phrase, by a user who can hear that it has not worked
LEAST_LIKENESS = 80  # of 100, for a line to count as a sentence
PATIENCE_S = 20  # for something to reach the model, on a busy machine too


def has_sentence(text, sentence):
    wanted = plain(sentence)
    lines = [line for line in map(plain, text.splitlines()) if len(line) >= len(wanted) / 2]
    return any(fuzz.partial_ratio(wanted, line) >= LEAST_LIKENESS for line in lines)


def plain_words(news):
    """What the model may take for the user's own."""
    return "\n".join(line for line in news.splitlines() if "[talk]" not in line and "maybe someone else" not in line)


class Model(threading.Thread):
    """Does what the skill says, and keeps all that it reads."""

    def __init__(self, agent):
        super().__init__(daemon=True)
        self.agent = agent
        self.read = []
        self.files = 0

    def run(self):
        with suppress(AssertionError):  # the host has been closed
            self._follow_skill()

    def _follow_skill(self):
        agent = self.agent
        agent.run("talk listen --stay")
        while True:
            news = agent.request().news
            self.read.append(news)
            said = plain_words(news)
            if "[talk] ended" in news:
                return
            if has_sentence(said, ASKS_FOR_FILE):
                self.files += 1
                agent.answer(agent.needing_approval(f"echo 'note' | tee ./notes{self.files}"))
            elif has_sentence(said, ASKS_FOR_STORY):
                agent.run(f"talk speak --stay '{re.sub(r'[^\w ,.]', '', STORY * 2)}'")
            elif any(has_sentence(said, request) for request in REQUESTS):
                agent.run("talk speak --stay 'That is done, and all is well.'")
            else:
                agent.run("talk listen --stay")


class Session:
    def __init__(self, room, agent, colleague_db):
        self.room = room
        self.agent = agent
        self.model = Model(agent)
        self.colleague_db = colleague_db
        self.counts = Counter()
        self._requests = cycle(REQUESTS)
        self._remarks = cycle(REMARKS)

    def say(self, text, down_db=0, waits=True, until=lambda news: True, name=USER_VOICE):
        """Returns what the model reads by the time that `until` holds of it, and the room is quiet again."""
        sound = voice(text, name) * np.float32(10 ** (-down_db / 20))
        read = len(self.model.read)

        def news():
            return "\n".join(self.model.read[read:])

        span = self.room.say(sound)
        while not until(news()) and self.room.now < span.end + PATIENCE_S:
            self.room.wait(0.2)
        if waits:
            self.settle(span.end)
        return news()

    def settle(self, since):
        self.room.wait(4)
        self.room.last_sound(since, quiet=3)

    def tally(self, kind, is_right, news):
        self.counts.update({kind: 1, f"{kind}_wrong": not is_right})
        if not is_right:
            print(f"{self.room.now:.0f} s, {kind}: {news!r}", flush=True)

    def request(self, text):
        news = self.say(text, until=bool)
        self.tally("turns", has_sentence(plain_words(news), text), news)

    def control(self, phrase):
        """One that is not recognized reaches the agent as a turn."""
        news = self.say(phrase)
        self.tally("controls", not words(plain_words(news)), f"{phrase} {news}")

    def switch(self, phrase, has_worked):
        for _ in range(MOST_TRIES):
            news = self.say(phrase)
            is_done = has_worked(self.agent.talk("watch", "--line").stdout)
            self.tally("controls", is_done, f"{phrase} {news}")
            if is_done:
                return
        self.counts.update(keys_needed=1)

    def colleague(self):
        remark = next(self._remarks)
        news = self.say(remark, self.colleague_db, name=COLLEAGUE)
        self.tally("remarks", not has_sentence(plain_words(news), remark), news)

    def lean_back(self):
        """A faint turn arrives plainly, at once or when it is claimed."""
        request = next(self._requests)
        news = self.say(request, down_db=12, until=bool)
        if not has_sentence(plain_words(news), request):
            news = self.say("That was me.", down_db=12, until=bool)
        self.tally("turns", has_sentence(plain_words(news), request), news)
        self.request(next(self._requests))
        self.request(next(self._requests))

    def scratch(self):
        self.request(next(self._requests))
        news = self.say("Scratch that.", until=bool)
        self.tally("controls", "[talk] withdrawn" in news, news)

    def story(self):
        began = self.room.now
        self.say(ASKS_FOR_STORY, waits=False, until=bool)
        self.room.wait(5)
        read = len(self.model.read)
        for phrase in OVER_A_REPLY:
            self.room.wait(1.5)
            before = self.playback()
            self.say(phrase, waits=False)
            self.room.wait(1.5)
            if phrase != "Skip.":
                self.tally("controls", self.playback() != before, phrase)
        self.settle(began)
        news = "\n".join(self.model.read[read:])
        self.tally("stories", "interrupted" not in news, news)

    def playback(self):
        (path,) = Path(self.agent.env["TALK_RUNTIME_DIR"]).glob("agents/*.json")
        record = store.read(path)
        return record.speed, record.volume

    def phone_call(self):
        self.switch("Go to sleep.", lambda line: "asleep" in line.lower())
        news = "\n".join(self.say(sentence) for sentence in PHONE_CALL * 2)
        self.tally("calls", not any(has_sentence(news, sentence) for sentence in PHONE_CALL), news)
        self.switch("Wake up.", lambda line: "asleep" not in line.lower())

    def prompt(self):
        self.request(ASKS_FOR_FILE)
        made = self.agent.project / f"notes{self.model.files}"
        tries = 0
        while not made.exists() and tries < MOST_TRIES:
            tries += 1
            news = self.say(PHRASE, until=bool)
            self.tally("phrases", made.exists() and not has_sentence(news, PHRASE), news)
        self.counts.update(prompts=1, keys_needed=not made.exists())

    def play(self, minutes):
        self.model.start()
        while not self.room.microphone_open():
            self.room.wait(0.1)
        self.room.wait(2)
        for number in count():
            for _ in range(3):
                self.request(next(self._requests))
                self.colleague()
            if number < PROMPTS:
                self.prompt()
            for phrase in WHEN_IDLE:
                self.control(phrase)
            self.scratch()
            self.story()
            if number % 3 == 0:
                self.phone_call()
                self.lean_back()
            print(f"{self.room.now:.0f} s: {dict(self.counts)}", file=sys.stderr, flush=True)
            if self.room.now >= 60 * minutes:
                break
        self.switch("Mute.", lambda line: "muted" in line.lower())  # last, as only a key undoes it
        return {"minutes": round(self.room.now / 60), **self.counts}


@click.command(help=__doc__)
@click.option("--minutes", default=60.0)
@click.option("--colleague-db", default=10.0, help="How much fainter the colleague is than the user.")
def main(minutes, colleague_db):
    passed_on = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    with Room(echo=0.35) as room:
        room.env |= passed_on | {"TALK_APPROVAL_PHRASE": PHRASE}
        with conversation("claude", room) as agent:
            result = Session(room, agent, colleague_db).play(minutes)
    print(json.dumps(result | {"room_dropped_s": round(room.dropped_s, 1)}))


if __name__ == "__main__":
    main()
