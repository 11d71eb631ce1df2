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
        self.text = text
        self.reply = reply
        self.sources: list[str] = []
        self._jobs = jobs
        self._assistant = assistant
        self._on_tool = on_tool
        self._request = text  # the part of the turn that no built-in command has dealt with
        self._steps: list[Message] = []  # the tool calls so far, and their results
        self._undo_log = assistant.new_undo_log()
        self._rounds = 0
        self._is_released = False
        # What the current round has brought.
        self._written = ""
        self._command: BuiltinCommand | None = None
        self._calls: list[ToolCall] = []
        self._action_is_due = False
        self._start_round()

    def release(self) -> None:
        """Lets the answer run its command or tools, now that the turn is over."""
        self._is_released = True
        self._act_if_due()

    def record(self, is_talked_over: bool) -> None:
        """Adds the turn to the history, with as much of the reply as was spoken, and saves that.

        A user who is talking over the reply may be about to call off what the turn did.
        """
        exchange = Exchange(self._request, " ".join(self.reply.said), self._steps)
        may_be_called_off = is_talked_over and self._can_be_called_off()
        with self._undo_log.recording():
            self._assistant.record(exchange, self._command)
            if may_be_called_off:
                self._assistant.talked_over = self._undo_log
            self._assistant.save()

    def take_back(self) -> None:
        """Undoes all that it did. The user was only going on, so the turn will come again and must not act twice."""
        self._undo_log.undo()

    def _can_be_called_off(self) -> bool:
        if self._command and self._command.name == "undo":  # a second "don't" only insists on the first
            return False
        has_asked = any("?" in word for word in self.reply.said)  # "no, don't" would be the answer
        return self._undo_log.has_changes and not has_asked

    def _start_round(self) -> None:
        """Asks the assistant, on another thread, for what comes next."""
        self._written = ""
        self._command = None
        self._calls = []
        self._action_is_due = False
        work = partial(self._assistant.respond, self._request, tuple(self._steps))
        self.reply.source = self._jobs.start(None, work, self._take, self._round_over, self.reply.finish)

    def _take(self, item: str | ToolCall | BuiltinCommand | Sources) -> None:
        match item:
            case str():
                self._written += item
                self.reply.write(item)
            case ToolCall():
                self._calls.append(item)
            case BuiltinCommand():
                self._command = item
            case Sources():
                self.sources = item.places

    def _round_over(self) -> None:
        if self._calls or self._command:
            self.reply.write(" ")  # lets a last sentence go to the voice
            self._action_is_due = True
            self._act_if_due()
        else:
            self.reply.finish()

    def _act_if_due(self) -> None:
        """Runs the round's command or tool calls, once the round is over and the answer has been released."""
        if not (self._is_released and self._action_is_due):
            return
        self._action_is_due = False
        try:
            with self._undo_log.recording():
                if self._command:
                    self._run_command(self._command)
                else:
                    self._run_calls()
        except TalkError as error:
            self.reply.write("I could not do that.")
            self.reply.finish(error)

    def _run_command(self, command: BuiltinCommand) -> None:
        if command.name != "ask_length":
            self._on_tool(command.name)
        self.reply.write(f"{command.run()} ")
        self._assistant.forget_in_history(command.forgets)
        if command.rest:
            self._request = command.rest
            self._start_round()
        else:
            self.reply.finish()

    def _run_calls(self) -> None:
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            raise TalkError("the chat model keeps calling tools and gives no answer", "Ask again, or use --no-tools.")
        for call in self._calls:
            self._on_tool(call.name)
        self._steps += self._assistant.toolbox.run(self._calls, self._written.strip())
        self._start_round()
