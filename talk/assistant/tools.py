"""The tools. To add one, write a typed method: its docstring and parameters are what the chat model is shown.

A tool runs on the session's thread, so it must not block. What it returns must be fit to be said aloud.
"""

import math
from datetime import datetime

from talk.assistant.durations import find_duration, in_words
from talk.assistant.timers import Timer, Timers
from talk.text.words import words

NO_TIMER = "No timer is running."
_NOUNS = frozenset(words("timer timers alarm alarms countdown countdowns"))
_ARTICLES = frozenset(words("the my our that this those these a an all both every"))
_SEVERAL = frozenset(words("all both every everything timers alarms countdowns"))
_ASKING = frozenset(
    words(
        "cancel stop clear delete remove end kill abort dismiss drop scrap forget never mind turn switch shut off "
        "about it them one of for to called named next current running active i me don't do not no longer need want "
        "any more anymore please now thanks can could would will you okay ok oh um uh so and just actually wait hey"
    )
)
_NO_LABEL = _NOUNS | _ARTICLES | _SEVERAL | _ASKING


class Tools:
    def __init__(self, timers: Timers) -> None:
        self._timers = timers

    def set_timer(self, seconds: float, label: str = "") -> str:
        """Start a countdown of that many seconds. The user is told when it ends. The label says what it is for."""
        self._timers.start(seconds, label)
        return f"Timer set for {in_words(seconds)}."

    def cancel_timer(self, which: str = "") -> str:
        """Cancel a timer: by its label or length, "all", or with neither the next one to end."""
        chosen = self._named(which)
        if not chosen:
            return "There is no such timer, so I have cancelled none." if self._timers.running else NO_TIMER
        self._timers.drop(chosen)
        if len(chosen) > 1:
            return f"I have cancelled {len(chosen)} timers."
        return f"I have cancelled the {chosen[0]}."

    def check_timers(self) -> str:
        """Tell how long each timer has left."""
        sentences = []
        for timer in self._timers.running:
            left_s = math.ceil(self._timers.left_s(timer))
            sentences.append(f"The {timer} has {in_words(left_s)} left.")
        return " ".join(sentences) or NO_TIMER

    def get_time(self) -> str:
        """Tell the local time and date."""
        now = datetime.now()
        hour = now.hour % 12 or 12
        return f"It is {hour}:{now:%M %p} on {now:%A, %B} {now.day}, {now.year}."

    def _named(self, which: str) -> list[Timer]:
        """Returns the timers that `which` means: the next to end of those that fit, or all if it asks for several.

        A timer must fit all that was said, as cancelling another would go unnoticed until too late.
        """
        fitting = self._timers.running
        if length := find_duration(which):
            seconds, which = length
            fitting = [timer for timer in fitting if timer.seconds == seconds]
        said = words(which)
        label = _label_words(_about_timer(said))
        fitting = [timer for timer in fitting if label <= _label_words(words(timer.label))]
        return fitting if _SEVERAL.intersection(said) else fitting[:1]


def _about_timer(said: list[str]) -> list[str]:
    """Returns the words from the timer's article on, so that no list is needed of all the ways to ask."""
    noun_at = next((index for index, word in enumerate(said) if word in _NOUNS), 0)
    article_at = max((index for index, word in enumerate(said[:noun_at]) if word in _ARTICLES), default=0)
    return said[article_at:]


def _label_words(said: list[str]) -> set[str]:
    """Returns the words that could be part of a timer's label, in the singular."""
    return {word.removesuffix("s") for word in said if word not in _NO_LABEL}
