"""`talk status --room` tests the devices and the room, and prints a report that can be shared."""

import platform
from dataclasses import asdict
from pathlib import Path

import talk
from talk.audio.device.selection import Role, find_device, portaudio
from talk.cancel import NEVER
from talk.cli import output
from talk.diagnostics.room_test.findings import findings
from talk.diagnostics.room_test.measurements import measure
from talk.diagnostics.room_test.recording import RoomRecorder
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.session.resources import SessionResources, find_audio
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.stt.recognizer import Transcript
from talk.stt.registry import chosen_recognizers
from talk.tts.factory import synthesizer_loader
from talk.tts.registry import chosen_voices


def report_room(settings: Settings, as_json: bool) -> int:
    """Returns the exit status. An error does not name the user's home folder either."""
    try:
        return _test_and_report(settings, as_json)
    except TalkError as error:
        home = str(Path.home())
        raise TalkError(error.cause.replace(home, "~"), error.remedy.replace(home, "~")) from None


def _test_and_report(settings: Settings, as_json: bool) -> int:
    audio, absent = find_audio(settings)
    for error in absent.values():
        raise error
    cache = EngineCache()
    recognizer = recognizer_loader(settings, cache)()  # now, so that a fault shows before the user has sat through it
    resources = SessionResources(settings, audio, synthesizer=synthesizer_loader(settings, cache), cache=cache)
    setup = _setup(settings)
    recording = RoomRecorder(resources).record()
    figures = measure(recording)
    heard = ""
    if figures.voice_db is not None:
        heard = recognizer.transcribe(recording.answer.cleaned, Transcript(), NEVER).text
    found = findings(figures, heard)
    all_work = all(each.ok for each in found)
    if as_json:
        parts = [each._asdict() for each in found]
        outcome = "ok" if all_work else "error"
        output.print_json(outcome=outcome, text=heard, parts=parts, measurements=figures._asdict(), setup=setup)
    else:
        rows = [(each.part, "yes" if each.ok else "NO", each.detail, each.remedy) for each in found]
        output.table(("Part", "Works", "Found", "Remedy"), rows)
    return 0 if all_work else 1


def _setup(settings: Settings) -> dict[str, object]:
    """Describes the machine. It takes only settings that can hold no key or path."""
    queries: dict[Role, str] = {"microphone": settings.mic_device, "speaker": settings.speaker_device}
    return {
        "talk": talk.__version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "portaudio": portaudio().get_portaudio_version()[1],
        "devices": [asdict(find_device(role, query)) for role, query in queries.items()],
        "recognizers": [choice.name for choice in chosen_recognizers(settings)],
        "voices": [choice.name for choice in chosen_voices(settings)],
        "aec": settings.aec,
        "barge_in": settings.barge_in,
        "barge_floor": settings.barge_floor,
        "vad_threshold": settings.vad_threshold,
    }
