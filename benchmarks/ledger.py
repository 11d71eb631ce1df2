"""A soak's accounts: which faults were thrown in, and what became of each turn."""

import random
import sys
from collections import Counter
from collections.abc import Sequence

from gauges import Holdings, growth, leaks


class Ledger:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.counts: Counter[str] = Counter(dict.fromkeys(("said", "delivered", "kept_as_audio", "lost", "doubled"), 0))
        self.strays: list[str] = []  # turns with too little of the sentence in them: a scrap of it, or an echo
        self.held: list[Holdings] = []
        self._episodes: Counter[str] = Counter()
        self._failures: list[str] = []
        self._episode = ""
        self._deck: list = []

    def draw[T](self, episodes: Sequence[T]) -> T:
        """At random, but each once before any comes again."""
        self._deck = [each for each in self._deck if each in episodes] or self.dice.sample(episodes, len(episodes))
        episode = self._deck.pop()
        self._episode = episode.__name__
        self._episodes[self._episode] += 1
        return episode

    def settle(self, said: str, times_delivered: int, is_kept: bool = False) -> None:
        """`is_kept`: it could not be recognized, and an error named its recording."""
        fate = "doubled" if times_delivered > 1 else "delivered" if times_delivered else "lost"
        self.counts.update(["said", "kept_as_audio" if is_kept and fate == "lost" else fate])
        if fate == "doubled" or (fate == "lost" and not is_kept):
            self.fail(f"{fate}: {said}")

    def fail(self, what: str) -> None:
        self._failures.append(f"{self._episode}: {what}")
        print(self._failures[-1], file=sys.stderr)

    def report(self, allowed: Holdings) -> dict[str, object]:
        grown = growth(self.held) if self.held else Holdings(0, 0, 0)
        return {
            **self.counts,
            "strays": self.strays,
            "episodes": dict(sorted(self._episodes.items())),
            "held": self.held[-1]._asdict() if self.held else None,
            "growth": grown._asdict(),
            "failures": self._failures[:20] + leaks(grown, allowed),
        }
