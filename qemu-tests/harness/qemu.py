"""A running QEMU."""

import re
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .command_line import command_line
from .console import plain_text, wait_for_text
from .disk import prepare_boot_disk
from .machine import Firmware, Machine
from .qmp import Qmp
from .result import Result
from .variables import new_variable_store

# In bytes a second and in milliseconds. With QEMU's defaults a guest runs for seconds as it moves.
_SWITCH_OVER_AT_ONCE = {"max-bandwidth": 1 << 40, "downtime-limit": 60_000}
_SECONDS_TO_EXIT = 10


class Session:
    """Use it in a `with` block, which ends QEMU whatever happens. Every wait has a time limit."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        self.machine = machine
        self.folder = Path(tempfile.mkdtemp(prefix="boot-", dir=folder))
        self.log = self.folder / "serial.log"
        self._errors = self.folder / "qemu.log"
        self.disk = prepare_boot_disk(machine, self.folder)
        self.variable_store = machine.variable_store
        if machine.firmware is Firmware.EDK2 and self.variable_store is None:
            self.variable_store = new_variable_store(machine.arch, self.folder / "variables.fd")
        self.ended_by: str | None = None  # after finish(): "guest-shutdown" or "guest-reset"
        self._deadline = time.monotonic() + machine.time_limit
        self._process, self.qmp = self._launch()

    def _launch(self, incoming: str | None = None) -> tuple["subprocess.Popen[bytes]", Qmp]:
        # A new machine is held until QMP is ready, so that no event is missed. A destination
        # starts by itself: `cont` would make it take the disks from the source.
        extra, command = (["-incoming", incoming], "query-status") if incoming else (["-S"], "cont")
        ours, theirs = socket.socketpair()
        ours.settimeout(self.machine.time_limit)
        arguments = [*command_line(self.machine, self.disk, self.variable_store), *extra,
                     "-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control"]
        with theirs, self.log.open("ab") as log, self._errors.open("ab") as error_log:
            process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=log,
                                       stderr=error_log, pass_fds=[theirs.fileno()])
        qmp = Qmp(ours)
        try:
            qmp.execute(command)
        except (AssertionError, OSError) as error:
            _end(process, qmp)
            raise AssertionError(f"QEMU did not start: {self._errors.read_text()}") from error
        return process, qmp

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: Any) -> None:
        _end(self._process, self.qmp)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def serial(self) -> str:
        return plain_text(self.log.read_bytes())

    def wait_for(self, pattern: str, count: int = 1) -> re.Match[str]:
        """Waits until a regular expression has matched the serial output `count` times."""
        return wait_for_text(self.log, pattern, count, self._deadline, lambda: self.running)

    def send(self, text: str) -> None:
        """Types on the serial port."""
        assert self._process.stdin is not None
        self._process.stdin.write(text.encode())
        self._process.stdin.flush()

    def press(self, key: str) -> None:
        """Presses a key of the keyboard, by QEMU's name for it: "d", "spc", "ret"."""
        self.qmp.execute("send-key", keys=[{"type": "qcode", "data": key}])

    def screenshot(self, path: Path) -> Path:
        """Writes a PPM image of the screen."""
        self.qmp.execute("screendump", filename=str(path))
        return path

    def migrate(self) -> str | None:
        """Live-migrates to a new QEMU, which takes over this session, its disk and its log.

        If the migration fails, the guest runs on where it was, and this returns QEMU's messages.
        """
        earlier_errors = len(self._errors.read_text())
        with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
            address = f"unix:{folder}/migration"
            self.qmp.execute("stop")  # or the guest could finish while the new QEMU starts
            other = self._launch(address)
            try:
                if self._send_guest(address):
                    (self._process, self.qmp), other = other, (self._process, self.qmp)
                    return None
                self._wait_for_status("query-status", "running")
                with suppress(subprocess.TimeoutExpired):
                    other[0].wait(_SECONDS_TO_EXIT)  # a destination that refuses says why, and ends
                return self._errors.read_text()[earlier_errors:]
            finally:
                _end(*other)

    def _send_guest(self, address: str) -> bool:
        # Without a return path, QEMU can say "completed" of a state that the destination refuses.
        self.qmp.execute("migrate-set-capabilities",
                         capabilities=[{"capability": "return-path", "state": True}])
        self.qmp.execute("migrate-set-parameters", **_SWITCH_OVER_AT_ONCE)
        self.qmp.execute("cont")
        self.qmp.execute("migrate", uri=address)
        return self._wait_for_status("query-migrate", "completed", "failed") == "completed"

    def _wait_for_status(self, query: str, *wanted: str) -> str:
        while (status := str(self.qmp.execute(query)["status"])) not in wanted:
            assert time.monotonic() < self._deadline, f"{query} still says {status}"
            time.sleep(0.01)
        return status

    def finish(self) -> Result:
        """Waits for the machine to power off or reset."""
        try:
            status = self._process.wait(max(0, self._deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise AssertionError(f"the machine did not stop:\n{self.serial[-2000:]}") from None
        assert status == 0, self._errors.read_text()
        self.ended_by = self.qmp.shutdown_reason()
        return Result(self.machine, self.log, self.disk, self.variable_store)

    def stop(self) -> Result:
        """Pulls the plug."""
        _end(self._process, self.qmp)
        return Result(self.machine, self.log, self.disk, self.variable_store)


def _end(process: "subprocess.Popen[bytes]", qmp: Qmp) -> None:
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
    qmp.close()


def start(machine: Machine, folder: Path) -> Session:
    """Starts the machine. Its files go in a new folder inside `folder`."""
    return Session(machine, folder)


def boot(machine: Machine, folder: Path, until: str | None = None) -> Result:
    """Runs the machine until it powers off, or else until its serial output matches `until`."""
    with start(machine, folder) as session:
        if until is None:
            return session.finish()
        session.wait_for(until)
        return session.stop()
