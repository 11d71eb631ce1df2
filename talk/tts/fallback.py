"""Several voice engines that the user has listed, as one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from talk.errors import TalkError
from talk.models.fallback import Fallback
from talk.tts.shaping import at_rate
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer


class FallbackSynthesizer(Fallback[Synthesizer], Synthesizer):
    """Speaks with the first engine that works. All speech comes at the rate of the first one that loaded."""

    def __init__(self, loaders: Mapping[str, Callable[[], Synthesizer]]) -> None:
        super().__init__(loaders)
        first = self._first()
        self.rate = first.rate
        self.speed = first.speed
        self.is_remote = first.is_remote
        self.gathers_characters = first.gathers_characters
        self._lookaheads = {self._names()[0]: first.lookahead()}

    def lookahead(self) -> int:
        """Returns 0 while a later engine is in use, as the session's thread must not wait for that to load."""
        return self._lookaheads.get(self._names()[0], 0)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        name = self._names()[0]
        begun = {}
        with suppress(TalkError):  # it is begun now, to run ahead; a failure comes up again in its turn
            begun[name] = self._begin(name, text, how)
        return self._from_first_working(text, how, begun)

    def _begin(self, name: str, text: str, how: Delivery) -> Iterator[Speech]:
        """Gives the text to the named engine, and returns its speech."""
        synthesizer = self._loaders[name]()
        return at_rate(synthesizer.synthesize(text, how), synthesizer.rate, self.rate)

    def _from_first_working(self, text: str, how: Delivery, begun: dict[str, Iterator[Speech]]) -> Iterator[Speech]:
        """Yields the speech of the first engine that does not fail. `begun` has any that is under way, by engine."""
        while True:
            name = self._names()[0]
            has_sounded = False
            try:
                speeches = begun.pop(name) if name in begun else self._begin(name, text, how)
                for speech in speeches:
                    has_sounded = True
                    yield speech
                return
            except TalkError as error:
                if has_sounded:  # the next would say those words again
                    raise
                self._set_aside(name, error)
