from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.cli.options import DEVICES, MODELS, with_settings
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.paths import settings_file
from talk.settings import SPECS, Settings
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
    values = settings.changed_as_text()
    changed = [f"{name}={'(set)' if spec.secret else values[name]}" for name, spec in SPECS.items() if name in values]
    return f"{', '.join(changed) or 'all defaults'}; file {path}{'' if path.exists() else ' (none)'}"


def _service(settings: Settings) -> str:
    from talk.paths import runtime_path
    from talk.service.reach import service_status
    from talk.session.controls import is_muted

    status = service_status(settings.socket)
    if status:
        parts = [f"running as process {status.pid}"]
    else:
        parts = ["not running; the first command starts it" if settings.service else "turned off"]
    if status and status.listening:
        parts.append(f"listening: {', '.join(status.listening)}")
    if status and status.speaking:
        parts.append(f"speaking: {', '.join(status.speaking)}")
    if is_muted():
        parts.append("the microphone is muted")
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
    from talk.stt.factory import choice_loader, recognizer_models
    from talk.stt.registry import chosen_recognizers

    details = []
    for choice in chosen_recognizers(settings):
        on_disk = [_whole(model) for model in recognizer_models(choice)]  # first, or loading would download them
        recognizer = choice_loader(choice, EngineCache())()
        details.append(on_disk[0] if on_disk else recognizer.check() or choice.name)
    return ", then ".join(details)


def _voices(settings: Settings) -> str:
    from talk.tts.factory import choice_loader, voice_models
    from talk.tts.registry import chosen_voices

    details = []
    for choice in chosen_voices(settings):
        on_disk = [_whole(model) for model in voice_models(choice)]  # first, or loading would download them
        synthesizer = choice_loader(choice, EngineCache())()
        detail = on_disk[0] if on_disk else synthesizer.check() or choice.name
        if choice.settings.voice and not on_disk:
            detail += f", voice {choice.settings.voice}"
        details.append(detail)
    return ", then ".join(details)


def _turn(settings: Settings) -> str:
    from talk.session.intents_file import load_judge
    from talk.stt import smart_turn

    load_judge(settings)
    on_disk = [_whole(model) for model in smart_turn.models(settings) if model.ready]
    if not on_disk:
        return "the words alone, without Smart Turn"
    if load := smart_turn.turn_detector_loader(settings, EngineCache()):
        load()
    return f"the words and {on_disk[0]}"


def _chat(settings: Settings) -> str:
    from talk.assistant.chat.factory import chat_loader, chat_models

    hosted = chat_models(settings)
    if not hosted:
        return chat_loader(settings, EngineCache())().model
    model = next((each for each in hosted if not each.refused), hosted[-1])
    if not (model.ready or model.refused):  # no fault for those who only talk to their agents
        return f"only `talk loop` needs {model.name}, and fetches it; so does `talk models pull`"
    name = _whole(model)
    chat_loader(settings, EngineCache())()
    return name
