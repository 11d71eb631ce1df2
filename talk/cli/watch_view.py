"""Puts a snapshot of the conversation into words. A status bar runs this often, so it imports little."""

from typing import NamedTuple

from talk.agents import snapshot
from talk.agents.snapshot import Line, Snapshot
from talk.notices import printable
from talk.session.controls import is_muted

QUOTED_CHARACTERS = 40
LINE_FORMS = {
    "turn": "{text} → {agent}",
    "doubtful": "Maybe someone else: {text} → {agent}",
    "held": "Not passed on yet: {text}",
    "unaddressed": "Maybe for another agent: {text} → {agent}",
    "withdrawn": "Taken back from {agent}: {text}",
    "reply": "{agent}: {text}",
    "remark": "[talk] {text}",
}


class View(NamedTuple):
    """All that there is to show."""

    snapshot: Snapshot
    is_muted: bool

    @staticmethod
    def now() -> View:
        return View(snapshot.load(), is_muted())

    @property
    def state(self) -> str:
        """One word. Being muted or asleep matters more than anything else."""
        if self.is_muted:
            return "muted"
        return "asleep" if self.snapshot.is_asleep else self.snapshot.activity

    @property
    def queued(self) -> list[str]:
        """A phrase for each agent's turns or replies that wait."""
        phrases = []
        for agent in self.snapshot.agents:
            if agent.kept_turns:
                phrases.append(f"{_counted(agent.kept_turns, 'turn', 'turns')} for {agent.name}")
            if agent.queued_replies:
                phrases.append(f"{_counted(agent.queued_replies, 'reply', 'replies')} from {agent.name}")
        return phrases

    def described(self) -> dict[str, object]:
        """Returns the fields for --json."""
        return {
            "state": self.state,
            "agent": self.snapshot.agent,
            "live_words": self.snapshot.live_words,
            "agents": [agent._asdict() for agent in self.snapshot.agents],
        }


def _counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"


def transcript_line(line: Line) -> str:
    return printable(LINE_FORMS[line.kind].format(agent=line.agent, text=line.text))


def one_line(view: View) -> str:
    """Returns a line such as `talk: listening · Iris · queued: 1 turn for Iris · “Run the tests.”`."""
    current = view.snapshot
    parts = [f"talk: {view.state}", current.agent]
    if view.queued:
        parts.append(f"queued: {', '.join(view.queued)}")
    turns = [line.text if line.kind == "turn" else "" for line in current.lines if line.kind != "reply"]
    words = current.live_words or (turns[-1] if turns and current.agents else "")
    if len(words) > QUOTED_CHARACTERS:
        words = f"…{words[-QUOTED_CHARACTERS:]}"
    if words:
        parts.append(f"“{words}”")
    # tmux would take what follows a `#` for a style or a format.
    return printable(" · ".join(filter(None, parts))).replace("#", "♯")
