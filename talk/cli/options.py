"""Makes a command's flags from the settings' own declarations, and loads the settings for it."""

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

# Groups of settings, by their names, that commands take as flags.
AGENT_SESSION = "wait_s stay agent"
DEVICES = "mic_device speaker_device"
HEARING = (
    "lang stt stt_model threads vad_threshold endpoint_ms pace end_phrase push_to_talk intents idle_timeout_s "
    "stop_phrases wake_phrase listen_to words eou_probe timeline"
)
SPEAKING = "tts voice speed seed barge_in aec barge_floor aec_debug"
CHATTING = "chat chat_port chat_url chat_model chat_api_key system max_reply speculate_ms chat_judge"
MODELS = "lang stt stt_model tts voice chat chat_url"

Command = Callable[..., Any]


class _File(click.Path):
    """A path that the shell can complete. It is not checked here, since whoever opens the file explains a fault."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return user_path(value)  # the shells of Windows leave `~` to the program


FILE = _File()


def shown_default(name: str) -> str:
    """Returns a setting's default as the help shows it, or "" if there is none or the help explains it."""
    default = getattr(Settings, name)
    if isinstance(default, bool):
        return "on" if default else "off"
    if "Unset:" in SPECS[name].help or default is None:
        return ""
    return as_text(default) if isinstance(default, tuple) else str(default)


def with_settings(*groups: str) -> Callable[[Command], Command]:
    """Gives the command those settings' flags, and passes it the resulting `Settings` first."""
    names = " ".join(groups).split()
    agents_run_it_unasked = AGENT_SESSION in groups

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> Any:
            flags = {name: given.pop(name) for name in names}
            settings = unasked_settings(flags) if agents_run_it_unasked else load_settings(flags)
            route_logs(settings.debug)
            _mention_unknown_variables()
            return command(settings, **given)

        for name in reversed(names):  # as with stacked decorators, the last one added is listed first
            add_flag = _flag_for(name)
            add_flag(run)
        return run

    return decorate


def _flag_for(name: str) -> Callable[[Command], Command]:
    """Returns the click option for a setting. Its value is None unless the flag is given."""
    spec = SPECS[name]
    kind: dict[str, Any] = {"is_flag": True} if spec.type is click.BOOL else {"type": spec.type}
    if spec.type.name.endswith("range"):
        kind["metavar"] = "N"
    note = spec.env[0]
    if default := shown_default(name):
        note += f"; default: {default}"
    return click.option(str(spec.flag), name, default=None, help=f"{spec.help} [{note}]", **kind)


def usable_settings() -> Settings:
    """Loads the settings for a command that must always work. A faulty one is mentioned, and keeps its default."""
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
    """Loads the settings for a command that agents may run unasked, whose flags may not pick just any engine."""
    settings = load_settings(flags)
    if flags.get("stt") is not None or flags.get("tts") is not None:
        from talk.cli.engine_consent import refuse_unchosen_engines

        refuse_unchosen_engines(settings)
    return settings


def observers(settings: Settings) -> list[Observer]:
    """Creates the probes and the timeline that the settings ask for."""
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
