"""The option watch, through a real live migration. The rig's tests plant the defects."""

import pytest

import arm_deviations as arm
from harness import BUILD, Machine, start
from linux.kvm import interrupt_watch_under_kvm

KERNEL = BUILD / "pmuprobe-aarch64.Image"

# QEMU cannot load a 32-bit counter that has wrapped since it was last written (docs/gate.md).
WRAPPED_COUNTER = "error while loading state for instance {cpu:#x} of device 'cpu'"
SECONDS_BEFORE_A_WRAP = 4  # -icount counts 10^9 a second


def watching(cpu, seconds):
    # With -icount instructions count too, and QEMU cannot lose counts as docs/gate.md describes.
    return Machine(arch="aarch64", cpu=cpu, smp=2, icount="0,sleep=off",
                   options=(f"watch={seconds}",))


def assert_the_rest_is_clean(session, seconds):
    assert f"step watch: {seconds} of" not in session.serial, "it moved too late to be watched"
    result = session.finish()
    assert result.report["verdict"] == "working", result.report["findings"]
    assert result.check("watch")["result"] == "pass"
    assert result.report["watch"]["seconds"] == seconds


@pytest.mark.parametrize("cpu, tries", [("cortex-a72", 4),
                                        pytest.param("max", 1, marks=pytest.mark.full)])
def test_a_live_migration_is_clean(cpu, tries, tmp_path):
    """The Cortex-A72 has 32-bit counters, so it cannot move between an overflow and its handler."""
    with start(watching(cpu, SECONDS_BEFORE_A_WRAP), tmp_path) as session:
        session.wait_for("step watch: 1 of")
        for _ in range(tries):
            if (failure := session.migrate()) is None:
                break
            assert WRAPPED_COUNTER.format(cpu=0) in failure
        assert failure is None
        assert_the_rest_is_clean(session, SECONDS_BEFORE_A_WRAP)


@pytest.mark.full
def test_a_migration_that_qemu_refuses_is_clean(tmp_path):
    """The counters of the second vCPU wrap after 4.3 s, and are next written after 10 s."""
    with start(watching("cortex-a72", 9), tmp_path) as session:
        session.wait_for("step watch: 5 of")
        failure = session.migrate() or "it moved"
        assert any(WRAPPED_COUNTER.format(cpu=cpu) in failure for cpu in (0, 1)), failure
        assert_the_rest_is_clean(session, 9)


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
