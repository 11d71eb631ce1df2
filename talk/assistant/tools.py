"""The tools. To add one, write a typed method: its docstring and parameters are what the chat model is shown.

A tool runs on the session's thread, so it must not block. What it returns must be fit to be said aloud.
"""

import math
from datetime import datetime

from talk.assistant.durations import find_duration, in_words
from talk.assistant.timers import Timer, Timers
from talk.text.words import words

NO_TIMER = "No timer is running."


class Tools:
    def __init__(self, timers: Timers) -> None:
        self._timers = timers

    def set_timer(self, seconds: float, label: str = "") -> str:
        """Start a countdown of that many seconds. The user is told when it ends. The label says what it is for."""
        self._timers.start(seconds, label)
        return f"Timer set for {in_words(seconds)}."

    def cancel_timer(self, which: str = "") -> str:
        """Cancel a timer: by its label or length, "all", or else the next one to end."""
        chosen = self._named(which)
        if not chosen:
            return "There is no such timer." if self._timers.running else NO_TIMER
        self._timers.drop(chosen)
        return f"I have cancelled {len(chosen)} timers." if chosen[1:] else f"I have cancelled the {chosen[0]}."

    def check_timers(self) -> str:
        """Tell how long each timer has left."""
        timers = self._timers
        told = [f"The {each} has {in_words(math.ceil(timers.left_s(each)))} left." for each in timers.running]
        return " ".join(told) or NO_TIMER

    def get_time(self) -> str:
        """Tell the local time and date."""
        now = datetime.now()
        return f"It is {now.hour % 12 or 12}:{now:%M %p} on {now:%A, %B} {now.day}, {now.year}."

    def _named(self, which: str) -> list[Timer]:
        running, said = self._timers.running, set(words(which))
        if length := find_duration(which):
            return [timer for timer in running if timer.seconds == length[0]][:1]
        if said & {"all", "both", "every", "timers", "alarms"}:
            return running
        labelled = [timer for timer in running if (said - {"the", "my", "a"}) & set(words(timer.label))]
        return (labelled or running)[:1]
