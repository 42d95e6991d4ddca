"""The option watch, through a real live migration. The rig's tests plant the defects."""

import warnings

import pytest

import arm_deviations as arm
from harness import BUILD, Machine, start
from linux.kvm import interrupt_watch_under_kvm

KERNEL = BUILD / "pmuprobe-aarch64.Image"

# Under -icount a second has 10^9 events, so the second vCPU's counters pass 2^32 after 4.3 s.
# QEMU cannot load a 32-bit counter that has wrapped since it was last written (docs/gate.md).
BEFORE_THE_WRAP, AFTER_THE_WRAP, SECONDS = 1, 5, 9
CPU_REFUSED = "error while loading state for instance {cpu:#x} of device 'cpu'"


def watching(cpu):
    # With -icount instructions count too, and QEMU cannot lose counts as docs/gate.md describes.
    return Machine(arch="aarch64", cpu=cpu, smp=2, icount="0,sleep=off",
                   options=(f"watch={SECONDS}",))


def assert_the_rest_is_clean(session):
    assert f"step watch: {SECONDS} of" not in session.serial, "it moved too late to be watched"
    result = session.finish()
    assert result.report["verdict"] == "working", result.report["findings"]
    assert result.check("watch")["result"] == "pass"
    assert result.report["watch"]["seconds"] == SECONDS


@pytest.mark.parametrize("cpu, second, tries", [
    # The boot CPU's counter has also wrapped from each overflow until its handler writes it. About
    # one migration in 90 falls into that time, and is tried again.
    ("cortex-a72", BEFORE_THE_WRAP, 4),
    pytest.param("max", AFTER_THE_WRAP, 1, marks=pytest.mark.full),
])
def test_a_live_migration_is_clean(cpu, second, tries, tmp_path):
    with start(watching(cpu), tmp_path) as session:
        session.wait_for(f"step watch: {second} of")
        for _ in range(tries):
            if (failure := session.migrate()) is None:
                break
            assert CPU_REFUSED.format(cpu=0) in failure
            warnings.warn(failure)
        assert failure is None
        assert_the_rest_is_clean(session)


@pytest.mark.full
def test_a_migration_that_qemu_refuses_is_clean(tmp_path):
    with start(watching("cortex-a72"), tmp_path) as session:
        session.wait_for(f"step watch: {AFTER_THE_WRAP} of")
        failure = session.migrate() or "it moved"
        # QEMU names the first vCPU that it refuses, and the boot CPU may just have overflowed.
        assert any(CPU_REFUSED.format(cpu=cpu) in failure for cpu in (0, 1)), failure
        assert_the_rest_is_clean(session)


@pytest.mark.full
def test_kvm_6_12_clears_the_enables_when_qemu_writes_its_registers_back(tmp_path):
    """Linux f2aeb7bbd574 mends this. QEMU writes back every register that its monitor has read."""
    report = interrupt_watch_under_kvm("6.12", KERNEL, "info registers -a", tmp_path).console_report
    [finding] = report["findings"]
    assert (finding["id"], finding["check"], finding["cpus"]) == ("config-lost", "watch", "")
    evidence = finding["evidence"]
    assert (evidence["register"], evidence["address"]) == ("PMCNTENSET", "S3_3_C9_C12_1")
    assert evidence["seen"] == "0x0" != evidence["expected"]
    assert report["watch"]["changes"][0]["at_ms"] >= 1000


@pytest.mark.full
def test_kvm_6_1_keeps_its_state_when_qemu_writes_its_registers_back(tmp_path):
    report = interrupt_watch_under_kvm("6.1", KERNEL, "info registers -a", tmp_path).console_report
    assert (report["verdict"], report["findings"]) == ("working", [])
    assert report["watch"] == {"seconds": 3, "changes": []}
    assert arm.deviations(report) == arm.KVM_6_1_WITHOUT_SMBIOS
