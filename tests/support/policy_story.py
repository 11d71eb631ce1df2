"""Tells the policy a story on a virtual clock, and plays the recognizer's part in it."""

from talk.audio.samples import FRAME_S
from talk.session.intents_file import load_intents
from talk.session.weights_file import load_weights
from talk.settings import Settings
from talk.turn import events as e
from talk.turn.end_of_turn import EndOfTurnModel
from talk.turn.policy import Policy
from talk.turn.timing import Timing

WORD_S, RECOGNITION_S = 0.3, 0.12


class Story:
    def __init__(self, timing=Timing.for_loop, tone=None, consults=False, patience=1.0, **settings):
        chosen = Settings(**settings)
        model = EndOfTurnModel(load_weights(chosen.lang), load_intents(chosen))
        self.policy = Policy(chosen, timing(chosen), model, tone is not None, consults, patience)
        self.now, self.log = 0.0, []
        self.recognition_s, self.tone = RECOGNITION_S, tone
        self._heard, self._confidence, self._due = [], 1.0, None
        self._sentence_end = None
        self.identity = e.Identity()  # of whoever speaks from now on
        self._revise, self._revision_s, self._revision = None, 0.0, None

    def with_second_pass(self, revise, takes_s=0.3):
        """`revise` turns the live words into the better text."""
        self._revise, self._revision_s = revise, takes_s
        return self

    def tell(self, event):
        for action in self.policy.handle(event):
            self.log.append((self.now, action))
            if isinstance(action, e.Transcribe):
                is_draft = action.paused and self._revise is not None
                text = " ".join(self._heard)
                heard = e.Words(text, self.now, self._confidence, self._sentence_end, is_draft, self.identity)
                self._due = (self.now + self.recognition_s, heard, action.paused)
            elif isinstance(action, e.EndTurn | e.Discard | e.Ignore):
                self._heard, self._due = [], None
            elif isinstance(action, e.CancelRevision | e.Begin):
                self._revision = None
        return self

    def _frames(self, seconds, *marks):
        for _ in range(round(seconds / FRAME_S)):
            self.now += FRAME_S
            self.tell(e.Frame(self.now, *marks))
            if self._due and self._due[0] <= self.now:
                (_, heard, paused), self._due = self._due, None
                if heard.is_draft:
                    self._revision = (self.now + self._revision_s, e.Revision(self._revise(heard.text), heard.upto))
                self.tell(heard)
                if paused and self.tone is not None:
                    self.tell(e.TurnProbability(self.tone, heard.upto))
            if self._revision and self._revision[0] <= self.now:
                (_, revision), self._revision = self._revision, None
                self.tell(revision)
        return self

    def quiet(self, seconds):
        return self._frames(seconds, False)

    def say(self, text, echo_due=False, confidence=0.9, probability=1.0, sentence_end=None):
        """With no `sentence_end`, the recognizer is one that gives only the words."""
        self._confidence = confidence
        self._sentence_end = sentence_end
        for word in text.split():
            self._heard.append(word)
            self._frames(WORD_S, True, echo_due, probability)
        return self

    def by(self, speaker=e.Speaker.USER, **more):
        self.identity = e.Identity(speaker, **more)
        return self

    def sound(self, seconds):
        """Something that passes the detector but has no words."""
        return self._frames(seconds, True)

    def reply(self, text="", closing=False):
        """A reply begins, and gets as far as these words."""
        self.tell(e.ReplyBegan())
        for word in text.split():
            self.tell(e.Spoke(word)).quiet(WORD_S)
        return self.tell(e.ReplyNearlyOver()) if closing else self

    def all(self, kind):
        return [action for _, action in self.log if isinstance(action, kind)]

    def when(self, kind):
        return next(at for at, action in self.log if isinstance(action, kind))

    @property
    def turns(self):
        return [turn.text for turn in self.all(e.EndTurn)]

    @property
    def controls(self):
        return [control.name for control in self.all(e.Control)]

    @property
    def floor(self):
        return [type(action).__name__ for action in self.all(e.Hold | e.Resume | e.Interrupt)]

    @property
    def waited(self):
        return self.all(e.EndTurn)[-1].quiet_s
