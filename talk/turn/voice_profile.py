"""Learns the user's voice from their turns, and judges whose an utterance is. It has no I/O, and is never stored.

The level can only raise a doubt, since people lean back. Only a speaker encoder can show that a voice is another's.
"""

import math
from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from talk.turn.events import Identity, Speaker

DOUBTFUL_BELOW_DB = 8.0  # under the user's usual level. Turning from the microphone costs about 6
USUAL_LEVEL_PERCENTILE = 75  # so that quiet turns do not drag it down, nor one shout lift it
REMEMBERED_TURNS = 20
MOST_VOICE_PRINTS = 4
# Seconds of voice: from which its level says anything, and from which it can be clearly another person's.
LEAST_LEVEL_S = 0.15
LEAST_CLEAR_S = 1.5
FAINT_MARGIN = 0.1  # of cosine similarity
# The first voice may have been a colleague's, so none is shut out until the user's has been heard this much.
ESTABLISHED_TURNS = 2
ESTABLISHED_S = 4.0

Embedding = npt.NDArray[np.float32]


class Thresholds(NamedTuple):
    """What the cosine similarity of two of an encoder's embeddings means."""

    same: float  # from here they are one person's, whatever their levels
    doubtful: float  # under this they may be two people's
    different: float  # and under this they clearly are


class Stretch(NamedTuple):
    """A few seconds of an utterance, between two pauses."""

    began_at: float
    ended_at: float
    clear_s: float  # of voice out of any echo's reach, where the canceller leaves its level alone
    power: float  # the mean square of that voice
    embedding: Embedding | None = None  # of unit length
    embedded_s: float = 0.0  # the voice that went into it


class VoiceProfile:
    """The user's voice on one microphone."""

    def __init__(self) -> None:
        self._microphone = ""
        self.forget()

    def forget(self) -> None:
        self._levels_db: tuple[float, ...] = ()
        self._prints: tuple[Embedding, ...] = ()  # each a sum of embeddings, weighted by their seconds
        self._embedded_turns = 0
        self._embedded_s = 0.0
        self._rejected: Sequence[Stretch] = ()  # the last utterance not taken for the user's, until their next turn
        self._other_print: Embedding | None = None  # of whoever was last shut out

    def use_microphone(self, name: str) -> None:
        """Starts anew if it is another one, through which the user would sound different."""
        if name != self._microphone:
            self.forget()
        self._microphone = name

    def identify(self, stretches: Sequence[Stretch], thresholds: Thresholds | None) -> Identity:
        """Judges an utterance. There are no `thresholds` without an encoder."""
        return replace(self._identity(stretches, thresholds), may_claim=bool(self._rejected))

    def learn(self, stretches: Sequence[Stretch]) -> None:
        """Takes in a turn of the user's."""
        self._rejected = ()
        if (level_db := _level_db(stretches)) is not None:
            self._levels_db = (*self._levels_db, level_db)[-REMEMBERED_TURNS:]
        if (embedding := _summed_embedding(stretches)) is None:
            return
        self._embedded_turns += 1
        self._embedded_s += _embedded_s(stretches)
        if not self._prints:
            self._prints = (embedding,)
            return
        nearest, *rest = sorted(self._prints, key=lambda each: -_cosine(each, embedding))
        self._prints = (nearest + embedding, *rest)

    def note_rejected(self, stretches: Sequence[Stretch], speaker: Speaker) -> None:
        """Remembers an utterance that was not taken for the user's."""
        self._rejected = stretches
        if speaker is Speaker.OTHER:
            self._other_print = _summed_embedding(stretches)

    def accept_rejected(self) -> None:
        """The user says that the last such utterance was theirs."""
        stretches = self._rejected
        self._rejected = ()
        self._other_print = None
        if (level_db := _level_db(stretches)) is not None:
            self._levels_db = (level_db,)
        if (embedding := _summed_embedding(stretches)) is not None:
            self._prints = (embedding, *self._prints)[:MOST_VOICE_PRINTS]

    @property
    def _is_established(self) -> bool:
        return self._embedded_turns >= ESTABLISHED_TURNS and self._embedded_s >= ESTABLISHED_S

    def _identity(self, stretches: Sequence[Stretch], thresholds: Thresholds | None) -> Identity:
        speakers = [self._speaker([stretch], thresholds) for stretch in stretches]
        if thresholds and Speaker.OTHER in speakers and Speaker.USER in speakers:
            return Identity(Speaker.DOUBTFUL, change=self._change_of_speaker(stretches, speakers, thresholds))
        speaker = self._speaker(stretches, thresholds)
        if speaker is Speaker.USER and self._has_distant_stretch(stretches, speakers):
            speaker = Speaker.DOUBTFUL
        if not (thresholds and self._is_established) or speaker is Speaker.OTHER:
            return Identity(speaker)
        is_matched = self._similarity(stretches) >= thresholds.same
        return Identity(speaker, is_provisional=not is_matched and _embedded_s(stretches) < LEAST_CLEAR_S)

    def _change_of_speaker(
        self, stretches: Sequence[Stretch], speakers: Sequence[Speaker], thresholds: Thresholds
    ) -> tuple[float, float] | None:
        """Returns the pause before which all is the user's, and after which nothing is."""
        index = speakers.index(Speaker.OTHER)
        is_users_first = self._similarity(stretches[:index]) >= thresholds.doubtful
        if not is_users_first or Speaker.USER in speakers[index:]:
            return None
        return stretches[index - 1].ended_at, stretches[index].began_at

    def _speaker(self, stretches: Sequence[Stretch], thresholds: Thresholds | None) -> Speaker:
        embedding = _summed_embedding(stretches)
        if thresholds and self._prints and embedding is not None:
            similarity = self._similarity(stretches)
            if similarity >= thresholds.same:
                return Speaker.USER
            if self._other_print is not None and _cosine(embedding, self._other_print) >= thresholds.same:
                return Speaker.OTHER
            # The room's noise changes a faint voice, so that one must be further off.
            clear_below = thresholds.different - (FAINT_MARGIN if self._is_faint(stretches) else 0)
            is_long_enough = _embedded_s(stretches) >= LEAST_CLEAR_S
            if similarity < thresholds.different:
                is_clear = is_long_enough and self._is_established and similarity < clear_below
                return Speaker.OTHER if is_clear else Speaker.DOUBTFUL
            if similarity < thresholds.doubtful and is_long_enough:  # a few words are unlike anyone's voice print
                return Speaker.DOUBTFUL
        return Speaker.DOUBTFUL if self._is_faint(stretches) else Speaker.USER

    def _similarity(self, stretches: Sequence[Stretch]) -> float:
        embedding = _summed_embedding(stretches)
        if embedding is None:
            return -1.0
        return max((_cosine(each, embedding) for each in self._prints), default=-1.0)

    def _is_faint(self, stretches: Sequence[Stretch]) -> bool:
        level_db = _level_db(stretches)
        if level_db is None or not self._levels_db:
            return False
        usual_db = float(np.percentile(self._levels_db, USUAL_LEVEL_PERCENTILE))
        return level_db < usual_db - DOUBTFUL_BELOW_DB

    def _has_distant_stretch(self, stretches: Sequence[Stretch], speakers: Sequence[Speaker]) -> bool:
        """Whether a doubtful sentence is also much fainter than another. A few faint words are only trailing off."""
        levels_db = [
            (10 * math.log10(stretch.power), speaker)
            for stretch, speaker in zip(stretches, speakers, strict=True)
            if stretch.clear_s >= LEAST_CLEAR_S
        ]
        loudest_db = max((level_db for level_db, _ in levels_db), default=0.0)
        doubtful_db = [level_db for level_db, speaker in levels_db if speaker is not Speaker.USER]
        return any(level_db < loudest_db - DOUBTFUL_BELOW_DB for level_db in doubtful_db)


def _level_db(stretches: Sequence[Stretch]) -> float | None:
    clear_s = sum(stretch.clear_s for stretch in stretches)
    if clear_s < LEAST_LEVEL_S:
        return None
    energy = sum(stretch.power * stretch.clear_s for stretch in stretches)
    return 10 * math.log10(energy / clear_s)


def _embedded_s(stretches: Sequence[Stretch]) -> float:
    return sum(stretch.embedded_s for stretch in stretches)


def _summed_embedding(stretches: Sequence[Stretch]) -> Embedding | None:
    weighted = [stretch.embedding * stretch.embedded_s for stretch in stretches if stretch.embedding is not None]
    return np.sum(weighted, axis=0, dtype=np.float32) if weighted else None


def _cosine(one: Embedding, other: Embedding) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other)))
