"""Works out how much quiet would close the open turn, and why. It may ask the chat model's opinion first."""

import math
from collections.abc import Iterator
from copy import replace
from typing import NamedTuple

from talk.settings.turn import TurnSettings
from talk.turn import events as e
from talk.turn.barge_in import only_silences
from talk.turn.end_of_turn import EndOfTurnModel
from talk.turn.patience import Patience
from talk.turn.state import Utterance
from talk.turn.timing import THINKING_WAIT_S, Timing

CONSULT_EVERY_S = 0.42
CLEAR_LOG_ODDS = 0.4  # beyond it either way, a turn is said to be closed by `complete` or by a `long pause`
WAITS = (e.ClosedBy.COMPLETE, e.ClosedBy.PAUSE, e.ClosedBy.LONG_PAUSE)


class Window(NamedTuple):
    quiet_s: float
    closed_by: e.ClosedBy


class TurnCloser:
    """Says how much quiet ends the open turn, and what has then ended it."""

    def __init__(
        self, settings: TurnSettings, timing: Timing, model: EndOfTurnModel, patience: Patience, consults: bool
    ) -> None:
        self._settings = settings
        self._timing = timing
        self._model = model
        self._patience = patience
        self._consults = consults
        self._awaits_opinion = False
        self._consulted_at = -math.inf

    def window(self, utterance: Utterance, is_key_held: bool) -> Window:
        if is_key_held:
            return Window(math.inf, e.ClosedBy.KEY)
        if utterance.sent_by:
            return Window(0, utterance.sent_by)
        if utterance.turn.has_stop_phrase:
            # Not at once: "stop talking" may be the start of "stop talking to Redis".
            return Window(self._timing.plain_s, e.ClosedBy.STOP_PHRASE)
        if self._needs_end_phrase(utterance):
            if utterance.turn.has_end_phrase:
                return Window(self._timing.shortest_s, e.ClosedBy.END_PHRASE)
            return Window(self._settings.idle_timeout_s or math.inf, e.ClosedBy.IDLE_TIMEOUT)
        if utterance.turn.asks_for_time:
            return Window(THINKING_WAIT_S, e.ClosedBy.THINKING)
        verdict = self._model.judge(utterance.evidence)
        if utterance.request.candidates and (self._awaits_opinion or self._wants_opinion(utterance)):
            verdict = replace(verdict, log_odds=min(verdict.log_odds, 0))
        wait_s = self._timing.wait_s(verdict, talked_s=utterance.last_voice_at - utterance.began_at)
        return Window(wait_s * self._patience.factor, _name_of_wait(verdict.log_odds))

    def consult_if_due(self, utterance: Utterance, now: float) -> Iterator[e.Consult]:
        """Asks the chat model about the request's details, with one question in flight at a time."""
        may_ask = not self._awaits_opinion and now - self._consulted_at >= CONSULT_EVERY_S
        if may_ask and self._wants_opinion(utterance):
            self._awaits_opinion = True
            self._consulted_at = now
            utterance.consulted_text = utterance.text
            yield e.Consult(utterance.text, utterance.request)

    def take_opinion(self, opinion: e.Opinion, utterance: Utterance | None) -> None:
        self._awaits_opinion = False
        if utterance and opinion.text == utterance.text and opinion.has_detail is False:
            utterance.request = replace(utterance.request, candidates=())

    def _wants_opinion(self, utterance: Utterance) -> bool:
        return self._consults and bool(utterance.request.candidates) and utterance.consulted_text != utterance.text

    def _needs_end_phrase(self, utterance: Utterance) -> bool:
        """Returns whether the turn waits for an end phrase. A bare "stop" that cut a reply off does not."""
        if not self._settings.end_phrase:
            return False
        return not (utterance.has_interrupted and only_silences(utterance.text))


def _name_of_wait(log_odds: float) -> e.ClosedBy:
    if log_odds >= CLEAR_LOG_ODDS:
        return e.ClosedBy.COMPLETE
    return e.ClosedBy.LONG_PAUSE if log_odds <= -CLEAR_LOG_ODDS else e.ClosedBy.PAUSE
