"""A voice that knows one language, with others brought in for the sentences that are in another."""

from collections.abc import Callable, Iterator
from functools import cache

from talk.errors import TalkError
from talk.notices import notice
from talk.tts.shaping import at_rate
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer


class MultilingualSynthesizer(Synthesizer):
    def __init__(
        self, usual: Synthesizer, language: str, other: Callable[[str], Callable[[], Synthesizer] | None]
    ) -> None:
        """The usual voice serves `language`, and its own if that differs."""
        self._usual, self._other = usual, other
        self._served = ("", language, usual.language)
        self._voice_for = cache(self._find)
        self.rate, self.speed = usual.rate, usual.speed

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        voice = self._voice_for(how.language)
        return at_rate(voice.synthesize(text, how), voice.rate, self.rate)

    def _find(self, language: str) -> Synthesizer:
        try:
            load = None if language in self._served else self._other(language)
            return load() if load else self._usual
        except TalkError as error:
            notice(f"{error} Meanwhile the usual voice reads that language.")
            return self._usual
