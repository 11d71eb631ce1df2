"""Builds the prompt from facts, history and knowledge, and answers a turn by a built-in command or the chat model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talk.assistant.builtin_commands import BuiltinCommand, BuiltinCommands, undo_command
from talk.assistant.chat.protocol import Chat, Message, ToolCall, ToolChat, ToolsRefused
from talk.assistant.chat.tool_markup import without_tool_markup
from talk.assistant.memory.facts import Facts, gives_away
from talk.assistant.memory.history import Exchange, History, forget_in_file, read_exchanges, write_exchanges
from talk.assistant.timers import Timers
from talk.assistant.toolbox import Toolbox
from talk.assistant.tools import Tools
from talk.assistant.undo import Store, UndoLog
from talk.cancel import Cancel
from talk.paths import user_folder, user_path
from talk.settings.assistant import AssistantSettings
from talk.turn.intents import Intents

if TYPE_CHECKING:
    from talk.assistant.knowledge.search import Knowledge

FACTS_HEADING = "Facts about the user, in their own words:"
PASSAGES_HEADING = "Passages from my files, to use if they help:"
RESULTS_HEADING = "This has been done for my request, so just tell me:"


@dataclass(frozen=True)
class Sources:
    """Where the passages that the chat model was shown come from."""

    places: list[str]


def user_facts(settings: AssistantSettings) -> Facts:
    named = settings.facts_file
    return Facts(user_path(named) if named else user_folder("data") / "facts.txt")


def history_file() -> Path:
    return user_folder("state") / "history.json"


class Assistant:
    """Holds what lasts from turn to turn: the history, the facts, the timers and the knowledge."""

    def __init__(
        self,
        settings: AssistantSettings,
        chat: Callable[[], Chat],
        intents: Intents,
        now: Callable[[], float],
        stores: bool,
    ) -> None:
        """It saves the history only if `stores` is true, as a simulation's must not replace the user's own."""
        self._settings = settings
        self._chat = chat
        self._stores = stores
        self.history = History(settings.history)
        self.facts = user_facts(settings)
        self.timers = Timers(now)
        self.toolbox = Toolbox(Tools(self.timers))
        self._commands = BuiltinCommands(intents, self.facts, self.timers)
        self._last_command: BuiltinCommand | None = None
        self.talked_over: UndoLog | None = None  # of the last turn, if it acted and the user spoke over its reply
        self.facts.all()  # a bad file is told of now, not at the first turn
        if settings.resume_history:
            self.history.load(history_file())
        self._knowledge: Knowledge | None = None
        if settings.knowledge:
            from talk.assistant.knowledge.search import load_knowledge

            self._knowledge = load_knowledge(settings)

    def respond(
        self, text: str, steps: Sequence[Message], cancel: Cancel
    ) -> Iterator[str | ToolCall | BuiltinCommand | Sources]:
        """Yields the built-in command that the turn asks for, or else the sources and the chat model's text and calls.

        `steps` are this turn's tool calls and results so far. This runs off the session's thread, perhaps before the
        turn is over, and so changes nothing.
        """
        chat = self._chat()
        tool_chat = self._tool_chat()
        if not steps:
            as_tool = self._settings.tools and not tool_chat
            command = undo_command(text, self.talked_over) or self._commands.find(text, self._last_command, as_tool)
            if command:
                yield command
                return
        passages = self._knowledge.search(text) if self._knowledge else []
        yield Sources([passage.source for passage in passages])
        # What changes least comes first, so that a server's prefix cache holds. Passages change with every turn.
        quoted = "".join(f"[{passage.source}]\n{passage.text}\n\n" for passage in passages)
        preface = f"{PASSAGES_HEADING}\n\n{quoted}" if quoted else ""
        if steps and not tool_chat:  # the server has refused them part-way, and nothing must be done twice
            results = "".join(f"- {step['content']}\n" for step in steps if step["role"] == "tool")
            preface += f"{RESULTS_HEADING}\n{results}\n"
            steps = ()
        messages = self._system_messages() + self.history.messages(text, steps, bool(tool_chat), preface)
        if not tool_chat:
            yield from (each for each in without_tool_markup(chat.reply(messages, cancel)) if isinstance(each, str))
            return
        try:
            yield from without_tool_markup(tool_chat.act(messages, self.toolbox.schemas, cancel))
        except ToolsRefused:
            yield from self.respond(text, steps, cancel)

    def warm_up(self, cancel: Cancel) -> Iterator[None]:
        """Does now what the first turn would wait for: the schemas, and a hosted model's reading of its prompt."""
        tool_chat = self._tool_chat()
        if tool_chat and self.toolbox.schemas and not self._settings.chat_url:
            messages = self._system_messages() + self.history.messages("Hello.")
            next(tool_chat.act(messages, self.toolbox.schemas, cancel), None)
        yield

    def new_undo_log(self) -> UndoLog:
        """Returns an empty log over all that a turn can change. A new tool's state belongs in this list."""
        stores: list[Store[Any]] = [
            Store(lambda: self.timers.running, self.timers.set_running),
            Store(self.facts.lines, self.facts.write),
            Store(lambda: self.history.exchanges, partial(setattr, self.history, "exchanges")),
            Store(lambda: self.history.unanswered, partial(setattr, self.history, "unanswered")),
        ]
        if self._stores:
            path = history_file()
            stores.append(Store(partial(read_exchanges, path), partial(write_exchanges, path)))
        return UndoLog(stores)

    def record(self, exchange: Exchange, command: BuiltinCommand | None = None) -> None:
        """Adds the exchange to the history, unless the command that answered it is private."""
        self._last_command = command
        self.talked_over = None
        if not (command and command.is_private):
            self.history.add(exchange)

    def forget_in_history(self, facts: Sequence[str]) -> None:
        """Drops the exchanges that repeat a fact, or they would go on telling the server, also after `--resume`."""

        def repeats_a_fact(text: str) -> bool:
            return any(gives_away(text, fact) for fact in facts)

        self.history.drop(repeats_a_fact)
        if self._stores and facts:
            forget_in_file(history_file(), repeats_a_fact)

    def save(self) -> None:
        if self._stores and self.history.exchanges:
            self.history.save(history_file())

    def _tool_chat(self) -> ToolChat | None:
        """Returns the chat model if it is to be shown the tools, and otherwise None."""
        chat = self._chat()
        return chat if self._settings.tools and isinstance(chat, ToolChat) and chat.calls_tools else None

    def _system_messages(self) -> list[Message]:
        paragraphs = []
        if self._settings.system:
            paragraphs.append(self._settings.system)
        if facts := self.facts.all():
            paragraphs.append(FACTS_HEADING + "".join(f"\n- {fact}" for fact in facts))
        if not paragraphs:
            return []
        return [{"role": "system", "content": "\n\n".join(paragraphs)}]
