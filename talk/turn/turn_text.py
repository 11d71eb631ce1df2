"""Makes a transcript into a turn, by taking out the words that are for talk and not for whoever gets it."""

from talk.settings.turn import TurnSettings
from talk.text.control_words import asks_for_time
from talk.text.stop_phrases import split_stop
from talk.text.words import without_ending
from talk.turn.attention import Attention
from talk.turn.barge_in import drops_request
from talk.turn.state import Turn


class TurnReader:
    """Finds the wake, end and stop phrases in a transcript, and what the user has taken back."""

    def __init__(self, settings: TurnSettings, attention: Attention) -> None:
        self._settings = settings
        self._attention = attention

    def turn(self, text: str) -> Turn:
        text = self._attention.without_wake_phrase(text)
        before_end_phrase = without_ending(text, self._settings.end_phrase)
        if before_end_phrase is not None:
            text = before_end_phrase
        text, has_stop_phrase = split_stop(text, self._settings.stop_phrases)
        kept = self._attention.controls.without_scratched(text)
        return Turn(kept, has_stop_phrase, before_end_phrase is not None, asks_for_time(kept), kept != text)

    def better_text(self, draft: str, revised: str) -> str:
        """Returns the second pass's text, unless only the draft has a "stop" or a closing phrase.

        To miss one of those is worse than to mishear.
        """
        before = self.turn(draft)
        after = self.turn(revised)
        loses_control_words = (
            (before.has_stop_phrase and not after.has_stop_phrase)
            or (before.has_end_phrase and not after.has_end_phrase)
            or (drops_request(before.text) and not (after.has_stop_phrase or drops_request(after.text)))
        )
        return draft if loses_control_words else revised
