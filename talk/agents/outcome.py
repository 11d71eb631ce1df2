"""Describes how a `listen` or `speak` came out, and tells the agent what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

QUOTED_WORDS = 12
OLD_S = 120  # the agent is told the age of an older turn

# Why a turn is doubtful, so that the agent must ask before it acts on it.
MAYBE_SOMEONE_ELSE = "maybe someone else"
MAYBE_ANOTHER_AGENT = "maybe for another agent"

# Why a tool call is denied.
UNREAD = "unread"  # the user has said something, which comes with the denial
OPEN_TURN = "open turn"  # they are saying "stop", or have gone on for as long as a call may be held
BATCH = "batch"  # it was issued before the model had read their words, or an earlier denial
LOST_TURN = "lost turn"  # they have said something that nobody will read
WITHDRAWN = "withdrawn"  # they have taken back a turn that the agent had
SUBAGENT = "subagent"  # a subagent's call, for any of those reasons


class Outcome(NamedTuple):
    """How one command came out. Its fields, but for the last, are the keys that `--json` prints."""

    outcome: str  # turn, ended, waiting, replaced, spoken, written or empty; for a hook also denied
    text: str = ""  # one line for each turn
    # For ended: stop phrase, silence, long sleep or talk stop. For empty: timeout, if no message came.
    # For waiting: speaking, cut short, hearing, muted or asleep.
    # For turn and waiting also the doubt about the latest words, if there is one.
    reason: str | None = None
    interrupted_after: str | None = None  # the part of the reply that was said
    gaps: int = 0  # times that the speaker had to wait for the synthesizer
    said_before: bool = False  # some of the text is no answer to the reply, which came after it
    age_s: int = 0  # of the first turn
    continues: bool = False  # the text goes on from a turn that the agent already has
    unspoken: bool = False  # the reply was not said, because the user was going on
    segments: list[dict[str, str | float]] | None = None  # of a file alone: each sentence, with its times and language
    withdrawn: str = ""  # an earlier turn that the user has taken back
    doubtful: str = ""  # one line for each turn that may be in someone else's voice, and so is not in the text
    unfinished: bool = False  # the text may be half a thought, and no hook would hold the agent back
    unaddressed: str = ""  # one line for each turn that may be meant for another agent, and so is not in the text
    denial: str | None = None  # for the hook before a tool call: why that may not run

    @property
    def has_news(self) -> bool:
        """Whether it hands over turns, or tells of more than that the wait goes on."""
        return self.outcome != "waiting" or bool(self.doubtful or self.unaddressed)

    @property
    def heard(self) -> str:
        """All the words, whoever has said them, and to whom."""
        return "\n".join(filter(None, (self.text, self.doubtful, self.unaddressed)))


def advice(result: Outcome, again: str = "talk listen") -> Iterator[str]:
    """Yields the `[talk]` lines for an outcome; no two disagree. `again` is the command that goes on waiting."""
    if result.withdrawn:
        quoted = _last_words(result.withdrawn)
        yield f'withdrawn: the user takes back "{quoted}". Do not act on it, and tell them what you had already done.'
    if result.continues:
        unspoken = " Your text was not spoken." if result.unspoken else ""
        yield f"continued: these words go on from the user's last turn, so take the two as one.{unspoken}"
    if result.unfinished:
        yield (
            "may be unfinished: talk waited longer for the rest, and none came. "
            "If these words are only half a thought, ask before you change anything."
        )
    if result.interrupted_after is not None:
        yield _interruption(result, result.interrupted_after)
    elif result.said_before:
        yield "said earlier, while you were working. It is no answer to the reply that you have just spoken."
    if result.age_s > OLD_S and not result.said_before:
        yield f"said earlier, from {round(result.age_s / 60)} minutes ago."
    if result.doubtful:
        yield _doubt(result, again)
    if result.unaddressed:
        yield _unaddressed(result)
    match result.outcome, result.reason:
        case "waiting", _ if result.reason in (MAYBE_SOMEONE_ELSE, MAYBE_ANOTHER_AGENT):  # that line has said it
            pass
        case "ended", _ if result.text:
            yield f"ended ({result.reason}). Act on what the user said first; your reply will not listen."
        case "ended", _:
            yield f"ended ({result.reason}). Do not listen again."
        case "waiting", "speaking":
            yield f"still waiting: your text plays on, so do not say it again. For the answer, run `{again}`."
        case "waiting", "cut short":
            yield "still waiting: the time ran out during your text. Run the same command again to say the rest."
        case "waiting", "hearing":
            yield f"still waiting: the user is still talking, and nothing is lost. Say nothing yet; run `{again}`."
        case "waiting", "asleep":
            yield (
                "still waiting: the user has put talk to sleep. You need not keep polling, as what they say after "
                f"waking it is kept. Finish your work, and then wait with `{again}`."
            )
        case "waiting", _:
            why = "the microphone is muted" if result.reason else "no turn yet"
            yield f"still waiting: {why}. The session goes on; run `{again}`."
        case "replaced", _:
            yield "replaced by a newer command of this agent, which gets the next turn. Do not run this one again."
        case "empty", "timeout":
            yield "no message came."
        case "empty", _:
            yield "no speech was found in the file. If it has some, lower --vad-threshold."


def _doubt(result: Outcome, again: str) -> str:
    """Quotes the words that may be someone else's, and says what to do about them."""
    quoted = " ".join(result.doubtful.split())
    line = f'{MAYBE_SOMEONE_ELSE} said "{quoted}" Do not act on that'
    if result.outcome == "ended":
        return f"{line}."
    ignoring = "ignore it" if result.text else f"ignore it and run `{again}`"
    return f'{line}: ask first, and the user can answer "that was me". If it was plainly not for you, {ignoring}.'


def _unaddressed(result: Outcome) -> str:
    """Quotes the words that may be meant for another agent, and says what to do about them."""
    quoted = " ".join(result.unaddressed.split())
    line = f'{MAYBE_ANOTHER_AGENT}: the user said "{quoted}" Do not act on that'
    if result.outcome == "ended":
        return f"{line}; mention it in writing."
    return f"{line}: ask first whether it was meant for you."


def _interruption(result: Outcome, part_said: str) -> str:
    """Tells the agent where its reply was interrupted, by quoting the last words that were said."""
    where = f'after "{_last_words(part_said)}"' if part_said.strip() else "before the first word"
    line = f"interrupted {where}. The user did not hear the rest"
    if result.said_before:
        return f"{line}, and began to speak before your reply did; act on what they said."
    return f"{line}; answer what they said." if result.text else f"{line}."


def _last_words(text: str) -> str:
    words = text.split()
    quoted = " ".join(words[-QUOTED_WORDS:])
    return f"… {quoted}" if len(words) > QUOTED_WORDS else quoted
