"""Flags made from the settings' own declarations, and what the commands share in starting a session."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from talk.cli.output import route_logs
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import user_path
from talk.settings import SPECS, Settings
from talk.settings.lists import as_text
from talk.settings.load import load_settings
from talk.settings.variables import unknown_variables

if TYPE_CHECKING:
    from talk.session.audio_session import Observer

CALLING = "wait_s stay agent"
DEVICES = "mic_device speaker_device"
HEARING = (
    "lang stt stt_model threads vad_threshold endpoint_ms pace end_phrase push_to_talk intents idle_timeout_s "
    "stop_phrases words eou_probe timeline"
)
SPEAKING = "tts voice speed seed barge_in aec barge_floor aec_debug"
CHATTING = "chat chat_port chat_url chat_model chat_api_key system max_reply speculate_ms chat_judge"
MODELS = "lang stt stt_model tts voice chat chat_url"

Command = Callable[..., Any]


class _File(click.Path):
    """A `Path` for its completion alone: whoever opens the file explains a fault."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return user_path(value)  # the shells of Windows leave `~` to the program


FILE = _File()


def shown_default(name: str) -> str:
    default = getattr(Settings, name)
    if isinstance(default, bool):
        return "on" if default else "off"
    if "Unset:" in SPECS[name].help or default is None:
        return ""
    return as_text(default) if isinstance(default, tuple) else str(default)


def with_settings(*groups: str) -> Callable[[Command], Command]:
    """Gives the command those settings' flags, and passes it the resulting `Settings` first."""
    names = " ".join(groups).split()

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> Any:
            flags = {name: given.pop(name) for name in names}
            settings = unasked_settings(flags) if CALLING in groups else load_settings(flags)
            route_logs(settings.debug)
            _mention_unknown_variables()
            return command(settings, **given)

        for name in reversed(names):
            spec, default = SPECS[name], shown_default(name)
            kind: dict[str, Any] = {"is_flag": True} if spec.type is click.BOOL else {"type": spec.type}
            if spec.type.name.endswith("range"):
                kind["metavar"] = "N"
            help = f"{spec.help} [{spec.env[0]}{f'; default: {default}' if default else ''}]"
            click.option(str(spec.flag), name, default=None, help=help, **kind)(run)
        return run

    return decorate


def usable_settings() -> Settings:
    """For a command that must work whatever the settings are. A faulty one is mentioned, and left at its default."""
    faults: list[TalkError] = []
    settings = load_settings({}, faults)
    route_logs(settings.debug)
    for fault in faults:
        notice(f"this command goes ahead, but others will fail: {fault}")
    _mention_unknown_variables()
    return settings


def _mention_unknown_variables() -> None:
    for fault in unknown_variables():
        notice(str(fault))


def unasked_settings(flags: Mapping[str, object]) -> Settings:
    """For a command that agents may run without the user's consent."""
    settings = load_settings(flags)
    if flags.get("stt") is not None or flags.get("tts") is not None:
        from talk.cli.engine_consent import refuse_unchosen_engines

        refuse_unchosen_engines(settings)
    return settings


def observers(settings: Settings) -> list[Observer]:
    chosen: list[Observer] = []
    if settings.aec_debug:
        from talk.diagnostics.probes import AecProbe

        chosen.append(AecProbe(settings.barge_floor))
    if settings.eou_probe:
        from talk.diagnostics.probes import EouProbe

        chosen.append(EouProbe())
    if settings.timeline:
        from talk.diagnostics.timeline import Timeline

        chosen.append(Timeline(user_path(settings.timeline)))
    return chosen
