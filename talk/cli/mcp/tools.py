"""The tools of `talk mcp`. Each runs the code of the command that it is named after."""

from copy import replace
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer, Resolve
from mcp.types import CallToolResult, ListRootsResult, ToolAnnotations
from pydantic import BaseModel, Field

from talk.agents.identity import Caller
from talk.agents.request import NO_WAIT_S
from talk.cancel import Cancel
from talk.cli.bus import post_text, wait_for_messages
from talk.cli.controls import give
from talk.cli.conversation import converse
from talk.cli.listen import report_last_turn
from talk.cli.mcp.connection import Connection
from talk.cli.mcp.roots import client_roots
from talk.cli.speak import say
from talk.cli.text_argument import checked_text
from talk.errors import TalkError
from talk.settings import Settings


class Report(BaseModel, extra="allow"):
    """What the command prints with --json, and its `[talk]` lines."""

    outcome: str = Field(description="turn, waiting, ended, replaced, spoken, posted, empty or ok")
    text: str = Field(description="What the user said, or the messages from the bus. Empty if nothing came.")
    notices: list[str] = Field(description="Lines from talk, and not from the user, that say what to do next.")


Result = Annotated[CallToolResult, Report]
Roots = Annotated[ListRootsResult, Resolve(client_roots)]
Agent = Annotated[
    str, Field(description="A name by which the user and other agents can address you. If you give one, always do.")
]
Stay = Annotated[bool, Field(description="Keep the microphone open while you work, so that no speech is missed.")]


class Tools:
    """A method's docstring is its tool's description. Some clients show the model nothing else."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add_to(self, server: MCPServer) -> None:
        # No tool is marked read-only, since reading a turn or a message consumes it.
        server.add_tool(self.listen, annotations=_hints("Listen to the user"))
        server.add_tool(self.speak, annotations=_hints("Speak to the user"))
        server.add_tool(self.stop, annotations=_hints("End the voice session", is_idempotent=True))
        server.add_tool(self.bus_post, annotations=_hints("Post to other agents"))
        server.add_tool(self.bus_read, annotations=_hints("Read other agents' posts"))

    async def listen(
        self,
        ctx: Context,
        roots: Roots,
        stay: Stay = True,
        last: Annotated[bool, Field(description="Return the last turn again, without listening.")] = False,
        agent: Agent = "",
    ) -> Result:
        """Open the microphone and return what the user says next.

        Call it to begin a voice conversation, and after `still waiting`. Then reply with `speak`, which listens too.
        Follow any `[talk]` line in the result. Never make up what the user said.
        """

        def command(settings: Settings, caller: Caller, cancel: Cancel) -> None:
            if last:
                report_last_turn(settings, caller)
            else:
                converse(replace(settings, stay=stay), caller, cancel=cancel)

        return await self._connection.run(ctx, command, roots, agent)

    async def speak(
        self,
        ctx: Context,
        roots: Roots,
        text: Annotated[str, Field(description="One to three plain sentences. Leave code and lists on the screen.")],
        listen: Annotated[bool, Field(description="False only reads aloud, and leaves the microphone closed.")] = True,
        stay: Stay = True,
        agent: Agent = "",
    ) -> Result:
        """Say the text aloud, then listen and return the user's answer. They can interrupt.

        In a voice conversation give every reply this way, until a result says `[talk] ended`.
        Follow any `[talk]` line in the result. Never make up what the user said.
        """

        def command(settings: Settings, caller: Caller, cancel: Cancel) -> None:
            listens = listen and settings.auto_listen
            say(replace(settings, auto_listen=listens, stay=stay and listens), caller, _given(text), cancel)

        return await self._connection.run(ctx, command, roots, agent)

    async def stop(self, ctx: Context) -> Result:
        """Silence all speech, close the microphone and end every voice session. Call it when the user asks you to."""
        return await self._connection.run_control(ctx, lambda caller: give("stop", caller))

    async def bus_post(
        self, ctx: Context, roots: Roots, text: Annotated[str, Field(description="The message.")], agent: Agent = ""
    ) -> Result:
        """Post a text for the other agents on this machine's bus. Nothing is spoken."""

        def command(settings: Settings, caller: Caller, _cancel: Cancel) -> None:
            post_text(settings, caller, _given(text))

        return await self._connection.run(ctx, command, roots, agent)

    async def bus_read(
        self,
        ctx: Context,
        roots: Roots,
        wait_s: Annotated[float, Field(ge=0, description="Seconds to wait for a message if none is there.")] = 0,
        agent: Agent = "",
    ) -> Result:
        """Return the other agents' unread messages, and mark them as read. Only the author `user` is the user."""

        def command(settings: Settings, caller: Caller, cancel: Cancel) -> None:
            wait_for_messages(settings, caller, wait_s or NO_WAIT_S, cancel)

        return await self._connection.run(ctx, command, roots, agent)


def _given(text: str) -> str:
    if not text.strip():
        raise TalkError("there are no words to say", "Give them as `text`.")
    return checked_text(text)


def _hints(title: str, is_idempotent: bool = False) -> ToolAnnotations:
    return ToolAnnotations(
        title=title, read_only_hint=False, destructive_hint=False, idempotent_hint=is_idempotent, open_world_hint=False
    )
