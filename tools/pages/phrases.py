"""The page of all that a user can say, from the table in `talk/text/control_words.py`."""

from pages.markdown import code, code_block, document, paragraph, quoted_list, table
from talk.audio.cues import SIGNALS
from talk.settings import Settings
from talk.text import control_words as words
from talk.turn.attention import QUESTION_STANDS_S
from talk.turn.timing import THINKING_WAIT_S

EFFECTS = {
    "sleep": "`talk` [ignores all other speech](listening.md#sleep) until you wake it.",
    "wake": "It listens again.",
    "mute": "The microphone closes, and only `talk unmute` opens it again.",
    "scratch": "It [withdraws](listening.md#taking-words-back) your last sentence or turn.",
    "repeat": "It repeats the last reply.",
    "readback": "It reads your last turn back.",
    "faster": "It speaks faster for the rest of the session.",
    "slower": "It speaks more slowly for the rest of the session.",
    "louder": "It speaks louder for the rest of the session.",
    "quieter": "It speaks more quietly for the rest of the session.",
    "skip": "The reply goes on with its next sentence.",
    "me": "It takes [a voice that it doubted](listening.md#other-people) for yours. If there was none, this is a turn.",
    "help": "It lists the controls.",
    "who": "It names the agents, and says which are working or waiting.",
}
SOUNDS = {
    "heard": "Your words are kept for an agent that is working.",
    "delivered": "A turn that you had kept open has been delivered.",
    "muted": "The microphone is muted.",
    "unmuted": "The microphone is open again.",
    "ended": "The session has ended.",
    "asleep": "`talk` has gone to sleep.",
    "awake": "It has woken, or has heard the wake phrase.",
    "scratched": "Your words are withdrawn.",
    "done": "It has carried out any other control.",
    "refused": "The control had nothing to act on.",
}
NOTE_COUNTS = {2: "Two", 3: "Three"}
OWN_PHRASES = """
control_phrases:
  sleep: a dormir, duérmete
  wake: despierta
"""


def page() -> str:
    return document(
        "What you can say",
        "`talk` acts on these phrases itself, both with an agent and in `talk loop`. All other speech is passed on.",
        *_ending(),
        *_controls(),
        *_stopping(),
        *_thinking(),
        "## What the sounds mean",
        "A beep means that it is your turn. The other sounds confirm what you have said or done.",
        table(("Sound", "Meaning"), map(_sound_row, SIGNALS)),
        paragraph(
            """You can also [address one of several agents](agents.md#several-agents),
            [approve a command](agents.md#approving-by-voice), and ask `talk loop` for
            [timers and facts](loop.md#timers-and-facts)."""
        ),
    )


def _ending() -> list[str]:
    (phrase,) = Settings.stop_phrases
    return [
        "## To end the session",
        paragraph(
            f"""Say "{phrase}ing" or "{phrase}", or one of your own `stop_phrases`. It counts when it is all that you
            say or your last sentence, and polite words may surround it, as in "I want to {phrase}ing now". Any words
            before it still reach the agent. "Make the worker {phrase}ing to Redis" is an ordinary instruction."""
        ),
    ]


def _controls() -> list[str]:
    rows = [(quoted_list(phrases), EFFECTS[name], code(name)) for name, phrases in words.CONTROLS.items()]
    return [
        "## Controls",
        paragraph(
            """A control works at once, even while the agent is busy or a reply plays. It counts only when it is all
            that you say, so "make the thread go to sleep" is an ordinary instruction. The odd spellings are what a
            recognizer makes of "mute". If a single word is misheard, use a longer wording."""
        ),
        table(("Say", "What happens", "Name"), rows),
        paragraph(
            f"""For {QUESTION_STANDS_S:g} s after a question, a control that was named in the question counts as your
            answer instead, and so do these: {quoted_list(words.ANSWERS)}."""
        ),
        paragraph(f"These words may come before a control: {quoted_list(words.LEAD_IN)}."),
        paragraph(f"These may follow it: {quoted_list(words.CONTROL_TAIL)}."),
        "You can add wordings in any language to the settings file, under the names above. `talk` answers in English.",
        code_block(OWN_PHRASES),
    ]


def _stopping() -> list[str]:
    rows = [
        ("Ask for quiet", quoted_list(words.SILENCE)),
        ("Call the work off", quoted_list(words.CANCEL)),
        ("Object to it", quoted_list(words.OBJECT)),
    ]
    return [
        "## To stop a reply or the agent",
        paragraph(
            """A sentence that opens with one of these ends the reply at once. With
            [the hooks](agents.md#the-hooks), it also blocks the next tool call of an agent that is working, and
            refuses a permission prompt. The session goes on."""
        ),
        table(("To", "Say"), rows),
        paragraph(f"These end a reply too, but do not count as a stop for the agent: {quoted_list(words.CORRECT)}."),
        paragraph(f"These refuse a permission prompt too: {quoted_list(words.DENY)}."),
        paragraph(
            f"""A reply plays on after "okay", "yeah", "got it" and the like, and after these:
            {quoted_list(words.MURMUR)}."""
        ),
    ]


def _thinking() -> list[str]:
    return [
        "## To take your time",
        paragraph(
            f"""If your last words are one of these, your turn stays open until you go on, for up to
            {THINKING_WAIT_S:g} s of quiet: {quoted_list(words.THINK)}."""
        ),
        paragraph(f"These do the same, but only as a clause of their own: {quoted_list(words.THINK_ALONE)}."),
        paragraph(f"These may follow either kind: {quoted_list(words.THINK_TAIL)}."),
    ]


def _sound_row(signal: str) -> tuple[str, str]:
    _level, notes = SIGNALS[signal]
    return _described(notes), SOUNDS[signal]


def _described(notes: list[int]) -> str:
    if len(notes) == 1:
        return f"One short note, at {notes[0]} Hz"
    if notes[0] == notes[-1]:
        return f"{NOTE_COUNTS[len(notes)]} equal notes"
    direction = "rising" if notes[0] < notes[-1] else "falling"
    return f"{NOTE_COUNTS[len(notes)]} {direction} notes, from {notes[0]} to {notes[-1]} Hz"
