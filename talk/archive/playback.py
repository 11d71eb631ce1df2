"""`archive play`: recordings go to the speaker as a reply does, so they take their turn and are not transcribed."""

from collections.abc import Sequence
from pathlib import Path

from talk.audio.files import read_chunks
from talk.audio.player import Track
from talk.notices import notice
from talk.session import events as session_events
from talk.session.audio_session import AudioSession
from talk.session.resources import SessionResources, find_audio
from talk.settings import Settings
from talk.turn.timing import Timing

READ_AHEAD_S = 2


def play_files(files: Sequence[Path], settings: Settings) -> None:
    """Plays the files one after another, until they end or the user stops them."""
    audio, absent = find_audio(settings, mic=False)
    if absent:
        raise absent["speaker"]
    chunks = (chunk for file in files for chunk in read_chunks(file, audio.speaker_rate))
    with AudioSession(SessionResources(settings, audio), Timing.for_listen(settings)) as session:
        reply = session.new_reply()
        reply.track = Track(audio.speaker_rate)
        session.say(reply, "talk archive play")
        for event in session:
            match event:
                case session_events.Waiting(holder):
                    notice(f"waiting for {holder}, who has the floor.")
                case session_events.DeviceNotice(message):
                    notice(message)
                case session_events.ReplyOver() | session_events.Stopped():
                    break
                case session_events.Tick() if reply.track.buffered_s < READ_AHEAD_S and not reply.track.closed:
                    chunk = next(chunks, None)
                    if chunk is None:
                        reply.finish()
                    else:
                        reply.track.add(chunk)
        session.drain()
