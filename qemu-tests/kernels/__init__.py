"""The probe as a kernel: its files, and what tests do with them.

    result = boot(as_kernel(ELF, board="microvm"), tmp_path)
    assert result.console_report["verdict"] == "hidden"
"""

import dataclasses
import re
from pathlib import Path
from typing import Any

from harness import BUILD, Firmware, Machine, Result
from media_support import execute

BZIMAGE = BUILD / "pmuprobe-x86_64.bzImage"
ELF = BUILD / "pmuprobe-x86_64.elf"
ARM64_IMAGE = BUILD / "pmuprobe-aarch64.Image"
STUB = BUILD / "kernels" / "stub.bin"
FORMATS = {BZIMAGE: "bzimage", ELF: "elf", ARM64_IMAGE: "arm64-image"}

_LINKED_AT = 0x140000000
_ARM_TIMER_PENDING = 1 << 27


def as_kernel(kernel: Path, *words: str, **fields: Any) -> Machine:
    """A machine on which QEMU loads the kernel, with these words as its command line."""
    machine = Machine(firmware=Firmware.SEABIOS, image=None, kernel=kernel, kernel_words=words,
                      time_limit=120)
    return dataclasses.replace(machine, **fields)


def combined(probe: Path, linux: Path, folder: Path, *arguments: str) -> Path:
    output = folder / f"{probe.name}+{linux.name}"
    execute(BUILD / "checked/pmuprobe", "image", "--format", FORMATS[probe], "--image", probe,
            "--kernel", linux, "--output", output, *arguments)
    return output


def sabotage(kernel: Path, arch: str, function: str, code: bytes) -> Path:
    """Overwrites the start of one of the probe's functions, in a file that holds the probe."""
    image = BUILD / f"kernel-{arch}.pe"
    found = re.search(rf" {function} +([0-9a-f]{{16}}) ", Path(f"{image}.map").read_text())
    assert found, f"the probe has no function {function}"
    data = bytearray(kernel.read_bytes())
    at = data.index(image.read_bytes()[:1024]) + int(found[1], 16) - _LINKED_AT
    data[at:at + len(code)] = code
    kernel.write_bytes(data)
    return kernel


def stub_saw(result: Result) -> dict[str, list[str]]:
    """What stub.S printed, by the first word of each line. It must have been started properly."""
    seen: dict[str, list[str]] = {"data": []}
    for key, value in re.findall(r"^STUB (\w+) (.*)$", result.serial, re.MULTILINE):
        seen.setdefault(key, []).append(value)
    assert {"protocol", "watchdog", "end"} <= set(seen), result.serial[-2000:]
    return seen


def findings_of(report: Any) -> Any:
    """All of a report but how it was booted, and the counts and times that vary between runs."""
    varying = ("figures", "event_counts", "spread", "observed", "expected")

    def steady(value: Any) -> Any:
        # UEFI's timer shares this register with the PMU, and can fall due at any moment.
        if isinstance(value, str) and value.startswith("read GICD_ISPENDR0"):
            access, pending = value.split(" -> ")
            return access, int(pending, 16) & ~_ARM_TIMER_PENDING
        # A wait for an interrupt ends by the clock, so how far the counter got by then varies.
        if isinstance(value, str) and value.startswith("RDMSR PerfCtr"):
            access, count = value.split(" -> ")
            return access, int(count, 16) > 0
        if isinstance(value, dict):
            return {key: steady(each) for key, each in value.items() if key not in varying}
        return [steady(each) for each in value] if isinstance(value, list) else value

    return steady({**report, "run": None, "platform": report["platform"]["id"],
                   "cpus": {**report["cpus"], "start": None}})
