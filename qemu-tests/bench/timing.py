"""Times several things side by side, so that a slow spell of the host hits them all alike."""

import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Machine, new_variable_store
from harness.command_line import command_line
from harness.console import plain_text
from harness.disk import prepare_boot_disk

Contender = Callable[[], float]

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

    def against(self, goal: float, at_least: bool = False) -> str:
        """Says whether the median meets the goal, or that the rounds were too few to tell."""
        low, high = self.median_bounds
        outcomes = {"met" if (bound >= goal if at_least else bound <= goal) else "MISSED"
                    for bound in (low, high)}
        outcome = outcomes.pop() if len(outcomes) == 1 else "UNDECIDED, so add --rounds"
        return (f"[goal {'at least' if at_least else 'at most'} {goal:.2f}: {outcome}; "
                f"the median is {low:.3f} to {high:.3f} with {CONFIDENCE:.0%} confidence]")

    def __str__(self) -> str:
        return f"{self.median:.2f} ({min(self.values):.2f} to {max(self.values):.2f})"


def race(contenders: Mapping[str, Contender], rounds: int) -> dict[str, Samples]:
    """Each round runs every contender once, starting with another."""
    names = list(contenders)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            seconds[name].append(contenders[name]())
    return {name: Samples(values) for name, values in seconds.items()}


def boot_time(machine: Machine, proof: str, stop_at_proof: bool = False) -> Contender:
    """From starting QEMU until it exits, or until it prints `proof`, which it must in any case."""

    def measure() -> float:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            arguments = command_line(machine, prepare_boot_disk(machine, folder),
                                     new_variable_store(machine.arch, folder / "variables"))
            printed = b""
            start = time.monotonic()
            with subprocess.Popen(["timeout", "--foreground", str(machine.time_limit), *arguments],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT) as qemu:
                assert qemu.stdout
                for line in qemu.stdout:
                    printed += line
                    if stop_at_proof and proof.encode() in line:
                        break
                seconds = time.monotonic() - start
                qemu.terminate()
        text = plain_text(printed)
        assert proof in text and seconds < machine.time_limit, f"a boot failed:\n{text[-2000:]}"
        return seconds

    return measure
