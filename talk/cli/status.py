from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from talk.cli import output
from talk.cli.options import DEVICES, MODELS, with_settings
from talk.errors import TalkError
from talk.settings import SPECS, Settings, settings_file
from talk.settings.variables import unknown_variables

if TYPE_CHECKING:
    from talk.audio.device.selection import Role
    from talk.models.store import Model

HEARING, SPEAKING = ("microphone", "hearing", "recognition", "end of turn"), ("speaker", "voice")
LOADS_MODEL = ("recognition", "voice", "chat")  # which are checked side by side


@click.command()
@output.json_option
@with_settings(DEVICES, MODELS, "chat_model")
def status(settings: Settings, as_json: bool) -> int:
    """Check each part, and say how to mend what does not work. Downloads nothing and records nothing."""
    from concurrent.futures import ThreadPoolExecutor

    from talk.hosts.install.checks import checks as host_checks

    checks: dict[str, Callable[[], str]] = {
        "settings": partial(_settings, settings),
        "service": partial(_service, settings),
        "microphone": partial(_device, "microphone", settings.mic_device),
        "speaker": partial(_device, "speaker", settings.speaker_device),
        "hearing": partial(_hearing, settings),
        "recognition": partial(_recognizers, settings),
        "voice": partial(_voices, settings),
        "end of turn": partial(_turn, settings),
        "chat": partial(_chat, settings),
        **host_checks(),
    }
    if not settings.uses_mic or settings.socket:
        checks = {part: check for part, check in checks.items() if part not in HEARING}
    if settings.silent or settings.socket:
        checks = {part: check for part, check in checks.items() if part not in SPEAKING}
    pool = ThreadPoolExecutor()
    loading = {part: pool.submit(check).result for part, check in checks.items() if part in LOADS_MODEL}
    parts = [_verdict(part, check) for part, check in (checks | loading).items()]
    working = all(part["ok"] for part in parts)
    if as_json:
        output.print_json(outcome="ok" if working else "error", text="", parts=parts)
    else:
        output.table(
            ("Part", "Works", ""), [(str(p["part"]), "yes" if p["ok"] else "NO", str(p["detail"])) for p in parts]
        )
    return int(not working)


def _verdict(part: str, check: Callable[[], str]) -> dict[str, object]:
    try:
        return {"part": part, "ok": True, "detail": check()}
    except TalkError as error:
        return {"part": part, "ok": False, "detail": str(error)}


def _settings(settings: Settings) -> str:
    if fault := next(unknown_variables(), None):
        raise fault
    path = settings_file()
    changed = [
        f"{name}={'(set)' if spec.secret else value}"
        for name, spec in SPECS.items()
        if (value := getattr(settings, name)) != getattr(Settings, name)
    ]
    return f"{', '.join(changed) or 'all defaults'}; file {path}{'' if path.exists() else ' (none)'}"


def _service(settings: Settings) -> str:
    from talk.paths import runtime_path
    from talk.service.client import tell_running
    from talk.session.controls import is_muted

    state = tell_running("status", settings.socket)
    parts = [f"running as process {state['pid']}" if state else "not running; the first command starts it"]
    if not (state or settings.service):
        parts = ["turned off"]
    parts += [f"{doing}: {', '.join(state[doing])}" for doing in ("listening", "speaking") if state and state[doing]]
    parts += ["the microphone is muted"] * is_muted()
    where = f"through {settings.socket}" if settings.socket else f"log {runtime_path() / 'service.log'}"
    return "; ".join([*parts, where])


def _device(role: Role, query: str) -> str:
    from talk.audio.device.selection import find_device, usable_channels

    device = find_device(role, query)
    return f"{device.name}, {device.rate} Hz, {usable_channels(device)} channels"


def _hearing(settings: Settings) -> str:
    from talk.audio.capture.pipeline import CapturePipeline
    from talk.audio.samples import RATE

    CapturePipeline(RATE, RATE, settings)
    return "Silero and AEC3, full duplex" if settings.aec and settings.barge_in else "Silero, half duplex"


def _whole(model: Model) -> str:
    if (state := model.state()) != "ready":
        raise TalkError(f"{model.name} is {state}", "Run `talk models pull`.")
    return model.name


def _recognizers(settings: Settings) -> str:
    from talk.engines import catalog, choose, models

    return ", then ".join(
        _engine(each.stt, models.recognizer_models(each), partial(choose.one_recognizer, each))
        for each in catalog.recognizers(settings)
    )


def _voices(settings: Settings) -> str:
    from talk.engines import catalog, choose, models

    return ", then ".join(
        _engine(each.tts, models.voice_models(each), partial(choose.one_synthesizer, each), each.voice)
        for each in catalog.synthesizers(settings)
    )


def _engine(name: str, needed: list[Model], loader: Callable[[], Callable[[], Any]], voice: str = "") -> str:
    """A server is asked something that costs nothing and shows whether it takes the key."""
    on_disk = [_whole(model) for model in needed]  # or `loader` would download them
    engine = loader()()
    if on_disk:
        return on_disk[0]
    return str(engine.check() if hasattr(engine, "check") else name) + f", voice {voice}" * bool(voice)


def _turn(settings: Settings) -> str:
    from talk.engines import choose, models
    from talk.session.intents_file import load_judge

    load_judge(settings)
    if ready := [_whole(model) for model in models.turn_models(settings) if model.ready]:
        if load := choose.turn_detector(settings):
            load()
        return f"the words and {ready[0]}"
    return "the words alone, without Smart Turn"


def _chat(settings: Settings) -> str:
    from talk.engines import choose, models

    if not (hosted := models.chat_models(settings)):
        return choose.chat(settings)().model
    model = next((each for each in hosted if not each.refused), hosted[-1])
    if not (model.ready or model.refused):  # no fault for those who only talk to their agents
        return f"only `talk loop` needs {model.name}, and fetches it; so does `talk models pull`"
    return _engine("chat", [model], partial(choose.chat, settings))
