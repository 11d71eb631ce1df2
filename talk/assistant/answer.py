"""The answer to one turn: rounds of the chat model and its tools, written into one reply."""

from collections.abc import Callable
from functools import partial

from talk.assistant.assistant import Assistant, Sources
from talk.assistant.builtin_commands import BuiltinCommand
from talk.assistant.chat.protocol import Message, ToolCall
from talk.assistant.memory.history import Exchange
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.tts.reply import Reply

MOST_ROUNDS = 4  # of tool calls


class Answer:
    """Starts at once, but does nothing besides writing until it is released, as the turn may yet go on."""

    def __init__(
        self, text: str, reply: Reply, jobs: Jobs, assistant: Assistant, on_tool: Callable[[str], None]
    ) -> None:
        self.text, self.reply = text, reply
        self._jobs, self._assistant, self._on_tool = jobs, assistant, on_tool
        self.sources: list[str] = []
        self._open = text  # the part of the turn that no errand has dealt with
        self._steps: list[Message] = []
        self._errand: BuiltinCommand | None = None
        self._undo: Callable[[], None] | None = None
        self._rounds = 0
        self._released = False
        self._ask()

    def release(self) -> None:
        self._released = True
        self._act()

    def record(self) -> None:
        self._assistant.record(Exchange(self._open, " ".join(self.reply.said), self._steps), self._errand)

    def take_back(self) -> None:
        """The user was only going on, so the whole turn will come again, and must not set its timer twice."""
        if self._undo:
            self._undo()

    def _ask(self) -> None:
        self._written, self._errand, self._due = "", None, False
        self._calls: list[ToolCall] = []
        work = partial(self._assistant.respond, self._open, tuple(self._steps))
        self.reply.source = self._jobs.start(None, work, self._take, self._round_over, self.reply.finish)

    def _take(self, item: str | ToolCall | BuiltinCommand | Sources) -> None:
        match item:
            case str():
                self._written += item
                self.reply.write(item)
            case ToolCall():
                self._calls.append(item)
            case BuiltinCommand():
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
            self._undo = self._undo or self._assistant.checkpoint()
            if self._errand:
                self._run_errand(self._errand)
            else:
                self._run_calls()
        except TalkError as error:
            self.reply.write("I could not do that.")
            self.reply.finish(error)

    def _run_errand(self, errand: BuiltinCommand) -> None:
        if errand.name != "ask_length":
            self._on_tool(errand.name)
        self.reply.write(f"{errand.run()} ")
        self._assistant.forget_in_history(errand.forgets)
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
        self._steps += self._assistant.toolbox.run(self._calls, self._written.strip())
        self._ask()
