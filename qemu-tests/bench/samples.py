"""The measurements of many rounds: their median, and whether it meets a goal."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Samples:
    """One value a round. Arithmetic pairs the values of the same round."""

    values: Sequence[float]

    def __sub__(self, other: "Samples") -> "Samples":
        return Samples([left - right for left, right in zip(self.values, other.values)])

    def __truediv__(self, other: "Samples") -> "Samples":
        return Samples([left / right for left, right in zip(self.values, other.values)])

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def median_bounds(self) -> tuple[float, float]:
        """Where the median of endless rounds would lie, with CONFIDENCE.

        Each round falls below that median as a coin falls heads, whatever shape the noise has.
        Fewer than six rounds give no bounds.
        """
        rounds = len(self.values)
        rank, chance = 0, 0.5 ** rounds
        while 2 * chance <= 1 - CONFIDENCE:
            rank += 1
            chance += math.comb(rounds, rank) / 2 ** rounds
        ordered = [-math.inf, *sorted(self.values), math.inf]
        return ordered[rank], ordered[-1 - rank]

    @property
    def confidence(self) -> str:
        low, high = self.median_bounds
        if math.isinf(low):
            return "these are too few rounds to bound the median"
        return f"the median is {low:.3f} to {high:.3f} with {CONFIDENCE:.0%} confidence"

    def against(self, goal: float, at_least: bool = False) -> str:
        """Says whether the median meets the goal, or that the rounds were too few to tell."""
        outcomes = {"met" if (bound >= goal if at_least else bound <= goal) else "MISSED"
                    for bound in self.median_bounds}
        outcome = outcomes.pop() if len(outcomes) == 1 else "UNDECIDED, so add --rounds"
        side = "least" if at_least else "most"
        return f"[goal at {side} {goal:.2f}: {outcome}; {self.confidence}]"

    def __str__(self) -> str:
        return f"{self.median:.2f} ({min(self.values):.2f} to {max(self.values):.2f})"
