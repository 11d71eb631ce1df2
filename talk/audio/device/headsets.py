"""Windows 10 lists a Bluetooth headset as two speakers, and silences the stereo one while its microphone is open."""

import re

from talk.audio.device.selection import Device, is_sound_mapper

MME_NAME_LENGTH = 31  # at which MME cuts a name
_HANDS_FREE = re.compile(r"\((.+) Hands-Free")  # as in "Headset (WH-1000XM4 Hands-Free AG Audio)", in any language


def audible_speaker(speaker: Device, microphone: Device, speakers: list[Device], microphones: list[Device]) -> Device:
    """Returns the speaker or, if that microphone silences it, the same headset's hands-free one."""
    headset = _HANDS_FREE.search(_full_name(microphone, microphones))
    if not headset or f"({headset[1]}" not in _full_name(speaker, speakers):
        return speaker
    on_same_host = (each for each in speakers if each.host == speaker.host)
    return next((each for each in on_same_host if headset[0] in _full_name(each, speakers)), speaker)


def _full_name(device: Device, devices: list[Device]) -> str:
    """Returns the name as the other host APIs list it. For the Sound Mapper, that is the default device's name."""
    if is_sound_mapper(device):
        device = next((each for each in devices if each.default), device)
    if len(device.name) < MME_NAME_LENGTH - 1:  # a space at the cut may have been stripped
        return device.name
    return max((each.name for each in devices if each.name.startswith(device.name)), key=len, default=device.name)
