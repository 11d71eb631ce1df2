"""Declares the settings of the microphone, the speaker and the cues."""

from click import BOOL, STRING, FloatRange, IntRange

from talk.settings.record import Record
from talk.settings.spec import NAME_OR_PATH, PATH, setting


# fmt: off
class MicrophoneSettings(Record):
    """Which microphone is used, if any."""

    mic_device: str = setting("", STRING, "TALK_MIC_DEVICE MIC_QUERY", "--mic-device",
        "Microphone, by its number in `talk devices` or part of its name. Unset: the system's default.")
    mic: bool = setting(True, BOOL, "TALK_MIC", None,
        "Off, the microphone is never opened, and listen and speak wait on the bus instead.")
    no_mic: bool = setting(False, BOOL, "TALK_NO_MIC", None,
        "The same as turning `mic` off.")

    @property
    def uses_mic(self) -> bool:
        return self.mic and not self.no_mic


class SpeakerSettings(Record):
    """Which speaker is used, and how it is shared with other processes."""

    speaker_device: str = setting("", STRING, "TALK_SPEAKER_DEVICE", "--speaker-device",
        "Speaker, by its number in `talk devices` or part of its name. Unset: the system's default.")
    silent: bool = setting(False, BOOL, "TALK_SILENT", None,
        "Play nothing: no speech and no cue.")
    audio_lock: str = setting("", PATH, "TALK_AUDIO_LOCK", None,
        "The file that is locked while a process speaks. Unset: `audio.lock` in talk's private runtime folder. "
        "Any program can hold it with `flock`. Processes with different files count as being in different rooms.")
    audio_lock_disable: bool = setting(False, BOOL, "TALK_AUDIO_LOCK_DISABLE", None,
        "Speak without waiting for other speakers.")


class CaptureSettings(Record):
    """Echo cancellation and voice activity detection."""

    vad_threshold: float = setting(0.5, FloatRange(0.01, 0.99), "VAD_THRESHOLD", "--vad-threshold",
        "How sure the detector must be that a sound is speech. Raise it to ignore voices in the background.")
    barge_in: bool = setting(True, BOOL, "TALK_BARGE_IN", "--barge-in/--no-barge-in",
        "Let speech interrupt a reply. Off is half duplex: the microphone is ignored while a reply plays.")
    aec: bool = setting(True, BOOL, "TALK_AEC", "--aec/--no-aec",
        "Cancel the speaker's echo. Off is half duplex too.")
    barge_floor: float = setting(0.003, FloatRange(0, 1), "TALK_BARGE_FLOOR", "--barge-floor",
        "RMS level, after echo cancellation, below which nothing over a reply counts as speech.")


class CueSettings(Record):
    """The sound that tells the user to speak."""

    ready_cue: bool = setting(True, BOOL, "TALK_READY_CUE", None,
        "Play a cue when it is the user's turn.")
    beep: bool = setting(True, BOOL, "TALK_BEEP", None,
        "The cue is a beep. Off, it is the ready sound, or else the terminal's bell.")
    beep_ms: int = setting(150, IntRange(10, 2000), "TALK_BEEP_MS", None,
        "Length of the beep.")
    beep_freq: float = setting(880, FloatRange(100, 4000), "TALK_BEEP_FREQ", None,
        "Pitch of the beep in Hz.")
    ready_sound: str = setting("", NAME_OR_PATH, "TALK_READY_SOUND", None,
        "Audio file for the cue when the beep is off. On macOS also a system sound; unset, Tink.aiff.")
# fmt: on
