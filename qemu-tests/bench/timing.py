"""Times several things side by side, so that a slow spell of the host hits them all alike."""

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

from .samples import Samples

Contender = Callable[[], float]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Boot:
    """The lines that a boot printed, each with its time. All times are seconds from power-on."""

    lines: Sequence[tuple[float, str]]
    seconds: float

    def time_of(self, words: str) -> float:
        times = [seconds for seconds, line in self.lines if words in line]
        assert times, f"QEMU did not print {words!r} during a boot"
        return times[0]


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
