"""Measures speed and size. Figures are medians over the rounds, with the least and the most."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import boots, gate, journal

PARTS = ("sizes", "x86", "linux", "direct", "aarch64", "scaling", "explain", "check")


def _host() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    qemu = subprocess.check_output(["qemu-system-x86_64", "--version"], text=True).split()[3]
    return (f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores, "
            f"load {os.getloadavg()[0]:.1f}; QEMU {qemu}, TCG")


def _measure(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Iterator[str]]]:
    rounds, few_rounds = options.rounds, min(options.rounds, 3)
    yield "sizes", boots.sizes()
    yield "x86", boots.x86_boot(rounds)
    yield "linux", boots.linux_boot(rounds, folder)
    yield "direct", boots.direct_boot(rounds, folder)
    yield "aarch64", boots.aarch64_boot(rounds)
    yield "scaling", boots.scaling(boots.X86, [n for n in options.vcpus if n < 256], few_rounds,
                                   folder)  # TCG has no x2APIC
    # Under -icount, QEMU visits every vCPU at each turn, so that all work slows with their number.
    yield "scaling", boots.scaling(replace(boots.AARCH64, icount=None), options.vcpus, few_rounds,
                                   folder)
    yield "explain", journal.explain(rounds, folder)
    yield "check", gate.check(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench BENCH_FLAGS=", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="at most 3 are used for scaling")
    parser.add_argument("--vcpus", type=int, nargs="+", default=[1, 8, 64], metavar="N",
                        help="counts above 255 are run on AArch64 only")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if min(options.rounds, *options.vcpus) < 1:
        parser.error("--rounds and --vcpus must be at least 1")

    print(f"{_host()}\nMedians of {options.rounds} interleaved rounds (least to most)")
    with tempfile.TemporaryDirectory() as folder:
        for part, lines in _measure(options, Path(folder)):
            if part in options.only:
                print()
                for line in lines:
                    print(line, flush=True)


if __name__ == "__main__":
    main()
