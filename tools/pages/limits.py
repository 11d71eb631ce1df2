"""The page of limits and times. Each value is the code's own constant."""

from copy import replace

from pages.markdown import code, document, paragraph, table
from talk import memory_limit, paths
from talk.agents import bus_loop, dispatcher, history, inbox, request, session, turn_router
from talk.assistant import answer, timers
from talk.assistant.knowledge import documents, index, passages
from talk.assistant.memory import facts
from talk.assistant.ui import editor
from talk.audio import cues, lock, reading
from talk.audio.device import microphone_start, stream
from talk.bus import message
from talk.cli import listen, speak
from talk.diagnostics import timeline
from talk.diagnostics.room_test import findings
from talk.hosts.hooks import answers, continuations, permission_prompt, speaking, tool_call
from talk.models import fallback, store
from talk.net import keep_alive, provider
from talk.service import connections, transport, watchdog
from talk.session import audio_session, intents_file, playback_arbiter, second_model, silent_microphone
from talk.settings import Settings, yaml_file
from talk.stt import failed_audio
from talk.stt.terms import reply, repository, term, untrusted
from talk.text import escapes, speech_tags, technical
from talk.turn import attention, patience, policy, timing, voice_profile

REFUSED = "It is refused."
NEAREST = "The nearest are kept."
SKIPPED = "It is named and left out."
AS_TEXT = "It is said as text."
OLDEST = "The oldest are dropped."
NOT_USED = "It is not used."
DIALOG = "You must use the dialog."


def _size(count: float) -> str:
    for unit, bytes_in_unit in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= bytes_in_unit:
            return f"{count / bytes_in_unit:.0f} {unit}"
    return f"{count:g} bytes"


def _time(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:g} hours"
    return f"{seconds / 60:g} minutes" if seconds >= 120 else f"{seconds:g} s"


def _characters(count: int) -> str:
    return f"{count:,} characters"


def _memory(count: float) -> str:
    return f"{count / memory_limit.GB:g} GB"


RATES = reading.PLAUSIBLE_RATES
SIZES = (
    ("A text to speak or post", _characters(request.MOST_CHARACTERS), "It is refused. Pipe a long one in, with `-`."),
    ("A word or a number", _characters(technical.LONGEST_WORD_LETTERS - 1), 'It is said as "a long string".'),
    ("A speech tag", _characters(speech_tags.LONGEST_CHARACTERS), AS_TEXT),
    ("A title or address in an escape sequence", _characters(escapes.LONGEST_CHARACTERS), AS_TEXT),
    ("An audio file's rate", f"{RATES[0] // 1000} to {RATES[-1] // 1000} kHz", REFUSED),
    ("Audio from a pipe", _size(reading.MOST_PIPED_BYTES), REFUSED),
    ("A cue of your own", _time(cues.LONGEST_SOUND_S), REFUSED),
    ("The settings or intents file", _size(yaml_file.MOST_BYTES), REFUSED),
    ("Brackets in those files", f"{yaml_file.DEEPEST_NESTING} deep", REFUSED),
    ("A search for an intent of your own", _time(intents_file.LONGEST_SEARCH_S), SKIPPED),
    ("A list of terms", f"{term.MOST_LISTED:,} terms", REFUSED),
    ("A term", _characters(term.MOST_CHARACTERS), REFUSED),
    ("A `.talk-words` file", _size(untrusted.MOST_BYTES), REFUSED),
    ("Names from a repository", f"{repository.MOST_TERMS:,}", NEAREST),
    ("Files and folders that are scanned for them", f"{repository.MOST_ENTRIES:,}", NEAREST),
    ("The same, in one folder", f"{repository.MOST_IN_A_FOLDER}", NEAREST),
    ("Dependencies", f"{repository.MOST_DEPENDENCIES}, from {repository.MOST_MANIFESTS} manifests", NEAREST),
    ("Branches", f"{repository.MOST_BRANCHES}", "The rest are left out."),
    ("Names from the agent's last reply", f"{reply.MOST_NAMES}", "The rest are left out."),
    ("Each end of that reply", _characters(reply.MOST_CHARACTERS), "The middle is not searched."),
    ("An agent's or a session's name", _size(paths.LONGEST_NAME), "It is refused. It is measured percent-encoded."),
    ("A file on the bus", _size(message.MOST_FILE_BYTES), SKIPPED),
    ("Messages from one `bus wait` or `listen`", f"{bus_loop.MOST_AT_ONCE}", "The rest come with the next."),
    ("A request to the service", _size(transport.LARGEST), REFUSED),
    ("Connections to the service", f"{connections.MOST_CONNECTIONS}", "Further ones are closed."),
    ("A recording for the service", _size(listen.SMALL_FILE_BYTES), "The command transcribes it by itself."),
    ("A text for the service to write", _characters(speak.SMALL_TEXT_CHARACTERS), "The command writes it by itself."),
    ("A turn that a hook hands over", _size(answers.MOST_BYTES), "The agent is told to run `talk listen` for it."),
    ("Claude Code's continuations by a hook", f"{continuations.USUAL_CAP} in a row", "Your words wait for a command."),
    ("A command or path to approve by voice", _characters(permission_prompt.LONGEST), DIALOG),
    ("A patch to approve by voice", f"{permission_prompt.MOST_FILES} files", DIALOG),
    ("Turns and replies in `talk watch`", f"{history.MOST_LINES}, of {_characters(history.LONGEST_TEXT)}", OLDEST),
    ("Recordings that could not be transcribed", f"{failed_audio.MOST_FILES}", OLDEST),
    ("Turns in a `--timeline`", f"{timeline.MOST_TURNS}", OLDEST),
    ("A line typed in `loop`", _characters(editor.MOST_CHARACTERS), "No more is taken, except from a pipe."),
    ("Facts", f"{_characters(facts.MOST_CHARACTERS)}, in a file of {_size(facts.MOST_FILE_BYTES)}", REFUSED),
    ("Timers", f"{timers.MOST_TIMERS}, of up to {_time(timers.LONGEST_S)}", REFUSED),
    ("Rounds of tool calls in a reply", f"{answer.MOST_ROUNDS}", "The reply fails."),
    ("A file for `--knowledge`", _size(documents.MOST_FILE_BYTES), SKIPPED),
    ("A folder for `--knowledge`", f"{index.MOST_FILES:,} files, {index.MOST_PASSAGES:,} passages", REFUSED),
    ("A passage", _characters(passages.MOST_CHARACTERS), "The rest goes into the next."),
)
TIMES = (
    (tool_call.LONGEST_HOLD_S, "A tool call waits at most {} for you to finish, and is then denied."),
    (speaking.DECIDE_S, "A permission prompt waits {} for your spoken answer."),
    (inbox.KEPT_S, "A turn is kept for {} for an agent that has not collected it."),
    (session.RETRY_S, "For {} after a session has ended, the next `listen` is told so. A later one starts anew."),
    (session.TO_FINISH_TURN_S, "A turn may outlast `stay_timeout_s` by {}. The words so far are then kept."),
    (dispatcher.MACHINE_SLEPT_S, "A session ends if the machine is suspended for over {}."),
    (session.TO_ANSWER_S, "After one agent's question, the others wait {} for you to begin your answer."),
    (turn_router.ANSWER_S, "When `talk` asks which agent you meant, it waits {} for your answer."),
    (timing.LONGEST_REVISION_S, "A turn that has ended waits at most {} for the second pass."),
    (policy.REJOIN_S, "In `loop`, what you say in the first {} of a reply joins your last turn."),
    (attention.LONGEST_SLEEP_S, "A session ends after {} of sleep."),
    (attention.AFTER_WAKE_PHRASE_S, "A turn may begin up to {} after the wake phrase."),
    (attention.QUESTION_STANDS_S, "An answer within {} of a question needs no wake phrase."),
    (microphone_start.LONGEST_START_S, "The beep and the reply wait at most {} for a silent microphone to start."),
    (silent_microphone.UNANSWERED_S, "`talk` warns you if a question is followed by {} of digital silence."),
    (stream.STALLED_CHECKS * stream.CHECK_EVERY_S, "A device that stalls for {} counts as gone."),
    (audio_session.COMMAND_PATIENCE_S, "`listen` and `speak` fail once a device has been gone for {}."),
    (audio_session.LOOP_PATIENCE_S, "`loop` fails once a device has been gone for {}."),
    (stream.LARGEST_BUFFER_S, "When the sound breaks up, its buffer grows to at most {}."),
    (lock.STALE_S, "If the process that is speaking stalls for {}, the next one may speak."),
    (playback_arbiter.ECHO_S, "After another process of `talk` has spoken, the microphone is ignored for {}."),
    (connections.REQUEST_WAIT_S, "A request to the service must arrive within {}."),
    (watchdog.STUCK_S, "The service exits if a sound driver hangs it for {}."),
    (provider.CONNECT_S, "A remote engine must accept a connection within {}."),
    (keep_alive.WARM_S, "An idle connection to an engine is kept open for {}."),
    (fallback.RETRY_AFTER_S, "An engine that has failed is passed over for {}, if another is listed."),
    (store.PUT_OFF_S, "A failed download of an optional model is tried again after {}."),
)
MEMORY = (
    ("Reading or writing a file", _memory(memory_limit.FOR_A_FILE), REFUSED),
    ("Opening the devices", _memory(memory_limit.FOR_THE_DEVICES), REFUSED),
    ("The second pass", _memory(memory_limit.FOR_THE_SECOND_PASS), NOT_USED),
    ("Starting the service, which would inherit the limit", _memory(memory_limit.FOR_THE_SERVICE), NOT_USED),
)


def page() -> str:
    return document(
        "Limits and times",
        "## Sizes",
        "Input that is refused gets an error that names the limit. A turn and an audio file may be of any length.",
        table(("What", "Limit", "Beyond it"), SIZES),
        "## Times",
        "These times are fixed. The [settings](reference.md#settings) have those that you can change.",
        "\n".join(f"- {sentence.format(_time(seconds))}" for seconds, sentence in TIMES),
        *_waits(),
        *_thresholds(),
        "## Memory",
        paragraph(
            """The libraries reserve more address space than they use. These are the needs under `ulimit -v`, and under
            `ulimit -d` they are a third as much. A service that is already running does the work whatever the limit."""
        ),
        table(("Work", "Needs", "With less"), MEMORY),
    )


def _waits() -> list[str]:
    rows = []
    for commands, timing_for in (("`listen`, `speak`", timing.Timing.for_listen), ("`loop`", timing.Timing.for_loop)):
        for pace in timing.PACES:
            waits = timing_for(replace(Settings(), pace=pace))
            seconds = (waits.shortest_s, waits.plain_s, waits.longest_s)
            rows.append((commands, code(pace), *(f"{each:.2f} s" for each in seconds)))
    return [
        "## The quiet that ends a turn",
        table(("Command", "`pace`", "Surely finished", "Even odds", "Surely unfinished"), rows),
        paragraph(
            f"""Between these the wait changes smoothly. In `listen` the shortest wait grows by up to
            {_time(timing.DICTATION_EXTRA_S)} once you have talked for {_time(timing.SHORT_REQUEST_S)}, since people who
            dictate pause between whole sentences. Whenever you go on within {_time(patience.GOES_ON_WITHIN_S)} of a
            turn that was ended, the waits grow by {patience.GROWTH - 1:.0%}, and other turns shrink them a little. They
            stay between {patience.LEAST:g} and {patience.MOST:g} times the table's. The factor is kept in the file
            `patience` in the runtime folder, which you can delete."""
        ),
    ]


def _thresholds() -> list[str]:
    return [
        "## Thresholds",
        paragraph(
            f"""The second pass uses a model only if it transcribes {second_model.LEAST_SHARE_OF_WORDS:.0%} of a test
            sentence correctly, in at most {second_model.MOST_SECONDS_PER_SECOND:g} s for each second of speech and
            {_size(second_model.MOST_BYTES)} of memory. Preparing the model takes {_size(second_model.ROOM_TO_PREPARE)}
            of free disk space for a moment."""
        ),
        paragraph(
            f"""A voice is in doubt when it is over {voice_profile.DOUBTFUL_BELOW_DB:g} dB fainter than yours. Speech is
            dropped as another person's only if it lasts {_time(voice_profile.LEAST_CLEAR_S)}, and only after
            {voice_profile.ESTABLISHED_TURNS} turns of yours."""
        ),
        paragraph(
            f"""`talk status --room` finds fault with a voice under {findings.FAINTEST_VOICE_DB} dB or less than
            {findings.LEAST_VOICE_OVER_NOISE_DB} dB above the noise, an echo that is over {findings.LONGEST_DELAY_MS} ms
            late, over {findings.MOST_FALSE_VOICE_MS} ms of echo that pass for a voice, a drift of over
            {findings.MOST_DRIFT_PPM} ppm, more than {findings.MOST_DROPOUTS} dropout, and any clipping."""
        ),
    ]
