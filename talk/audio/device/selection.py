"""The machine's microphones and speakers, and the choice among them."""

import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Literal

from talk import memory_limit
from talk.audio.device.jack import without_stale_locks
from talk.audio.device.system_devices import SystemDevices, system_devices
from talk.audio.samples import RATE
from talk.errors import NoDevice, TalkError

Role = Literal["microphone", "speaker"]
SOUND_SERVERS = {"pulse", "pipewire"}  # ALSA's names for them. If one is listed, `default` leads to it too.
STARTS_WITHIN_S = 20
_starting = threading.Lock()
_listed_from: SystemDevices | None = None  # what the system had as PortAudio last started

VIRTUAL = re.compile(
    r"nomachine|virtualbox|vmware|blackhole|soundflower|loopback|monitor of|stereo mix|vb-audio|zoomaudio|teams audio",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Device:
    """A microphone or a speaker, as PortAudio lists it."""

    role: Role
    index: int
    name: str
    host: str
    channels: int
    rate: int
    default: bool
    virtual: bool
    latency_s: float = 0.0  # the least that the host advises: 90 ms for MME
    is_server: bool = False  # it stands for a sound server, and so for whichever device that has chosen


@cache
def portaudio() -> Any:
    """Returns the `sounddevice` module. Importing it starts PortAudio."""
    memory_limit.require(memory_limit.FOR_THE_DEVICES)
    try:
        return _start(lambda: import_module("sounddevice"))
    except TalkError:
        raise
    except Exception as error:  # it raises OSError without the library, and its own error without a sound server
        remedy = "Install PortAudio (Debian: `sudo apt install libportaudio2`) and check that the sound server runs."
        raise NoDevice(f"audio is unavailable: {error}", remedy) from None


def rescan() -> None:
    """Restarts PortAudio, which lists the devices only as it starts. None may be open."""
    if "sounddevice" not in sys.modules:
        return
    sd = portaudio()
    usable_channels.cache_clear()
    with suppress(sd.PortAudioError):  # the last start may have failed
        _with_timeout(sd._terminate)
    try:
        _start(sd._initialize)
    except sd.PortAudioError as error:
        raise _unavailable(error) from None


def rescan_if_changed() -> None:
    """Restarts PortAudio, which takes a tenth of a second or more, unless the system says that nothing has changed."""
    if _listed_from is None or system_devices() != _listed_from:
        rescan()


def _start(start: Callable[[], Any]) -> Any:
    global _listed_from
    _listed_from = None
    devices = system_devices()  # first, so that a change meanwhile is seen the next time
    with without_stale_locks():
        result = _with_timeout(start)
    _listed_from = devices
    return result


def _unavailable(error: Exception) -> NoDevice:
    return NoDevice(f"audio is unavailable: {error}", "Check that the sound server runs.")


def _with_timeout(start: Callable[[], Any]) -> Any:
    """Calls `start`, and raises if it hangs.

    On Linux it waits for the sound server and for libjack, either of which may never answer.
    """
    if sys.platform != "linux":  # Windows' COM wants it started on the thread that uses it
        return start()
    result: Future[Any] = Future()

    def run() -> None:
        with _starting:
            try:
                result.set_result(start())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(STARTS_WITHIN_S)
    except TimeoutError:
        remedy = "Restart the sound server, and JACK if you run it. Then run `talk service stop`."
        raise TalkError("PortAudio hangs as it starts", remedy) from None


def list_devices(role: Role) -> list[Device]:
    sd = portaudio()
    direction = "input" if role == "microphone" else "output"
    try:
        listed = sd.query_devices()
    except sd.PortAudioError as error:  # the last `rescan` failed
        raise _unavailable(error) from None
    has_server = any(info["name"] in SOUND_SERVERS for info in listed)
    server_names = (SOUND_SERVERS | {"default"}) if has_server else set()
    devices = []
    for info in listed:
        channels = info[f"max_{direction}_channels"]
        if not channels:
            continue
        is_server = info["name"] in server_names
        # A server converts anyway, and doing it there saves a second conversion and its delay.
        rate = RATE if is_server and role == "microphone" else round(info["default_samplerate"])
        device = Device(
            role=role,
            index=info["index"],
            name=info["name"],
            host=sd.query_hostapis(info["hostapi"])["name"],
            channels=channels,
            rate=rate,
            default=info["index"] == sd.default.device[direction],
            virtual=bool(VIRTUAL.search(info["name"])),
            latency_s=info[f"default_low_{direction}_latency"],
            is_server=is_server,
        )
        devices.append(device)
    return devices


def find_device(role: Role, query: str) -> Device:
    """Returns the one of the machine's devices that the query means."""
    return choose(list_devices(role), role, query)


def find_again(device: Device) -> Device:
    """Returns a device that was chosen by its number, which shifts when others come and go.

    Two devices may share a name, so its host and its number decide among those.
    """
    namesakes = [each for each in list_devices(device.role) if each.name == device.name]
    if not namesakes:
        raise TalkError(f"the {device.role} `{device.name}` has gone", "`talk devices` lists those that are there.")
    return min(namesakes, key=lambda each: (each.host != device.host, each.index != device.index))


def choose(devices: list[Device], role: Role, query: str) -> Device:
    """Picks a device by its number or a part of its name.

    Without a query it picks the default, unless that is a virtual microphone and a real one is there.
    """
    if not devices:
        raise NoDevice(f"this machine has no {role}", "Connect one, or try `talk loop --sim`, which needs none.")
    matching = [device for device in devices if _matches(device, query)]
    if not matching:
        raise TalkError(f"no {role} matches `{query}`", "`talk devices` lists them.")

    def rank(device: Device) -> tuple[bool, ...]:
        is_inexact = device.name.lower() != query.lower()
        # A remote desktop's speaker is where its user hears; its microphone adapter is usually silent.
        is_likely_silent = device.virtual and role == "microphone"
        return is_inexact, is_likely_silent, not device.default, is_sound_mapper(device)

    best = min(matching, key=rank)
    if best.default and best.host == "MME" and not query:
        return next(filter(is_sound_mapper, devices), best)
    return best


def _matches(device: Device, query: str) -> bool:
    if query.isdigit():
        return str(device.index) == query
    return query.lower() in device.name.lower()


def is_sound_mapper(device: Device) -> bool:
    """Says whether this is Windows' Sound Mapper, which stands for the default and follows it.

    Only the ending of its name is never translated.
    """
    return device.host == "MME" and device.name.endswith((" - Input", " - Output"))


@cache  # asking opens the device
def usable_channels(device: Device) -> int:
    """Returns how many channels to open, and raises if the device cannot be opened.

    That is two where there are two, since a microphone may be wired to either, or all if the device insists.
    """
    sd = portaudio()
    check = sd.check_input_settings if device.role == "microphone" else sd.check_output_settings
    for channels in (min(device.channels, 2), device.channels):
        try:
            check(device.index, channels=channels, samplerate=device.rate)
        except sd.PortAudioError as error:
            failure = cannot_open(device, error)
        else:
            return channels
    raise failure


def cannot_open(device: Device, error: Exception) -> TalkError:
    remedy = "Close what else is using it, or choose another from `talk devices`."
    return TalkError(f"cannot open the {device.role} `{device.name}`: {error}", remedy)
