"""Has talk say something of its own: news of a device, or its answer to a spoken control."""

from collections.abc import Callable, Iterator

from talk.cancel import Cancel
from talk.session.resources import SessionResources
from talk.tts.factory import synthesizer_loader
from talk.tts.reply import Reply
from talk.tts.synthesizer import Synthesizer


class Announcer:
    """Holds the one text that is to be said once the floor is free. A newer one replaces it."""

    def __init__(self) -> None:
        self._ready: Callable[[], Reply] | None = None
        self._loading_voice = Cancel()

    def announce(self, text: str, resources: SessionResources, on_failure: Callable[[], None] = lambda: None) -> None:
        """Makes the text the next to be said. It loads a voice if need be, and calls `on_failure` if it gets none."""

        def load(_: Cancel) -> Iterator[Callable[[], Synthesizer]]:
            synthesizer = resources.synthesizer or synthesizer_loader(resources.settings, resources.cache, text)
            synthesizer()
            yield synthesizer

        def loaded(synthesizer: Callable[[], Synthesizer]) -> None:
            self._ready = lambda: resources.speech(text, synthesizer)

        self.cancel()
        if resources.audio.speaker_rate:
            self._loading_voice = resources.jobs.start(None, load, loaded, on_error=lambda _: on_failure())
        else:
            on_failure()

    def take(self) -> Reply | None:
        ready = self._ready
        self._ready = None
        return ready() if ready else None

    def cancel(self) -> None:
        self._loading_voice.request()
        self._ready = None
