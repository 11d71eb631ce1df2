"""Several engines that the user has listed: each is tried when those before it fail."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from talk.audio.samples import Samples
from talk.engines.protocols import (
    PLAIN,
    Cancel,
    Delivery,
    Following,
    LiveRecognizer,
    Recognized,
    Recognizer,
    Speech,
    Synthesizer,
    warm,
)
from talk.engines.shaping import at_rate
from talk.errors import TalkError
from talk.log import notice

REST_S = 60  # for one that has failed, so that not every sentence waits for it to fail again


class _InTurn[T]:
    def __init__(self, loaders: Mapping[str, Callable[[], T]]) -> None:
        self._loaders = loaders
        self._rests_until: dict[str, float] = {}
        self._first()

    def warm(self) -> None:
        warm(self._first())

    def _names(self) -> list[str]:
        """The last never rests, and its failure is the one that is raised."""
        return [name for name in self._loaders if time.monotonic() >= self._rests_until.get(name, 0)]

    def _first(self) -> T:
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]()
            except TalkError as error:
                self._pass_over(name, error)

    def _pass_over(self, name: str, error: TalkError) -> None:
        order = list(self._loaders)
        if name == order[-1]:
            raise error
        if name in self._names():
            notice(f"{error} Meanwhile talk uses {order[order.index(name) + 1]}, which is listed next.")
        self._rests_until[name] = time.monotonic() + REST_S


class RecognizersInTurn(_InTurn[Recognizer]):
    def transcribe(self, audio: Samples, draft: Recognized, cancel: Cancel) -> Recognized:
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]().transcribe(audio, draft, cancel)
            except TalkError as error:
                self._pass_over(name, error)

    def follow(self) -> Following | None:
        first = self._first()
        return first.follow() if isinstance(first, LiveRecognizer) else None


class VoicesInTurn(_InTurn[Synthesizer]):
    def __init__(self, loaders: Mapping[str, Callable[[], Synthesizer]]) -> None:
        super().__init__(loaders)
        first = self._first()
        self.rate, self.speed = first.rate, getattr(first, "speed", 1)
        self._ahead = {self._names()[0]: getattr(first, "ahead", 0)}

    @property
    def ahead(self) -> int:
        """Nothing for the others, which the session's thread must not wait to load."""
        return self._ahead.get(self._names()[0], 0)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        name, begun = self._names()[0], {}
        with suppress(TalkError):  # it is begun now, to run ahead; a failure comes up again in its turn
            begun[name] = self._begin(name, text, how)
        return self._speeches(text, how, begun)

    def _begin(self, name: str, text: str, how: Delivery) -> Iterator[Speech]:
        voice = self._loaders[name]()
        return at_rate(voice.synthesize(text, how), voice.rate, self.rate)

    def _speeches(self, text: str, how: Delivery, begun: dict[str, Iterator[Speech]]) -> Iterator[Speech]:
        while True:
            name, has_sounded = self._names()[0], False
            try:
                for speech in begun.pop(name, None) or self._begin(name, text, how):
                    has_sounded = True
                    yield speech
                return
            except TalkError as error:
                if has_sounded:  # the next would say those words again
                    raise
                self._pass_over(name, error)
