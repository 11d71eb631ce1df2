"""Declares the settings of turn-taking."""

from click import BOOL, STRING, Choice

from talk.settings.lists import CONTROL_PHRASES, PHRASES
from talk.settings.record import Record
from talk.settings.spec import MILLISECONDS, PATH, SECONDS, setting

GOING_ON_S = 3.5  # after a turn's last word, in which the next is its continuation; a longer hold extends it


# fmt: off
class TurnSettings(Record):
    """When a turn ends, and when the whole conversation does."""

    endpoint_ms: int | None = setting(None, MILLISECONDS, "VAD_MIN_SILENCE_MS", "--endpoint-ms",
        "Quiet that ends a turn which is as likely to be over as not. 0 makes it the longest wait. "
        "Unset, it depends on the command and the pace, and adapts to you. "
        "Once it is set, listen never waits less.")
    speculate_ms: int = setting(60, MILLISECONDS, "TALK_SPECULATE_MS", "--speculate-ms",
        "Quiet after which loop starts on a reply, unheard until the turn ends. 0 turns that off.")
    pace: str = setting("normal", Choice(["quick", "normal", "patient"]), "TALK_PACE", "--pace",
        "Shortens or lengthens every wait for the end of a turn.")
    end_phrase: str = setting("", STRING, "TALK_END_PHRASE", "--end-phrase",
        "A turn stays open until it ends on these words, such as `over`.")
    push_to_talk: bool = setting(False, BOOL, "TALK_PUSH_TO_TALK", "--push-to-talk/--no-push-to-talk",
        "Enter starts a turn and Enter ends it; nothing else does.")
    intents: str = setting("", PATH, "TALK_INTENTS", "--intents",
        "YAML file of your own intents. Unset: `intents.yaml` beside the settings file, if it is there.")
    chat_judge: bool = setting(False, BOOL, "TALK_CHAT_JUDGE", "--chat-judge/--no-chat-judge",
        "In loop, ask the chat model too whether a request has the detail it needs.")
    idle_timeout_s: float = setting(1440, SECONDS, "TALK_IDLE_TIMEOUT_S", "--idle-timeout",
        "Seconds without speech that end the session. 0 waits for ever.")
    stop_phrases: tuple[str, ...] = setting(("stop talk",), PHRASES, "TALK_STOP_PHRASES", "--stop-phrases",
        "Phrases that end the session, separated by commas or `|`. The last word may also end in -ing.")
    wake_phrase: str = setting("", STRING, "TALK_WAKE_PHRASE", "--wake-phrase",
        "A turn must open with these words, or follow them within 8 s. Other speech is ignored.")
    control_phrases: tuple[tuple[str, str], ...] = setting((), CONTROL_PHRASES, "TALK_CONTROL_PHRASES", None,
        "More phrases for the spoken controls, as `sleep=a dormir|wake=despierta`.")
    settings_folder: str = ""  # where the command's own settings file is, since the service's may be elsewhere
# fmt: on
