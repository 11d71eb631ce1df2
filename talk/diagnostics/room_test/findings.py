"""Judges the test's figures, and gives the remedy for each that is bad."""

from typing import NamedTuple

from talk.audio.device.system_defaults import silence_remedy
from talk.diagnostics.room_test.measurements import SILENCE_DB, Measurements

FAINTEST_VOICE_DB = -55
LEAST_VOICE_OVER_NOISE_DB = 10
MOST_CLIPPED_SHARE = 0.001
LONGEST_DELAY_MS = 500  # the canceller's model must also have room for the reverberation
MOST_FALSE_VOICE_MS = 60  # more holds a reply
MOST_DRIFT_PPM = 300
MOST_DROPOUTS = 1
WITHOUT_ECHO = "or use headphones, or set TALK_BARGE_IN=0"


class Finding(NamedTuple):
    """One row of the report. Its fields are the keys in the JSON."""

    part: str
    ok: bool
    detail: str
    remedy: str = ""


def findings(figures: Measurements, heard: str) -> list[Finding]:
    checks = (_level, _delay, _echo_removed, _drift, _dropouts)
    return [*(check(figures) for check in checks), _heard(figures, heard)]


def _level(figures: Measurements) -> Finding:
    noise = f"noise {figures.noise_db:.0f} dB"
    if figures.voice_db is None:
        if figures.microphone_start_ms is None:
            return Finding("level", False, "the microphone gave nothing but zeros", silence_remedy())
        if figures.noise_db == SILENCE_DB:
            return Finding("level", False, "the microphone gave next to nothing", silence_remedy())
        remedy = "Speak after the request, nearer to the microphone, or choose another from `talk devices`."
        return Finding("level", False, f"no voice; {noise}", remedy)
    detail = f"voice {figures.voice_db:.0f} dB, {noise}"
    if figures.voice_clipped_share > MOST_CLIPPED_SHARE:
        return Finding("level", False, f"{detail}; it clips", "Turn the microphone down in the sound settings.")
    if figures.voice_db < FAINTEST_VOICE_DB:
        return Finding("level", False, f"{detail}; it is faint", "Turn the microphone up, or move nearer to it.")
    if figures.voice_db - figures.noise_db < LEAST_VOICE_OVER_NOISE_DB:
        return Finding("level", False, f"{detail}; it is noisy", "Move nearer to the microphone, or use a headset.")
    return Finding("level", True, detail)


def _delay(figures: Measurements) -> Finding:
    if figures.delay_ms is None:
        remedy = "If you did not hear the test, turn the speaker up or choose another from `talk devices`."
        return Finding("delay", True, "no echo, as on headphones", remedy)
    detail = f"{figures.delay_ms} ms"
    if not 0 <= figures.delay_ms <= LONGEST_DELAY_MS:
        remedy = f"Use a wired or built-in speaker, {WITHOUT_ECHO}."
        return Finding("delay", False, f"{detail}, which the canceller cannot cover", remedy)
    return Finding("delay", True, detail)


def _echo_removed(figures: Measurements) -> Finding:
    part = "echo removed"
    detail = "there was none"
    if figures.echo_removed_db is not None:
        detail = f"{figures.echo_removed_db:.0f} dB, of an echo at {figures.echo_db:.0f} dB"
    if figures.echo_clipped_share > MOST_CLIPPED_SHARE:
        return Finding(part, False, f"{detail}; it clips", "Turn the speaker or the microphone down.")
    if figures.false_voice_ms > MOST_FALSE_VOICE_MS:
        remedy = f"If nobody spoke, turn the speaker down and its sound effects off, {WITHOUT_ECHO}."
        return Finding(part, False, f"{detail}; {figures.false_voice_ms} ms passed for a voice", remedy)
    return Finding(part, True, detail)


def _drift(figures: Measurements) -> Finding:
    if figures.drift_ppm is None:
        return Finding("drift", True, "not measured, as that takes a clear echo")
    detail = f"{figures.drift_ppm} ppm"
    if abs(figures.drift_ppm) > MOST_DRIFT_PPM:
        return Finding("drift", False, detail, f"Use the speaker and the microphone of one device, {WITHOUT_ECHO}.")
    return Finding("drift", True, detail)


def _dropouts(figures: Measurements) -> Finding:
    detail = str(figures.dropouts or "none")
    if figures.dropouts > MOST_DROPOUTS:
        return Finding("dropouts", False, detail, "Close what keeps the processor busy, and turn power saving off.")
    if figures.device_changes:
        remedy = "Check its cable or its Bluetooth connection, and run the test again."
        return Finding("dropouts", False, f"{detail}; a device stopped or changed", remedy)
    return Finding("dropouts", True, detail)


def _heard(figures: Measurements, heard: str) -> Finding:
    if heard:
        return Finding("heard", True, heard, "If that is not what you said, name your language with TALK_LANG.")
    if figures.voice_db is None:
        return Finding("heard", False, "nothing", "Mend the level first.")
    return Finding("heard", False, "a voice, but no words", "Name your language with TALK_LANG, and try again.")
