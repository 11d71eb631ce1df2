"""`talk status` checks each part of talk.

A check returns a line that describes its part, or raises a `TalkError` that says how to mend it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import click

from talk.cancel import NEVER
from talk.cli import output
from talk.cli.options import DEVICES, MODELS, with_settings
from talk.errors import TalkError
from talk.paths import settings_file
from talk.settings import SPECS, Settings
from talk.settings.variables import unknown_variables

if TYPE_CHECKING:
    from talk.audio.device.selection import Role
    from talk.models.cache import EngineCache
    from talk.models.store import Model

LISTENING_PARTS = ("microphone", "hearing", "recognition", "second pass", "end of turn", "whose voice")
SPEAKING_PARTS = ("speaker", "voice")
SLOW_PARTS = ("chat", "recognition", "voice")  # each loads a model, so they are checked side by side
HEADINGS = ("Part", "Works", "")

Check = Callable[[], str]


class CheckResult(NamedTuple):
    """One row of `talk status`. Its fields are the keys in the JSON."""

    part: str
    ok: bool
    detail: str

    def cells(self) -> tuple[str, ...]:
        return self.part, "yes" if self.ok else "NO", self.detail


@click.command()
@click.option(
    "--room", is_flag=True, help="Test the devices and the room instead: play a passage, and ask for a sentence."
)
@output.json_option
@with_settings(DEVICES, MODELS, "chat_model")
def status(settings: Settings, room: bool, as_json: bool) -> int:
    """Check each part, and say how to mend what does not work. Without --room, it downloads and records nothing.

    It has a remote voice say one word, and sends a remote recognizer a second of silence, which a provider may charge
    for.

    --room takes about 20 s. It measures your level, the echo's delay, how much of the echo is removed, the drift
    between the two devices' clocks, and dropouts, and it transcribes your sentence. Agents do not hear the test, and no
    audio is kept. Its JSON suits a bug report: it has the figures, your sentence, the devices' names and the versions,
    and no key or path. The exit status is 1 if any row is at fault.
    """
    if room:
        from talk.cli.status_room import report_room

        return report_room(settings, as_json)
    checks = _needed_checks(settings)
    if as_json:
        results = {result.part: result for result in _run_checks(checks)}
        all_work = all(result.ok for result in results.values())
        parts = [results[part]._asdict() for part in checks]
        output.print_json(outcome="ok" if all_work else "error", text="", parts=parts)
    else:
        all_work = _print_as_known(checks)
    return 0 if all_work else 1


def _print_as_known(checks: dict[str, Check]) -> bool:
    """Prints each row as soon as its check ends, and returns whether all the parts work."""
    widths = (max(map(len, checks)), len(HEADINGS[1]))
    output.table_row(HEADINGS, widths)
    all_work = True
    for result in _run_checks(checks):
        output.table_row(result.cells(), widths)
        all_work &= result.ok
    return all_work


def _needed_checks(settings: Settings) -> dict[str, Check]:
    """Returns a check for each part that the settings use on this machine."""
    from talk.hosts.install.checks import agents_without_hooks, describe_lack_of_hooks
    from talk.hosts.install.checks import checks as host_checks

    checks: dict[str, Check] = {
        "settings": partial(_check_settings, settings),
        "service": partial(_check_service, settings),
        "microphone": partial(_check_device, "microphone", settings.mic_device),
        "speaker": partial(_check_device, "speaker", settings.speaker_device),
        "hearing": partial(_check_capture, settings),
        "recognition": partial(_check_recognizers, settings),
        "second pass": partial(_check_second_pass, settings),
        "voice": partial(_check_voices, settings),
        "end of turn": partial(_check_end_of_turn, settings),
        "whose voice": partial(_check_speaker_identity, settings),
        "chat": partial(_check_chat, settings),
        **host_checks(),
    }
    if agents := agents_without_hooks():
        checks["hooks"] = partial(describe_lack_of_hooks, agents)
    unused: list[str] = []
    if not settings.uses_mic or settings.socket:
        unused += LISTENING_PARTS
    if settings.silent or settings.socket:
        unused += SPEAKING_PARTS
    return {part: check for part, check in checks.items() if part not in unused}


def _run_checks(checks: dict[str, Check]) -> Iterator[CheckResult]:
    """Starts the slow checks on threads. Yields the others' results in order, and then theirs as they come."""
    from concurrent.futures import ThreadPoolExecutor, as_completed

    pool = ThreadPoolExecutor()
    slow = [pool.submit(_result_of, part, checks[part]) for part in SLOW_PARTS if part in checks]
    for part, check in checks.items():
        if part not in SLOW_PARTS:
            yield _result_of(part, check)
    for future in as_completed(slow):
        yield future.result()


def _result_of(part: str, check: Check) -> CheckResult:
    try:
        return CheckResult(part, ok=True, detail=check())
    except TalkError as error:
        return CheckResult(part, ok=False, detail=str(error))


def _check_settings(settings: Settings) -> str:
    """Lists the settings that differ from their defaults, without showing a secret."""
    if fault := next(unknown_variables(), None):
        raise fault
    values = settings.changed_as_text()
    changed = []
    for name, spec in SPECS.items():
        if name in values:
            shown = output.HIDDEN if spec.secret else values[name]
            changed.append(f"{name}={shown}")
    summary = ", ".join(changed) or "all defaults"
    path = settings_file()
    absence = "" if path.exists() else " (none)"
    return f"{summary}; file {path}{absence}"


def _check_service(settings: Settings) -> str:
    """Says whether the service runs, and whom it is serving."""
    from talk.paths import runtime_path
    from talk.service.reach import service_status
    from talk.session.controls import is_muted

    status = service_status(settings.socket)
    if status:
        parts = [f"running as process {status.pid}"]
        if status.listening:
            parts.append(f"listening: {', '.join(status.listening)}")
        if status.speaking:
            parts.append(f"speaking: {', '.join(status.speaking)}")
    elif settings.service:
        parts = ["not running; the first command starts it"]
    else:
        parts = ["turned off"]
    if is_muted():
        parts.append("the microphone is muted")
    where = f"through {settings.socket}" if settings.socket else f"log {runtime_path() / 'service.log'}"
    return "; ".join([*parts, where])


def _check_device(role: Role, query: str) -> str:
    from talk.audio.device.selection import find_device, usable_channels
    from talk.audio.device.system_defaults import input_fault, silence_remedy

    device = find_device(role, query)
    if role == "microphone" and device.is_server and (fault := input_fault()):
        raise TalkError(f"it is {fault}", silence_remedy())
    return f"{device.name}, {device.rate} Hz, {usable_channels(device)} channels"


def _check_capture(settings: Settings) -> str:
    """Loads the voice activity detector and the echo canceller."""
    from talk.audio.capture.pipeline import CapturePipeline
    from talk.audio.samples import RATE

    CapturePipeline(RATE, RATE, settings)
    return "also during a reply, without its echo" if settings.aec and settings.barge_in else "only between replies"


def _name_if_ready(model: Model) -> str:
    """Returns the model's name, and raises unless the model is here and whole."""
    state = model.state()
    if state != "ready":
        raise TalkError(f"{model.name} is {state}", "Run `talk models pull`.")
    return model.name


def _check_recognizers(settings: Settings) -> str:
    """Loads each recognizer, and has any that keeps no model here check itself."""
    from talk.models.cache import EngineCache
    from talk.stt.factory import choice_loader, recognizer_models
    from talk.stt.registry import chosen_recognizers

    details = []
    for choice in chosen_recognizers(settings):
        # The models come first, or loading would download them.
        on_disk = [_name_if_ready(model) for model in recognizer_models(choice)]
        load = choice_loader(choice, EngineCache())
        recognizer = load()
        if on_disk:
            details.append(on_disk[0])
        else:
            details.append(recognizer.check() or choice.name)
    return ", then ".join(details)


def _check_second_pass(settings: Settings) -> str:
    """Says which model writes the final text, and why no better one does. To have none is no fault."""
    from talk.stt.second_pass import download
    from talk.stt.second_pass.candidates import candidates, in_use, why_not

    if reason := why_not(settings):
        return f"none, as {reason}"
    listed = candidates(settings)
    best = in_use(listed)
    details = [best.model.name if best else "none, so Whisper base writes the final text"]
    for candidate in listed[: listed.index(best) if best else None]:
        name = candidate.model.name
        if candidate.state == "failed":
            details.append(f"{name} is not used: {candidate.fault}")
        elif candidate.state == "refused":
            details.append(f"the hub refused {name}")
        elif download.is_under_way():
            details.append(f"{name} is being fetched and checked in the background")
            break
        else:
            work = "checks" if candidate.model.ready else f"downloads ({candidate.download}) and checks"
            details.append(f"`talk models pull` {work} {name}")
            break
    return "; ".join(details)


def _check_voices(settings: Settings) -> str:
    """Loads each synthesizer, and has any that keeps no model here check itself."""
    from talk.models.cache import EngineCache
    from talk.tts.factory import choice_loader, voice_models
    from talk.tts.registry import chosen_voices

    details = []
    for choice in chosen_voices(settings):
        # The models come first, or loading would download them.
        on_disk = [_name_if_ready(model) for model in voice_models(choice)]
        load = choice_loader(choice, EngineCache())
        synthesizer = load()
        if on_disk:
            detail = on_disk[0]
        else:
            detail = synthesizer.check() or choice.name
            if voice := synthesizer.voice_name() or choice.settings.voice:
                detail += f", voice {voice}"
        details.append(detail)
    return ", then ".join(details)


def _check_end_of_turn(settings: Settings) -> str:
    """Reads the intents, and loads Smart Turn if its model is here."""
    from talk.session.intents_file import load_intents
    from talk.stt import smart_turn

    load_intents(settings)
    name = _load_if_here(smart_turn.models(settings), partial(smart_turn.turn_detector_loader, settings))
    return f"by the words and by the intonation ({name})" if name else "by the words alone, without Smart Turn"


def _check_speaker_identity(settings: Settings) -> str:
    """Loads the speaker encoder if its model is here."""
    from talk.stt import speaker

    if settings.listen_to == "anyone":
        return "anyone is listened to"
    name = _load_if_here(speaker.models(settings), partial(speaker.speaker_encoder_loader, settings))
    return f"by loudness and by its sound ({name})" if name else "by loudness alone, with no model of voices"


def _load_if_here(models: list[Model], loader: Callable[[EngineCache], Callable[[], object] | None]) -> str:
    """Loads an optional model and returns its name, or returns "" if the model is not on the disk."""
    from talk.models.cache import EngineCache

    on_disk = [_name_if_ready(model) for model in models if model.ready]
    if not on_disk:
        return ""
    if load := loader(EngineCache()):
        load()
    return on_disk[0]


def _check_chat(settings: Settings) -> str:
    """Tries the server or the file that the settings name, or else the hosted model if it is here."""
    from concurrent.futures import ThreadPoolExecutor

    from talk.assistant.chat.factory import chat_file, chat_loader, chat_models, stored_gguf
    from talk.assistant.chat.llama_server import try_model
    from talk.models.cache import EngineCache

    if settings.chat_url:
        chat = chat_loader(settings, EngineCache())()
        # A server may list a model that it will not run.
        next(chat.reply([{"role": "user", "content": "Say hello."}], NEVER), None)
        return chat.model
    if gguf := chat_file(settings):
        try_model(gguf, settings.chat_port)
        return gguf.stem
    hosted = chat_models(settings)
    model = next((each for each in hosted if not each.refused), hosted[-1])
    if not (model.ready or model.refused):  # no fault for those who only talk to their agents
        return f"only `talk loop` needs {model.name}, and fetches it; so does `talk models pull`"
    with ThreadPoolExecutor() as pool:
        trial = pool.submit(lambda: try_model(stored_gguf(model.folder), settings.chat_port))
        name = _name_if_ready(model)  # if it is damaged, that says more than the trial's failure
    trial.result()
    return name
