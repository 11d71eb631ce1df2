"""`listen` and `speak`: at most one reply, then at most one turn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from talk.engines import choose
from talk.errors import TalkError
from talk.log import notice
from talk.session import happenings as h
from talk.session.conductor import Conductor, Watcher
from talk.session.stage import Stage
from talk.session.voicing import voiced
from talk.settings import Settings
from talk.text.sentences import split
from talk.text.speakable import speakable
from talk.turn import events as e
from talk.turn.timing import Timing


@dataclass(frozen=True)
class Outcome:
    outcome: str  # turn, ended, spoken, written or empty
    text: str = ""
    reason: str | None = None  # for ended: stop phrase or silence
    interrupted_after: str | None = None  # the part of the reply that was said
    gaps: int = 0


def exchange(stage: Stage, text: str = "", watchers: Sequence[Watcher] = ()) -> Outcome:
    """Say the text, if there is any, then wait for a turn, if the stage has a microphone."""
    settings, listens = stage.settings, stage.audio.mic_rate > 0
    interrupted_after, gaps, cue_due, loading = None, 0, False, False
    with Conductor(stage, Timing.for_listen(settings), watchers) as conductor:
        if text:
            reply = conductor.new_reply()
            reply.write(text)
            reply.finish()
            conductor.say(reply)
        if listens and settings.push_to_talk:
            notice("press Enter, speak, and press Enter again")
            conductor.read_keyboard()
        for happening in conductor:
            match happening:
                case h.Live() if not text:
                    conductor.cue(settings.ready_delay_ms / 1000)
                case h.ReplyOver(reply):
                    gaps = reply.track.gaps + stage.audio.underruns
                    if not listens:
                        conductor.drain()
                        return Outcome("spoken", gaps=gaps)
                    interrupted_after = " ".join(reply.said) if reply.interrupted else None
                    cue_due = not reply.interrupted
                case h.Typed(None):
                    raise TalkError("push-to-talk needs a keyboard", "Run it in a terminal, or turn push-to-talk off.")
                case h.Typed():
                    conductor.tell(e.Pressed())
                case e.EndTurn(heard, ends_session=stops):
                    reason = "stop phrase" if stops else None
                    return Outcome("ended" if stops else "turn", heard, reason, interrupted_after, gaps)
                case e.TimedOut():
                    return Outcome("ended", "", "silence", interrupted_after, gaps)
            # Not before the voice has started, which it would delay.
            if listens and not loading and (not text or isinstance(happening, e.Spoke | h.ReplyOver)):
                loading = True
                conductor.load_engines()
            if cue_due and conductor.policy.idle:  # never over someone who is already answering
                cue_due = False
                conductor.cue()
    raise AssertionError("the conductor runs until it is left")


def write_speech(text: str, path: Path, settings: Settings) -> None:
    from talk.audio.files import audio_writer, check_output

    check_output(path)
    synthesizer = choose.synthesizer(settings)()
    with audio_writer(path, synthesizer.rate) as write:
        previous = ""
        for piece in filter(None, map(speakable, split(text))):
            for speech in voiced(synthesizer, piece, previous, synthesizer.rate, settings.fade_ms):
                write(speech.samples)
            previous = piece
