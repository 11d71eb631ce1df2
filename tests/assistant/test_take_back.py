"""A turn that is taken back leaves nothing behind: stories in the simulated room, on a virtual clock."""

import json
from contextlib import suppress
from copy import replace

import pytest

from talk.assistant.assistant import Assistant, history_file, user_facts
from talk.assistant.chat.protocol import ToolCall
from talk.assistant.loop import Loop
from talk.assistant.memory.history import Exchange, History
from talk.assistant.ui.screen import PlainScreen
from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.diagnostics.sim.clock import VirtualJobs
from talk.diagnostics.sim.room import Room
from talk.session.resources import SessionResources
from talk.text.words import words
from talk.turn.events import Revision
from tests.support.commands import BASE, run
from tests.support.engines import configured

FACTS = ["My dog is called Rex.", "My sister is called Ann.", "I drink tea."]
EXCHANGES = [
    Exchange("What is my dog called?", "Rex."),
    Exchange("Who is my sister?", "Ann."),
    Exchange("Who wrote Hamlet?", "Shakespeare."),
]
ANSWER = "That is all settled now, and there is nothing more for you to do."
PATIENCE_S = 60  # of the virtual clock


class Model:
    """Makes the call that `calls` has for the last word of a turn, and otherwise gives `ANSWER`."""

    model = "scripted"

    def __init__(self, calls):
        self.calls_tools = bool(calls)
        self.asked = []
        self._calls = calls

    def reply(self, messages, cancel):
        self.asked.append([message["content"] for message in messages[1:]])
        yield ANSWER

    def act(self, messages, tools, cancel):
        last = messages[-1]
        call = self._calls.get(words(last["content"])[-1])
        if call and last["role"] == "user":
            yield call
        else:
            yield from self.reply(messages, cancel)


class Story:
    """A loop that has resumed `EXCHANGES` and knows `FACTS`. Its methods that yield are steps of the room's script."""

    def __init__(self, loaders, clip, calls=None, chat_s=0.2, resume=True, second_pass=None):
        settings = configured(BASE, resume_history=resume)
        store_memories(settings)
        self.chat = Model(calls)
        self.room = Room(rate=RATE, paced=False)
        jobs = VirtualJobs(self.room, {"stt": 0.15, "tts": 0.06, None: chat_s})
        resources = SessionResources(settings, self.room, *loaders, second_pass=second_pass, jobs=jobs)
        self.loop = Loop(resources, lambda: self.chat, PlainScreen())
        self.assistant = self.loop._assistant
        self.timers = self.assistant.timers
        self._clip = clip

    def play(self, *steps):
        def script():
            yield from self.room.wait(1.5)
            for step in steps:
                yield from step
            yield from self.settles()

        self.room.script = script()
        self.loop.run(keyboard=False, done=lambda: self.room.finished)

    def until(self, condition):
        while not condition():
            assert self.room.now < PATIENCE_S, "it never happened"
            yield

    def says(self, text, down_db=0):
        yield from self.room.say(read_audio(self._clip(text), RATE), down_db)

    def goes_on(self, text):
        """The user says more as soon as the reply has begun to sound."""
        yield from self.until(self.reply_sounds)
        yield from self.says(text)

    def reply_sounds(self):
        reply = self.loop.session.reply
        return reply and reply.said and not reply.track.held

    def settles(self):
        yield from self.until(lambda: self.loop.session.is_idle)
        yield from self.room.wait(1)
        yield from self.until(lambda: self.loop.session.is_idle)

    @property
    def replies(self):
        """The replies that were not cut short."""
        return [report.reply for report in self.loop.reports if not report.interrupts]

    @property
    def memories(self):
        """The facts, the history and the stored history."""
        return self.assistant.facts.all(), self.assistant.history.exchanges, stored_exchanges()


def store_memories(settings):
    user_facts(settings).remember(*FACTS)
    history = History(20)
    history.exchanges = EXCHANGES
    history.save(history_file())


def stored_exchanges():
    return [Exchange(**each) for each in json.loads(history_file().read_text())["exchanges"]]


def without_sister(memories):
    first, _sister, last = memories
    return [first, last]


@pytest.fixture
def begin(loaders, clip, monkeypatch):
    def storing_assistant(*arguments, stores):  # in a simulated room it would store nothing
        return Assistant(*arguments, stores=True)

    monkeypatch.setattr("talk.assistant.loop.Assistant", storing_assistant)
    return lambda **options: Story(loaders, clip, **options)


def test_cancel_the_timer_for_the_bread(begin):
    story = begin()
    eggs = story.timers.start(300, "eggs")
    story.timers.start(600, "bread")
    story.play(story.says("Please cancel the timer."), story.goes_on("For the bread."))
    assert story.timers.running == [eggs]
    assert story.replies == ["I have cancelled the timer for 10 minutes (bread)."]
    assert [exchange.assistant for exchange in stored_exchanges()[3:]] == story.replies


def test_a_timer_that_ran_out_while_it_was_cancelled_rings(begin):
    story = begin()
    story.timers.start(600, "bread")

    def starts_eggs():
        story.timers.start(1.5, "eggs")
        yield

    story.play(story.says("Please cancel the timer."), starts_eggs(), story.goes_on("For the bread."))
    assert story.loop.reports[0].unspoken.endswith("(eggs).")
    assert story.replies[-1].endswith("(eggs) is done.")
    assert story.timers.running == []


@pytest.mark.parametrize("resume", [True, False])
def test_forget_everything_about_my_sister(begin, resume):
    story = begin(resume=resume)
    story.play(story.says("Forget everything."), story.goes_on("About my sister."))
    kept = without_sister(EXCHANGES)
    assert story.memories == (without_sister(FACTS), kept if resume else [], kept)


def test_two_take_backs_in_a_row(begin):
    story = begin()
    story.play(story.says("Forget everything."), story.goes_on("About my sister."), story.goes_on("In the story."))
    assert [report.tools for report in story.loop.reports] == [["forget"], ["forget"], []]
    *earlier, turn = story.chat.asked[-1]
    assert earlier == [text for exchange in EXCHANGES for text in (exchange.user, exchange.assistant)]
    assert words(turn) == words("Forget everything about my sister in the story")
    whole = [*EXCHANGES, Exchange(turn, ANSWER)]
    assert story.memories == (FACTS, whole, whole)


def test_a_fact_that_was_replaced_comes_back_in_its_place(begin):
    story = begin()

    story.assistant.facts.remember("name = Bo", "city = Oslo")
    story.play(story.says("Remember that my name is John."), story.goes_on("No wait, don't."))
    assert story.assistant.facts.all() == [*FACTS, "name = Bo", "city = Oslo"]


@pytest.mark.parametrize("text", ["Forget everything.", "Please cancel the timer.", "Set a timer for two minutes."])
def test_no_wait_dont(begin, text):
    story = begin()
    timers = [story.timers.start(300, "eggs"), story.timers.start(600, "bread")]
    story.play(story.says(text), story.goes_on("No wait, don't."))
    assert story.memories == (FACTS, EXCHANGES, EXCHANGES)
    assert story.timers.running == timers
    assert (story.replies, story.chat.asked) == (["I have undone that."], [])


def test_forget_that_no_wait_dont(begin):
    story = begin()
    remembers = story.says("Remember that I like apples.")
    story.play(remembers, story.settles(), story.says("Forget that."), story.goes_on("No wait, don't."))
    assert story.loop.reports[1].tools == ["forget"]
    assert story.assistant.facts.all() == [*FACTS, "I like apples."]


def test_calling_off_is_not_itself_called_off(begin):
    story = begin()
    story.play(story.says("Forget everything."), story.goes_on("No wait, don't."), story.goes_on("Don't do that."))
    assert story.assistant.facts.all() == FACTS


def test_a_bare_stop_or_a_later_no_undoes_nothing(begin):
    story = begin()
    hushed = [story.says("Set a timer for two minutes."), story.goes_on("Hold on, please."), story.settles()]
    heard_out = [story.says("Forget everything."), story.settles(), story.says("No wait, don't.")]
    story.play(*hushed, *heard_out)
    assert (len(story.timers.running), story.assistant.facts.all()) == (1, [])


@pytest.mark.parametrize("chat_s", [0.2, 3], ids=["before", "after"])
def test_a_tool_call_that_comes_before_or_after_the_take_back(begin, chat_s):
    story = begin(calls={"egg": ToolCall("set_timer", '{"seconds": 60}')}, chat_s=chat_s)
    is_answering = story.until(lambda: story.loop.session.reply)
    story.play(story.says("Tell me when to take out the egg."), is_answering, story.says("And the toast."))
    assert story.loop.reports[0].tools == (["set_timer"] if chat_s < 1 else [])
    assert story.timers.running == []
    assert [(exchange.assistant, exchange.steps) for exchange in stored_exchanges()[3:]] == [(ANSWER, [])]


def test_an_edit_of_the_facts_file_outlasts_a_take_back(begin):
    story = begin()

    def edits():
        yield from story.until(story.reply_sounds)
        with story.assistant.facts.path.open("a") as file:
            file.write("city = Oslo\n")

    story.play(story.says("Forget everything."), edits(), story.goes_on("About my sister."))
    assert story.assistant.facts.all() == [*without_sister(FACTS), "city = Oslo"]


@pytest.mark.parametrize("is_taken_back", [False, True])
def test_the_process_ends_in_between(begin, is_taken_back):
    """What was done stands until it is taken back, and the two files agree either way."""
    story = begin()

    def ends():
        going_on = story.goes_on("About my sister, who lives in the north of the country.")
        for _ in going_on:
            if story.loop.reports if is_taken_back else story.reply_sounds():
                raise KeyboardInterrupt
            yield

    with suppress(KeyboardInterrupt):
        story.play(story.says("Forget everything."), ends())
    expected = (FACTS, EXCHANGES) if is_taken_back else ([], EXCHANGES[2:])
    assert (story.assistant.facts.all(), stored_exchanges()) == expected


def test_through_the_command(chat, clip):
    store_memories(BASE)
    said = ["--sim", clip("Forget everything."), "--sim-barge", clip("About my sister."), "--sim-barge-after-ms", 50]
    result = run("loop", "--chat-url", chat.url, "--resume", *said, "--sim-again", clip("What is the moon made of?"))
    assert "interrupts 1" in result.stderr.splitlines()[-1]
    system, *history, _question = (message["content"] for message in chat.requests[-1]["messages"])
    assert system.endswith("- My dog is called Rex.\n- I drink tea.")
    assert history == ["What is my dog called?", "Rex.", "Who wrote Hamlet?", "Shakespeare."]


class HearsTwenty:
    """A second pass that always hears the same."""

    def load(self):
        pass

    def expect(self, parts):
        pass

    def can_revise(self, parts):
        return True

    def revise(self, parts, cancel, reply):
        better = "Set a timer for twenty minutes."
        return [part._replace(transcript=replace(part.transcript, text=better)) for part in parts]


@pytest.mark.parametrize("late_s", [0, 0.9, 8], ids=["before the end", "during the reply", "after the reply"])
def test_the_answer_starts_again_if_the_second_pass_hears_something_else(loaders, clip, late_s, monkeypatch):
    story = Story(loaders, clip, second_pass=HearsTwenty())
    session, revisions = story.loop.session, []
    tell = session.tell
    monkeypatch.setattr(session, "tell", lambda event: (revisions.append if type(event) is Revision else tell)(event))

    def revision_comes():
        yield from story.until(lambda: revisions)
        yield from story.room.wait(late_s)
        session._jobs.post(lambda: tell(revisions[-1]))

    story.play(story.says("Set a timer for ten minutes."), revision_comes())
    assert [str(timer) for timer in story.timers.running] == ["timer for 20 minutes"]
    assert [exchange.user for exchange in story.assistant.history.exchanges][3:] == ["Set a timer for twenty minutes."]


def test_a_faint_turn_is_answered_only_once_the_user_claims_it(begin):
    story = begin()

    def says(text, down_db=0):
        yield from story.says(text, down_db)
        yield from story.room.wait(1)
        yield from story.settles()

    def has_replies(count):
        assert len(story.replies) == count
        yield

    faint = says("What is the capital of France?", down_db=12)
    story.play(says("Tell me a joke."), faint, has_replies(1), says("That was me."), has_replies(2))
    assert "France" in story.loop.reports[-1].text
