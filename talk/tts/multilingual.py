"""A voice that knows one language, with others brought in for the sentences that are in another."""

from collections.abc import Callable, Iterator
from functools import cache

from talk.errors import TalkError
from talk.notices import notice
from talk.tts.shaping import at_rate
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer


class MultilingualSynthesizer(Synthesizer):
    """Gives each text to a voice for its language.

    The usual voice serves `language`, and its own if that differs. For any other, `loader_for` returns a function
    that loads a voice, or None if there is no such voice.
    """

    def __init__(
        self, usual: Synthesizer, language: str, loader_for: Callable[[str], Callable[[], Synthesizer] | None]
    ) -> None:
        self._usual = usual
        self._usual_languages = ("", language, usual.language)
        self._loader_for = loader_for
        self._voice_for = cache(self._load_voice)
        self.rate = usual.rate
        self.speed = usual.speed

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        voice = self._voice_for(how.language)
        return at_rate(voice.synthesize(text, how), voice.rate, self.rate)

    def _load_voice(self, language: str) -> Synthesizer:
        """Returns the voice for the language, or the usual one if no other can be loaded."""
        if language in self._usual_languages:
            return self._usual
        try:
            load = self._loader_for(language)
            return load() if load else self._usual
        except TalkError as error:
            notice(f"{error} Meanwhile the usual voice reads that language.")
            return self._usual
