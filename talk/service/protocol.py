"""The messages between a command and the service, and their form as JSON.

A command sends one action, in an `Envelope`. The service answers `Retry` or `Accepted`, then sends notices, and last
a result or a failure. Each reply is known by the name of its first field.
"""

from contextlib import suppress
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from talk.agents.messages import CommandMessage, Failure, Result
from talk.agents.outcome import Outcome
from talk.agents.request import MOST_CHARACTERS, Effect, Wants
from talk.errors import TalkError

PROTOCOL = 1  # raised when a message changes so that the other side would misread it; a new field does not

Json = dict[str, Any]


class Converse(NamedTuple):
    """A `Request`, without its settings."""

    text: str
    wants: str
    conversation: str
    is_aside: bool
    began: float
    tool_started: str = ""
    tool_finished: str = ""
    effect: str = ""
    asked_at: float = 0.0
    subagent: str = ""
    has_hooks: bool = False
    server_pid: int = 0


class ResumeStay(NamedTuple):
    """Opens the microphone again for an agent that stayed in the service that this one has replaced."""


class TranscribeFile(NamedTuple):
    file: str


class WriteSpeech(NamedTuple):
    file: str
    text: str


class LoadModels(NamedTuple):
    """Loads the models ahead of need, for `talk service start`."""


class AskLastTurn(NamedTuple):
    """Asks for the agent's last turn from another machine, which cannot read its record."""


class GiveControl(NamedTuple):
    """Gives a control such as stop from another machine, which cannot write the control files."""

    control: str


class ChangeSettings(NamedTuple):
    """The settings file has changed. The envelope has what it gives now."""

    before: Json  # what it gave until now


class AskStatus(NamedTuple):
    """Every version of the service understands this."""


class Quit(NamedTuple):
    """Every version of the service understands this."""


FileJob = TranscribeFile | WriteSpeech
Action = Converse | ResumeStay | FileJob | LoadModels | AskLastTurn | GiveControl | ChangeSettings | AskStatus | Quit
ACTION_NAMES: dict[type[Action], str] = {
    Converse: "call",
    ResumeStay: "resume",
    TranscribeFile: "transcribe",
    WriteSpeech: "write",
    LoadModels: "start",
    AskLastTurn: "last",
    GiveControl: "control",
    ChangeSettings: "settings",
    AskStatus: "status",
    Quit: "quit",
}


class Envelope(NamedTuple):
    """What goes with every action."""

    settings: Json | None = None  # those that differ from their defaults
    build: str = ""
    device_variables: dict[str, str] | None = None  # those that decide its sound server and its microphone
    guest: bool = False  # it comes from a client on another machine
    protocol: int = PROTOCOL
    is_urgent: bool = False  # it cannot wait for a pause in which to replace an older service


class Accepted(NamedTuple):
    accepted: bool = True


class Retry(NamedTuple):
    retry: str  # one of the four below
    staying: list[Json] | None = None  # with ANEW: the settings of each agent that stays


ALONE = "alone"  # do the work without the service
ANEW = "anew"  # this service has left, so start another
SOON = "soon"  # ask again in a moment
AT_SUCCESSOR = "at successor"  # another command is starting the service that takes this one's place


class Trace(NamedTuple):
    trace: str


class Done(NamedTuple):
    done: bool = True


class ServiceStatus(NamedTuple):
    pid: int
    build: str
    listening: list[str]
    speaking: list[str]


Response = CommandMessage | Accepted | Retry | Trace | Done | ServiceStatus
_RESPONSES: tuple[type[Response], ...] = get_args(Response)


class Receipt(NamedTuple):
    """A command's answer to a result: which of its turns it has passed on."""

    taken: str


class Cancelled(NamedTuple):
    """The command has got Ctrl-C."""

    cancel: bool = True


def malformed(what: str) -> TalkError:
    return TalkError(f"a message to or from the service has a bad `{what:.40}`", "Install the same talk everywhere.")


def write_request(action: Action, envelope: Envelope) -> Json:
    fields = {name: value for name, value in envelope._asdict().items() if value is not None}
    return {"action": ACTION_NAMES[type(action)], **action._asdict(), **fields}


def read_envelope(message: Json) -> Envelope:
    """The envelope is read apart from the action, since a newer command's action may have any form."""
    return _read(Envelope, message)


def read_action(message: Json) -> Action:
    kind = next((kind for kind, name in ACTION_NAMES.items() if name == message.get("action")), None)
    if kind is None:
        raise malformed("action")
    action: Action = _read(kind, message)
    if isinstance(action, Converse | WriteSpeech) and len(action.text) > MOST_CHARACTERS:
        raise malformed("text")
    if isinstance(action, Converse):
        asks_for_nothing = action.wants == "nothing" and not action.text
        if asks_for_nothing or action.wants not in get_args(Wants):
            raise malformed("wants")
        if action.effect not in get_args(Effect) or (action.effect and action.wants != "kept"):
            raise malformed("effect")
    return action


def write_response(response: Response) -> Json:
    if isinstance(response, Result):
        return {"outcome": response.outcome._asdict(), "turns": response.turns}
    return response._asdict()


def read_response(message: Json) -> Response | None:
    """Returns None for a response that only a later version knows."""
    kind = next((kind for kind in _RESPONSES if kind._fields[0] in message), None)
    response: Response | None = _read(kind, message) if kind else None
    if isinstance(response, Failure) and len(response.error) != 2:
        raise malformed("error")
    return response


def read_follow_up(message: Json) -> Receipt | Cancelled | None:
    """What a command sends after its request."""
    if "cancel" in message:
        return Cancelled()
    return Receipt(str(message["taken"])) if "taken" in message else None


def _read[T](kind: type[T], message: Json) -> T:
    """Makes a message of that kind, with each field of its declared type. Any other fields are passed over."""
    defaults = getattr(kind, "_field_defaults")  # noqa: B009 (mypy has no type for "any NamedTuple class")
    values = {}
    for name, declared in kind.__annotations__.items():
        if name not in message and name in defaults:
            continue
        try:
            values[name] = _as_type(message[name], declared)
        except KeyError, TypeError, OverflowError:
            raise malformed(name) from None
    return kind(**values)


def _as_type(value: object, declared: Any) -> object:
    """Returns a JSON value as the declared type, or raises TypeError. A mapping's values are not checked."""
    if isinstance(declared, UnionType):
        for alternative in get_args(declared):
            with suppress(TypeError):
                return _as_type(value, alternative)
    elif declared is Outcome and isinstance(value, dict):
        return _read(Outcome, value)
    elif declared is float and isinstance(value, int):  # JSON does not tell 1 from 1.0
        return float(value)
    elif get_origin(declared) is list and isinstance(value, list):
        return [_as_type(item, *get_args(declared)) for item in value]
    elif isinstance(value, get_origin(declared) or declared):
        return value
    raise TypeError
