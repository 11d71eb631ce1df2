"""The machine's microphones and speakers, and the choice among them."""

import os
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
from talk.audio.samples import RATE
from talk.errors import NoDevice, TalkError

Role = Literal["microphone", "speaker"]
SOUND_SERVERS = {"pulse", "pipewire"}  # ALSA's names for one; where there is one, `default` is another
STARTS_WITHIN_S = 20
_starting = threading.Lock()

VIRTUAL = re.compile(
    r"nomachine|virtualbox|vmware|blackhole|soundflower|loopback|monitor of|stereo mix|vb-audio|zoomaudio|teams audio",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Device:
    role: Role
    index: int
    name: str
    host: str
    channels: int
    rate: int
    default: bool
    virtual: bool
    latency_s: float = 0.0  # the least that the host advises: 90 ms for MME
    is_server: bool = False


@cache
def portaudio() -> Any:
    memory_limit.require(memory_limit.FOR_THE_DEVICES)
    try:
        return _in_time(lambda: import_module("sounddevice"))
    except TalkError:
        raise
    except Exception as error:  # it raises OSError without the library, and its own error without a sound server
        remedy = "Install PortAudio (Debian: `sudo apt install libportaudio2`) and check that the sound server runs."
        raise NoDevice(f"audio is unavailable: {error}", remedy) from None


def rescan() -> None:
    """PortAudio lists the devices only as it starts. None may be open."""
    if "sounddevice" in sys.modules:
        sd = portaudio()
        usable_channels.cache_clear()
        with suppress(sd.PortAudioError):  # the last start may have failed
            _in_time(sd._terminate)
        try:
            _in_time(sd._initialize)
        except sd.PortAudioError as error:
            raise _unavailable(error) from None


def _unavailable(error: Exception) -> NoDevice:
    return NoDevice(f"audio is unavailable: {error}", "Check that the sound server runs.")


def _in_time(start: Callable[[], Any]) -> Any:
    """On Linux PortAudio starts libjack, whose lock a killed process leaves held for good."""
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
        remedy = f"Unless you run JACK, remove /dev/shm/jack_db-{os.getuid()}; else restart the sound server."
        raise TalkError("PortAudio hangs as it starts", f"{remedy} Then run `talk service stop`.") from None


def list_devices(role: Role) -> list[Device]:
    sd = portaudio()
    direction = "input" if role == "microphone" else "output"
    try:
        listed = sd.query_devices()
    except sd.PortAudioError as error:  # the last `rescan` failed
        raise _unavailable(error) from None
    servers = SOUND_SERVERS | {"default"} if any(each["name"] in SOUND_SERVERS for each in listed) else set()
    # A server converts anyway, and doing it there saves a second conversion and its delay.
    rates = dict.fromkeys(servers if role == "microphone" else (), RATE)
    return [
        Device(
            role,
            each["index"],
            each["name"],
            sd.query_hostapis(each["hostapi"])["name"],
            channels,
            rates.get(each["name"], round(each["default_samplerate"])),
            each["index"] == sd.default.device[direction],
            bool(VIRTUAL.search(each["name"])),
            each[f"default_low_{direction}_latency"],
            each["name"] in servers,
        )
        for each in listed
        if (channels := each[f"max_{direction}_channels"])
    ]


def find_device(role: Role, query: str) -> Device:
    return choose(list_devices(role), role, query)


def choose(devices: list[Device], role: Role, query: str) -> Device:
    """By number or part of the name. Without a query the default, unless that is virtual and a real one is there."""
    if not devices:
        raise NoDevice(f"this machine has no {role}", "Connect one, or try `talk loop --sim`, which needs none.")
    matching = [d for d in devices if (str(d.index) == query if query.isdigit() else query.lower() in d.name.lower())]
    if not matching:
        raise TalkError(f"no {role} matches `{query}`", "`talk devices` lists them.")
    # A remote desktop's speaker is where its user hears; its microphone adapter is usually silent.
    best = min(
        matching,
        key=lambda d: (d.name.lower() != query.lower(), d.virtual and role == "microphone", not d.default, _maps(d)),
    )
    return next(filter(_maps, devices), best) if best.default and best.host == "MME" and not query else best


def _maps(device: Device) -> bool:
    """Windows' Sound Mapper stands for the default and follows it. Only the ending of its name is never translated."""
    return device.host == "MME" and device.name.endswith((" - Input", " - Output"))


@cache  # asking opens the device
def usable_channels(device: Device) -> int:
    """Two where there are two, since a microphone may be wired to either; all of them if the device insists."""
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
