"""`archive play`: recordings go to the speaker as a reply does, so they take their turn and are not transcribed."""

from collections.abc import Sequence
from pathlib import Path

from talk.audio.files import read_pieces
from talk.audio.player import Track
from talk.log import notice
from talk.session import happenings as h
from talk.session.conductor import Conductor
from talk.session.stage import Stage, find_audio
from talk.settings import Settings
from talk.turn.timing import Timing

AHEAD_S = 2


def play_files(files: Sequence[Path], settings: Settings) -> None:
    audio, absent = find_audio(settings, mic=False)
    if absent:
        raise absent["speaker"]
    pieces = (piece for file in files for piece in read_pieces(file, audio.speaker_rate))
    with Conductor(Stage(settings, audio), Timing.for_listen(settings)) as conductor:
        conductor.speaker_name, reply = "talk archive play", conductor.new_reply()
        reply.track = Track(audio.speaker_rate)
        conductor.say(reply)
        for happening in conductor:
            match happening:
                case h.Waiting(holder):
                    notice(f"waiting for {holder}, who has the floor.")
                case h.DeviceNews(message):
                    notice(message)
                case h.ReplyOver() | h.Stopped():
                    break
                case h.Tick() if reply.track.buffered_s < AHEAD_S and not reply.track.closed:
                    piece = next(pieces, None)
                    reply.finish() if piece is None else reply.track.add(piece)
        conductor.drain()
