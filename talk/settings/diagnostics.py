"""Declares the settings that show what talk does."""

from click import BOOL

from talk.settings.record import Record
from talk.settings.spec import PATH, setting


# fmt: off
class DiagnosticsSettings(Record):
    """The trace, the probes and the timeline."""

    debug: bool = setting(False, BOOL, "TALK_DEBUG", None,
        "Trace every stage to stderr, and let the libraries write there too.")
    aec_debug: bool = setting(False, BOOL, "TALK_AEC_DEBUG", "--aec-debug",
        "Print the sound levels whenever a reply pauses for a voice, and what came of it.")
    eou_probe: bool = setting(False, BOOL, "TALK_EOU_PROBE", "--eou-probe",
        "When a turn ends, print the evidence for ending it, over time.")
    timeline: str = setting("", PATH, "TALK_TIMELINE", "--timeline",
        "Write an HTML page that plots each turn.")
# fmt: on
