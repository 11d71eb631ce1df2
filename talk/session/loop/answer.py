"""The answer to one turn: rounds of the chat model and its tools, written into one reply."""

from collections.abc import Callable
from functools import partial

from talk.assistant.errands import Errand
from talk.assistant.history import Exchange
from talk.assistant.mind import Mind, Sources
from talk.engines.protocols import Message, ToolCall
from talk.errors import TalkError
from talk.session.jobs import Jobs
from talk.session.reply import Reply

MOST_ROUNDS = 4  # of tool calls


class Answer:
    """Starts at once, but does nothing besides writing until it is released, as the turn may yet go on."""

    def __init__(self, text: str, reply: Reply, jobs: Jobs, mind: Mind, on_tool: Callable[[str], None]) -> None:
        self.text, self.reply = text, reply
        self._jobs, self._mind, self._on_tool = jobs, mind, on_tool
        self.sources: list[str] = []
        self._open = text  # the part of the turn that no errand has dealt with
        self._steps: list[Message] = []
        self._errand: Errand | None = None
        self._undo: Callable[[], None] | None = None
        self._rounds = 0
        self._released = False
        self._ask()

    def release(self) -> None:
        self._released = True
        self._act()

    def record(self) -> None:
        self._mind.record(Exchange(self._open, " ".join(self.reply.said), self._steps), self._errand)

    def take_back(self) -> None:
        """The user was only going on, so the whole turn will come again, and must not set its timer twice."""
        if self._undo:
            self._undo()

    def _ask(self) -> None:
        self._written, self._errand, self._due = "", None, False
        self._calls: list[ToolCall] = []
        work = partial(self._mind.respond, self._open, tuple(self._steps))
        self.reply.source = self._jobs.start(None, work, self._take, self._round_over, self.reply.finish)

    def _take(self, item: str | ToolCall | Errand | Sources) -> None:
        match item:
            case str():
                self._written += item
                self.reply.write(item)
            case ToolCall():
                self._calls.append(item)
            case Errand():
                self._errand = item
            case Sources():
                self.sources = item.places

    def _round_over(self) -> None:
        if self._calls or self._errand:
            self.reply.write(" ")  # lets a last sentence go to the voice
            self._due = True
            self._act()
        else:
            self.reply.finish()

    def _act(self) -> None:
        if not (self._released and self._due):
            return
        self._due = False
        try:
            self._undo = self._undo or self._mind.checkpoint()
            if self._errand:
                self._run_errand(self._errand)
            else:
                self._run_calls()
        except TalkError as error:
            self.reply.write("I could not do that.")
            self.reply.finish(error)

    def _run_errand(self, errand: Errand) -> None:
        if errand.name != "ask_length":
            self._on_tool(errand.name)
        self.reply.write(f"{errand.run()} ")
        self._mind.forget_in_history(errand.forgets)
        if errand.rest:
            self._open = errand.rest
            self._ask()
        else:
            self.reply.finish()

    def _run_calls(self) -> None:
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            raise TalkError("the chat model keeps calling tools and gives no answer", "Ask again, or use --no-tools.")
        for call in self._calls:
            self._on_tool(call.name)
        self._steps += self._mind.toolbox.run(self._calls, self._written.strip())
        self._ask()
