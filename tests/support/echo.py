"""The capture pipeline in the simulated room, with no session around it."""

from talk.audio.capture.pipeline import CapturePipeline
from talk.audio.player import Player, Track
from talk.audio.samples import RATE
from talk.settings import Settings

FAR = "The release went out on Tuesday, and most people upgraded within a day. Two of them reported slow start times."
NEAR = "No, leave them alone."
NEAR_AT_S = 4


def heard_in(room, far, near=None, **settings):
    """Returns the pipeline's frames while `far` plays, and `near` is said from NEAR_AT_S."""
    pipeline = CapturePipeline(RATE, RATE, Settings(**settings))
    frames = []
    player = Player()
    player.track = Track(RATE)
    player.track.add(far)
    room.start(player, lambda block: frames.extend(pipeline.frames(block)))
    talking = room.say(near) if near is not None else iter(())
    while room.now < len(far) / RATE:
        if round(room.now, 2) >= NEAR_AT_S:
            next(talking, None)
        room.step()
    room.close()
    return frames
