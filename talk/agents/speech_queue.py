"""The texts that agents want said: one at a time, each whole, and none twice."""

import math
from collections import deque
from dataclasses import dataclass

from talk.agents.session import AgentSession, Call
from talk.engines.choose import voice_name
from talk.session.resources import SessionResources
from talk.text.language_detection import language_of
from talk.text.languages import language_code
from talk.tts.reply import Reply


@dataclass(eq=False)
class SpeechRequest:
    seat: AgentSession
    resources: SessionResources
    text: str
    call: Call | None  # None once it plays on by itself
    listens: bool
    skip: int = 0
    ready: bool = False  # its voice is loaded
    reply: Reply | None = None
    started: bool = False
    sounded: bool = False
    announced: bool = False
    waits_for: str = ""

    def begin(self) -> Reply:
        """Starts the synthesis, which need not wait for the floor or the device."""
        if not self.reply:
            assert self.resources.synthesizer
            self.reply = self.resources.speech(self.text, self.resources.synthesizer, self.skip)
        return self.reply

    def tell(self, **message: object) -> None:
        if self.call and not self.call.answered:
            self.call.send(message)

    def wait_for(self, holder: str) -> None:
        if holder != self.waits_for:
            self.waits_for = holder
            self.tell(notice=f"waiting for {holder}, who has the floor. This text will be said in its turn.")

    def sound(self) -> None:
        """Called with each word."""
        self.sounded = True
        self.announce()

    def announce(self) -> None:
        """Its command posts it on the bus, once."""
        if not self.announced:
            self.announced = True
            settings = self.resources.settings
            found = language_of(self.text, settings.languages)
            lang = settings.lang if found in ("", language_code(settings.lang)) else found
            self.tell(sounding=voice_name(settings), lang=lang)
        self.remember()

    def remember(self, whole: bool = False) -> None:
        """How far it has got, in case its command is killed and run again."""
        box, played = self.seat.box, self.reply.pieces_played if self.reply else self.skip
        progress = (self.announced, played, whole)
        if box.reply == self.text and progress != (box.reply_is_posted, box.pieces_played, box.reply_is_said):
            box.reply_is_posted, box.pieces_played, box.reply_is_said = progress
            box.save()


class SpeechQueue(deque[SpeechRequest]):
    """The first is the one being said."""

    @property
    def first(self) -> SpeechRequest | None:
        return self[0] if self else None

    def add(self, call: Call, seat: AgentSession, resources: SessionResources) -> SpeechRequest | None:
        """The new entry, unless this call repeats one that was killed or gave up waiting, and the text is in hand."""
        box, text, listens = seat.box, call.request.text, call.request.wants != "nothing"
        is_aside = call.request.is_aside
        for saying in () if is_aside else self:
            if (saying.seat, saying.text, saying.call) == (seat, text, None):
                saying.call, saying.listens, call.speaking = call, listens, True
                seat.listens_until = 0.0  # the call now says whether it listens
                return None
        is_retry = box.reply_is_open and box.reply == text and not (is_aside or any(s.seat is seat for s in self))
        if is_retry and box.reply_is_said:
            return None
        if not (is_retry or is_aside):
            box.reply, box.reply_is_open, box.pieces_played = text, True, 0
            box.reply_is_posted = box.reply_is_said = False
        saying = SpeechRequest(seat, resources, text, call, listens, skip=box.pieces_played if is_retry else 0)
        saying.announced = is_retry and box.reply_is_posted
        if self:
            saying.wait_for(self[0].seat.box.agent)
        self.append(saying)
        call.speaking = True
        return saying

    def drop(self, saying: SpeechRequest) -> None:
        self.remove(saying)
        saying.remember()
        if saying.reply:
            saying.reply.cancel()
        if saying.call:
            saying.call.speaking = False
        if saying.listens:
            saying.seat.listens_until = 0.0

    def of(self, call: Call) -> list[SpeechRequest]:
        return [saying for saying in self if saying.call is call]

    def play_on_without(self, call: Call) -> None:
        for saying in self.of(call):
            saying.announce()
            saying.call = None
            saying.listens &= not saying.seat.box.ended
            if saying.listens and saying.started:
                saying.seat.listens_until = math.inf
