"""The texts that agents want said, in the order of their arrival. One sounds at a time."""

from collections.abc import Iterator

from talk.agents.commands import Command
from talk.agents.events import Speak
from talk.agents.messages import Notice, Sounding
from talk.session.resources import SessionResources
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.tts.factory import voice_name
from talk.tts.reply import Reply


class SpeechRequest:
    """One text, with the voice that is to say it."""

    def __init__(self, action: Speak, command: Command, resources: SessionResources) -> None:
        self.number = action.reply
        self.agent = command.agent
        self.resources = resources
        self.command: Command | None = command  # None once it plays on by itself
        self.listens = command.request.listens
        self.reply: Reply | None = None
        self.is_voice_loaded = False
        self.has_started = False
        self.has_sounded = False
        self.is_posted = action.is_posted
        self.waits_for = ""  # who has the floor meanwhile
        self.text = command.request.text
        self._skip_chunks = action.skip_chunks

    @property
    def chunks_played(self) -> int:
        return self.reply.chunks_played if self.reply else self._skip_chunks

    def synthesize(self) -> Reply:
        """Starts the synthesis, if it has not started. That need not wait for the floor or the speaker."""
        if not self.reply:
            assert self.resources.synthesizer
            self.reply = self.resources.speech(self.text, self.resources.synthesizer, self._skip_chunks)
        return self.reply

    def wait_for(self, holder: str) -> None:
        if holder != self.waits_for and self.command:
            self.command.send(Notice(f"waiting for {holder}, who has the floor. This text will be said in its turn."))
        self.waits_for = holder

    def post(self) -> None:
        """Has its command post it on the bus, once."""
        if self.is_posted or not self.command:
            return
        self.is_posted = True
        settings = self.resources.settings
        detected = language_of(self.text, settings.languages)
        language = settings.lang if detected in ("", language_code(settings.lang)) else detected
        self.command.send(Sounding(voice_name(settings), language))


class SpeechQueue:
    def __init__(self) -> None:
        self._requests: dict[int, SpeechRequest] = {}

    def __iter__(self) -> Iterator[SpeechRequest]:
        return iter(list(self._requests.values()))

    def __getitem__(self, number: int) -> SpeechRequest:
        return self._requests[number]

    @property
    def first(self) -> SpeechRequest | None:
        """The one that is being said, or is next."""
        return next(iter(self), None)

    def add(self, request: SpeechRequest) -> None:
        if first := self.first:
            request.wait_for(first.agent)
        self._requests[request.number] = request

    def remove(self, number: int) -> SpeechRequest:
        return self._requests.pop(number)
