"""Declares the settings for coding agents: their sessions, the service, the bus and the archive."""

from click import BOOL, STRING, FloatRange

from talk.settings.lists import VOICES, VoiceTable
from talk.settings.record import Record
from talk.settings.spec import BITRATE, MILLISECONDS, PATH, SECONDS, setting


# fmt: off
class IdentitySettings(Record):
    """Who the agent is."""

    agent: str = setting("", STRING, "TALK_AGENT", "--agent",
        "The agent's name, on the bus and for the user to address. Unset: from the host's conversation, or `agent`.")
    agent_voices: VoiceTable = setting((), VOICES, "TALK_AGENT_VOICES", None,
        "A voice for each agent, as `iris=en_US-john-medium|claude=en_GB-cori-high`. A host's name covers its agents. "
        "Unset: with Piper in English and no `voice`, each further agent gets another voice, which is fetched in "
        "the background if need be.")


class AgentSettings(IdentitySettings):
    """How an agent's commands and hooks behave."""

    wait_s: float | None = setting(None, SECONDS, "TALK_WAIT_S", "--wait",
        "Seconds after which the command returns, still waiting. 0 waits on. Unset: 100 under an agent host, else 0.")
    stay: bool = setting(False, BOOL, "TALK_STAY", "--stay",
        "Keep the microphone open afterwards, and what is said for this agent's next command.")
    stay_timeout_s: float = setting(600, FloatRange(1), "TALK_STAY_TIMEOUT_S", None,
        "Seconds without a command from any agent after which staying ends. "
        "A hook counts as a command, and so does a tool call that is still running. The agent's next hook or --stay "
        "opens the microphone again, and the agent is told that words may be missing.")
    hold_s: float = setting(3.5, FloatRange(0, 15), "TALK_HOLD_S", None,
        "Seconds for which the user must have been quiet before the hooks let an agent change anything. "
        "Without hooks, a turn that sounds unfinished waits as long.")
    auto_listen: bool = setting(True, BOOL, "TALK_AUTO_LISTEN", "--listen/--no-listen",
        "After speaking, listen for the answer. Off, speak never opens the microphone.")
    ready_delay_ms: int = setting(0, MILLISECONDS, "TALK_READY_DELAY_MS", None,
        "How long listen ignores the microphone after starting its cue.")
    read_aloud: bool = setting(False, BOOL, "TALK_READ_ALOUD", None,
        "The hooks read final replies and permission prompts aloud outside a voice session too.")
    approval_phrase: str = setting("", STRING, "TALK_APPROVAL_PHRASE", None,
        "Two or more words that approve a permission prompt after it was read aloud. Unset: speech never approves. "
        "Every mark, capital and space of a command is read out, and so is its folder unless the session began "
        "there. You get three tries. The dialog is still needed for characters beyond ASCII, for any tool but a "
        "command or an edit, and for Claude Code's request to leave its sandbox.")


class ServiceSettings(Record):
    """Whether and where a command finds the service."""

    service: bool = setting(True, BOOL, "TALK_SERVICE", None,
        "Keep the models loaded between commands, in a background process.")
    service_idle_s: float = setting(1800, SECONDS, "TALK_SERVICE_IDLE_S", None,
        "Seconds without a command after which the service exits. 0 keeps it until `talk service stop`.")
    socket: str = setting("", PATH, "TALK_SOCKET", None,
        "A socket forwarded from the service of the machine that has the microphone. Unset: this machine's service. "
        "That machine's settings and keys apply, except for the name, voice, speed, language, waits and stop "
        "phrases.")
    local_audio: bool = setting(False, BOOL, "TALK_LOCAL_AUDIO", None,
        "In an SSH session too, listen and speak use this machine's own microphone and speaker.")


class BusSettings(IdentitySettings):
    """The text bus."""

    bus_dir: str = setting("~/.talk-bus", PATH, "TALK_BUS_DIR", None,
        "Folder of the text bus.")
    bus_timeout_s: float | None = setting(None, SECONDS, "TALK_BUS_TIMEOUT_S", None,
        "Seconds without a message that end a wait on the bus. 0 waits for ever. Unset: the idle timeout.")
    bus_poll_s: float = setting(1, FloatRange(0.01, 3600), "TALK_BUS_POLL_S", None,
        "Seconds between looks at every day's folder. New messages of today are noticed at once.")
    bus_replay: bool = setting(True, BOOL, "TALK_BUS_REPLAY", None,
        "A new agent reads the messages that are already there. Off, it starts from now.")
    bus_log: bool = setting(True, BOOL, "TALK_BUS_LOG", None,
        "Post what speak says on the bus.")


class ArchiveSettings(IdentitySettings):
    """The archive of what was said."""

    audio_archive: bool = setting(True, BOOL, "TALK_AUDIO_ARCHIVE", None,
        "Keep every utterance, spoken and heard, as Opus with a transcript.")
    audio_dir: str = setting("~/.talk-audio", PATH, "TALK_AUDIO_DIR", None,
        "Folder of the archive.")
    session: str = setting("", STRING, "TALK_SESSION", None,
        "The conversation's folder in the archive. Unset: the UTC date and the agent's name.")
    audio_bitrate: int = setting(32_000, BITRATE, "TALK_AUDIO_BITRATE", None,
        "Bits a second of the archive, such as 32k, from 6k to 256k.")
# fmt: on
