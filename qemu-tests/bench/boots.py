"""What a boot of the probe costs, beside the least that any boot costs."""

import gzip
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness import BUILD, Machine, boot, efi_binary, helper_application
from harness.paths import removable_media_path
from kernels import ELF, FORMATS, as_kernel
from linux import Guest
from linux.guest import unpacked
from linux.initramfs import write_initramfs

from .overhead import DISK_READ, Overhead
from .timing import boot_time, interleave, race, timed_boot

KIB = 1024
X86 = Machine(memory_mib=512)
AARCH64 = Machine(arch="aarch64", memory_mib=512, icount="0,sleep=off", time_limit=3000,
                  machine_options=("gic-version=3",))
VERDICTS = {"x86_64": "hidden", "aarch64": "working"}


def _with_application(machine: Machine, name: str) -> Machine:
    """The same disk, with another application in the probe's place."""
    return replace(machine, files={
        removable_media_path(machine.arch): helper_application(name, machine.arch),
        "probe.efi": efi_binary(machine.arch),
    })


def _overhead(machine: Machine, rounds: int) -> Overhead:
    machine = replace(machine, qemu_arguments=(*machine.qemu_arguments, "-trace", DISK_READ))
    empty = _with_application(machine, "empty")
    boots = interleave({
        "empty": lambda: timed_boot(empty, "BdsDxe: starting"),
        "probe": lambda: timed_boot(machine, f"PMUPROBE RESULT: {VERDICTS[machine.arch]}"),
    }, rounds)
    return Overhead(boots["probe"], boots["empty"])


def x86_boot(rounds: int) -> Iterator[str]:
    yield "x86-64 with no PMU, seconds from power-on to power-off"
    times = _overhead(X86, rounds)
    yield f"  empty application          {times.empty}"
    yield f"  probe                      {times.probe}"
    yield f"  probe / empty application  {times.probe / times.empty}"
    noise = times.start_up_difference
    yield f"  start-up differs by        {noise}  [should be 0; {noise.confidence}]"
    yield "  Without that difference:"
    yield f"  probe adds                 {times.added}"
    yield f"  probe / empty application  {times.ratio}  {times.ratio.against(1.10)}"


def linux_boot(rounds: int, folder: Path) -> Iterator[str]:
    yield "x86-64 with no PMU, seconds from power-on to power-off (Linux: to the end of its dmesg)"
    linux = replace(X86, image=Guest().disk("x86_64", folder / "linux.img"), untouched=True)
    times = race({"probe": boot_time(X86, "PMUPROBE RESULT: hidden"),
                  "Linux": boot_time(linux, "GUEST CPUS", True)}, rounds)
    for name, seconds in times.items():
        yield f"  {name:27}{seconds}"
    yield f"  {'probe / Linux':27}{times['probe'] / times['Linux']}"


def direct_boot(rounds: int, folder: Path) -> Iterator[str]:
    yield "x86-64 on microvm, seconds from power-on to the verdict (Linux: to starting init)"
    # Under TCG on a busy host Linux fails to calibrate against the PIT, and on microvm then hangs.
    guest = Guest("6.1-cloud", arguments=("tsc_early_khz=2000000",))
    probe = as_kernel(ELF, board="microvm", memory_mib=X86.memory_mib)
    initrd = write_initramfs(folder / "init.cpio", {
        "init": b"#!/busybox sh\necho INIT RUNS\n",
        "busybox": unpacked("x86_64", "busybox") / "bin" / "busybox"})
    linux = replace(probe, kernel=guest.kernel("x86_64"), qemu_arguments=("-initrd", str(initrd)),
                    kernel_words=(guest.command_line("x86_64"),))
    times = race({"probe": boot_time(probe, "PMUPROBE RESULT: hidden", True),
                  "Debian's cloud kernel": boot_time(linux, "INIT RUNS", True)}, rounds)
    for name, seconds in times.items():
        yield f"  {name:27}{seconds}"
    ratio = times["Debian's cloud kernel"] / times["probe"]
    yield f"  {'Linux / probe':27}{ratio}  {ratio.against(20, at_least=True)}"


def aarch64_boot(rounds: int) -> Iterator[str]:
    yield "AArch64 with a working PMU, seconds from power-on to power-off"
    for icount in (AARCH64.icount, "0", None):
        times = _overhead(replace(AARCH64, icount=icount), rounds)
        yield f"  {f'-icount {icount}' if icount else 'no -icount'}"
        yield f"    empty application        {times.empty}"
        yield f"    probe                    {times.probe}"
        yield f"    probe / empty            {times.probe / times.empty}"
        yield f"    probe adds               {times.added}  {times.added.against(0.5)}"


def scaling(base: Machine, counts: Sequence[int], rounds: int, folder: Path) -> Iterator[str]:
    yield f"{base.arch} with more vCPUs (memory: the loaded image and all that it allocates)"
    yield f"  {'vCPUs':>5}  {'empty, s':>8}  {'probe adds, s':24}{'memory, KiB':>11}  report, bytes"
    for count in counts:
        machine = replace(base, smp=count)
        times = _overhead(machine, rounds)
        metered = boot(_with_application(machine, "meter"), folder)
        memory = re.search(r"^METER (\d+)$", metered.serial, re.MULTILINE)
        assert memory and metered.report["cpus"]["probed"] == count, metered.serial[-2000:]
        yield (f"  {count:5}  {times.empty.median:8.2f}  {times.added!s:24}"
               f"{int(memory[1]) // KIB:11}  {len(metered.file('pmuprobe.json') or b''):13}")


def sizes() -> Iterator[str]:
    yield "Sizes, KiB"
    rows = [(path.name, path.stat().st_size, 256) for path in sorted(BUILD.glob("BOOT*.EFI"))]
    rows += [(path.name, path.stat().st_size, 256) for path in FORMATS]
    compressed = gzip.compress((BUILD / "pmuprobe.img").read_bytes())
    rows += [("pmuprobe.img, gzip -9", len(compressed), 512)]
    for name, size, limit in rows:
        outcome = "met" if size < limit * KIB else "MISSED"
        yield f"  {name:27}{size / KIB:5.1f}  [goal under {limit}: {outcome}]"
