"""Times several things side by side, so that a slow spell of the host hits them all alike."""

import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness import Machine, new_variable_store
from harness.command_line import command_line
from harness.console import plain_text
from harness.disk import prepare_boot_disk

Contender = Callable[[], float]
Result = TypeVar("Result")

CONFIDENCE = 0.95

# QEMU's trace event for a read from the disk. EDK2's line "BdsDxe: loading" would come too late,
# because EfiBootManagerBoot has read the application's file by then.
DISK_READ = "virtio_blk_handle_read"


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


@dataclass(frozen=True)
class Boot:
    """The lines that a boot printed, each with its time. All times are seconds from power-on."""

    lines: Sequence[tuple[float, str]]
    seconds: float

    def time_of(self, words: str) -> float:
        times = [seconds for seconds, line in self.lines if words in line]
        assert times, f"QEMU did not print {words!r} during a boot"
        return times[0]


@dataclass(frozen=True)
class Overhead:
    """Boots of the probe and of an empty application, one of each a round.

    Until firmware first reads the disk, it does the same work in both. That start-up varies by
    more than the probe adds, so the boots are compared from that read on.
    """

    probe_boots: Sequence[Boot]
    empty_boots: Sequence[Boot]

    @property
    def probe(self) -> Samples:
        return Samples([boot.seconds for boot in self.probe_boots])

    @property
    def empty(self) -> Samples:
        return Samples([boot.seconds for boot in self.empty_boots])

    @property
    def start_up_difference(self) -> Samples:
        """How much later firmware read the probe's disk. This is noise, and should be near 0."""
        return Samples([probe.time_of(DISK_READ) - empty.time_of(DISK_READ)
                        for probe, empty in zip(self.probe_boots, self.empty_boots)])

    @property
    def added(self) -> Samples:
        return self.probe - self.empty - self.start_up_difference

    @property
    def ratio(self) -> Samples:
        """The probe's boot, divided by that same boot with an empty application in its place."""
        return self.probe / (self.probe - self.added)


def interleave(contenders: Mapping[str, Callable[[], Result]], rounds: int
               ) -> dict[str, list[Result]]:
    """Each round runs every contender once, starting with another."""
    names = list(contenders)
    results: dict[str, list[Result]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(contenders[name]())
    return results


def race(contenders: Mapping[str, Contender], rounds: int) -> dict[str, Samples]:
    return {name: Samples(values) for name, values in interleave(contenders, rounds).items()}


def timed_boot(machine: Machine, proof: str, stop_at_proof: bool = False) -> Boot:
    """From starting QEMU until it exits, or until it prints `proof`, which it must in any case."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = command_line(machine, prepare_boot_disk(machine, folder),
                                 new_variable_store(machine.arch, folder / "variables"))
        printed = []
        start = time.monotonic()
        with subprocess.Popen(["timeout", "--foreground", str(machine.time_limit), *arguments],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as qemu:
            assert qemu.stdout
            for line in qemu.stdout:
                printed.append((time.monotonic() - start, line))
                if stop_at_proof and proof.encode() in line:
                    break
            seconds = time.monotonic() - start
            qemu.terminate()
    lines = [(moment, plain_text(line)) for moment, line in printed]
    text = "".join(line for _, line in lines)
    assert proof in text and seconds < machine.time_limit, f"a boot failed:\n{text[-2000:]}"
    return Boot(lines, seconds)


def boot_time(machine: Machine, proof: str, stop_at_proof: bool = False) -> Contender:
    return lambda: timed_boot(machine, proof, stop_at_proof).seconds
