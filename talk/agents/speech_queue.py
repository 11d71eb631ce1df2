"""The texts that agents want said, in the order of their arrival. One sounds at a time."""

from collections.abc import Iterator

from talk.agents.commands import Command
from talk.agents.events import Speak
from talk.agents.identity import UNNAMED, spoken_name
from talk.agents.messages import Notice, Sounding
from talk.agents.roster import others_present
from talk.session.spoken_controls import Said
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.tts.factory import voice_name
from talk.tts.reply import Reply


class SpeechRequest:
    """One text, with the voice that is to say it."""

    def __init__(self, action: Speak, command: Command) -> None:
        assert command.resources
        self.number = action.reply
        self.agent = command.agent
        self.resources = command.resources
        self.command: Command | None = command  # None once it plays on by itself
        self.listens = command.request.listens
        self._is_prompt = command.request.wants == "fresh"
        self.reply: Reply | None = None
        self.is_voice_loaded = False
        self.has_started = False
        self.has_sounded = False
        self.is_posted = action.is_posted
        self.waits_for = ""  # who has the floor meanwhile
        self.text = command.request.text
        self._skip_chunks = action.skip_chunks
        self._introduction = ""  # the agent's name, as a chunk of its own before the text

    @property
    def chunks_played(self) -> int:
        """How many chunks of the agent's own text have been played, not counting the introduction."""
        if not self.reply:
            return self._skip_chunks
        return max(self.reply.chunks_played - 1, 0) if self._introduction else self.reply.chunks_played

    @property
    def interrupted_after(self) -> str | None:
        """The part that was said, unless that was all. A prompt with a sentence skipped counts as unheard."""
        assert self.reply
        if self._is_prompt and self.reply.track.skip_to:
            return ""
        return " ".join(self.reply.said) if self.reply.interrupted else None

    def introduce(self) -> None:
        """Has it begin with the agent's name, unless it takes up a reply that was cut or gives the name itself."""
        name = spoken_name(self.agent)
        if not (self.reply or self._skip_chunks or self.text.startswith(name)):
            is_plain_line = self.text[:1].isalpha() and "\n" not in self.text
            self._introduction = f"{name}. " if is_plain_line else f"{name}.\n\n"  # Markdown needs a line's start

    def synthesize(self) -> Reply:
        """Starts the synthesis, if it has not started. That need not wait for the floor or the speaker."""
        if not self.reply:
            assert self.resources.synthesizer
            text = self._introduction + self.text
            self.reply = self.resources.speech(text, self.resources.synthesizer, self._skip_chunks)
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
        self.last_replies: dict[str, Said] = {}  # by agent, with the latest last
        self._requests: dict[int, SpeechRequest] = {}
        self._last_speaker = ""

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
        self._introduce_new_speaker()

    def start(self, request: SpeechRequest) -> None:
        request.has_started = True
        self.last_replies.pop(request.agent, None)
        self.last_replies[request.agent] = Said(request.text, request.resources)

    def remove(self, number: int) -> SpeechRequest:
        request = self._requests.pop(number)
        if request.has_sounded:
            self._last_speaker = request.agent
        self._introduce_new_speaker()
        return request

    def _introduce_new_speaker(self) -> None:
        """An agent that is alone needs no introduction."""
        first = self.first
        if first and first.agent not in (self._last_speaker, UNNAMED) and others_present(first.agent):
            first.introduce()
