"""The time that the probe adds to a boot, without the noise of firmware's start-up."""

from collections.abc import Sequence
from dataclasses import dataclass

from .samples import Samples
from .timing import Boot

# QEMU's trace event for a read from the disk. EDK2's line "BdsDxe: loading" would come too late,
# because EfiBootManagerBoot has read the application's file by then.
DISK_READ = "virtio_blk_handle_read"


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
