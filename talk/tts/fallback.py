"""Several voice engines that the user has listed, as one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from talk.errors import TalkError
from talk.models.fallback import Fallback
from talk.tts.shaping import at_rate
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer


class FallbackSynthesizer(Fallback[Synthesizer], Synthesizer):
    def __init__(self, loaders: Mapping[str, Callable[[], Synthesizer]]) -> None:
        super().__init__(loaders)
        first = self._first()
        self.rate = first.rate
        self.speed = first.speed
        self.is_remote = first.is_remote
        self._lookaheads = {self._names()[0]: first.lookahead()}

    def lookahead(self) -> int:
        """None for the later engines, which the session's thread must not wait to load."""
        return self._lookaheads.get(self._names()[0], 0)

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
