"""Known failures, and how pmuprobe check tells one defect from all that followed from it."""

import json
import subprocess

import junitparser
import pytest

from report_support import (DEAD_SENTENCE, REPORTS, WORKING, in_two_groups, load, pmuprobe, save,
                            with_a_dead_counter)

GATE = """
verdict = working
tools.perf-stat = yes
checks.counter-counts = pass
checks.interrupt = pass
pmu.general_counters >= 99
"""


@pytest.fixture
def broken(tmp_path):
    return save(tmp_path / "broken.json", with_a_dead_counter(load(WORKING)))


def check(expectations, source, form="text"):
    return pmuprobe("check", "--format", form, "--expect", "-", source, stdin=expectations.encode())


def junit_results(text):
    (suite,) = junitparser.JUnitXml.fromstring(text.encode())
    return [[(type(each).__name__, each.message) for each in case.result] for case in suite]


def prove(tap, tmp_path):
    (tmp_path / "gate.tap").write_text(tap)
    return subprocess.run(["prove", "--exec", "cat", tmp_path / "gate.tap"], capture_output=True,
                          text=True)


def test_the_finding_leads_and_its_consequences_are_one_line(broken):
    done = check(GATE, broken)

    assert done.returncode == 1
    assert done.stdout.splitlines()[1:] == [
        f"  {DEAD_SENTENCE}",
        "      Register: PMEVCNTR1_EL0",
        "      Expected: more than 0",
        "      Seen: 0",
        "    line 4: expected checks.counter-counts = pass, found fail (dead)",
        "  line 6: expected pmu.general_counters >= 99, found 6",
        "  As a result, 3 more are not met, starting with line 2: verdict = working"]


def test_the_other_formats_fold_them_too(broken, tmp_path):
    cases = json.loads(check(GATE, broken, "json").stdout)["reports"][0]["expectations"]
    junit = junit_results(check(GATE, broken, "junit").stdout)
    tap = check(GATE, broken, "tap").stdout

    assert [each["passed"] for each in cases] == [False] * 5
    assert [each.get("follows", False) for each in cases] == [True, True, False, True, False]
    assert cases[2]["because"][0]["text"] == DEAD_SENTENCE
    assert [each[0][0] for each in junit] == ["Skipped", "Skipped", "Failure", "Skipped", "Failure"]
    assert junit[2][0][1].startswith(DEAD_SENTENCE)
    assert "Failed tests:  3, 5" in prove(tap, tmp_path).stdout and f"# {DEAD_SENTENCE}\n" in tap


@pytest.mark.parametrize("form", ["text", "json", "junit", "tap"])
def test_a_file_that_names_no_check_still_gets_the_finding(form, broken):
    done = check("verdict = working\ncause = none", broken, form)

    assert done.returncode == 1 and DEAD_SENTENCE in done.stdout
    assert {"tap": "not ok 1", "junit": "<failure"}.get(form, "") in done.stdout


def test_a_finding_that_the_file_admits_is_not_blamed_for_something_else(broken):
    done = check("known: checks.counter-counts = pass\ntools.rr = yes", broken)

    assert done.returncode == 1 and DEAD_SENTENCE not in done.stdout
    assert "  line 2: expected tools.rr = yes, found no\n" in done.stdout


def test_a_known_failure_leaves_the_gate_open(broken, tmp_path):
    lines = "Known:verdict = working\narch = aarch64"
    done = check(lines, broken)

    assert done.returncode == 0 and "1 of 2 expectations met, and 1 known failure" in done.stdout
    assert junit_results(check(lines, broken, "junit").stdout) == [
        [("Skipped", "known failure, as expected: found degraded")], []]
    assert prove(check(lines, broken, "tap").stdout, tmp_path).returncode == 0
    assert check(lines + "\ncause = none", broken).returncode == 1


@pytest.mark.parametrize("form", ["text", "junit", "tap"])
def test_a_known_failure_that_is_met_is_pointed_out(form):
    done = check("known: verdict = working", WORKING, form)

    assert done.returncode == 0 and "now met, so remove its 'known:'" in done.stdout


def test_a_known_failure_does_not_excuse_a_run_that_decided_nothing(tmp_path):
    unknown = load(WORKING) | {"verdict": "unknown", "cause": "inconclusive"}

    assert check("known: verdict = working", save(tmp_path / "r", unknown)).returncode == 1


@pytest.mark.parametrize("line", ["known:", "known: verdikt = working", "known: known: arch = arm"])
def test_a_known_failure_must_be_an_expectation(line):
    assert check(line, WORKING).returncode == 2


def test_a_result_stands_for_all_its_reasons(broken):
    assert check("checks.instructions.reason = pass", WORKING).returncode == 0
    assert check("checks.counter-counts.reason = pass | limit", broken).returncode == 1
    assert check("checks.counter-counts.reason = pass | dead", broken).returncode == 0


@pytest.mark.parametrize("counting, follows", [(5, True), (6, False)])
def test_too_few_counters_follow_from_a_finding_only_if_some_fail(counting, follows, tmp_path):
    report = with_a_dead_counter(load(WORKING))
    report["groups"][0]["counters"]["general"] = counting
    done = check("checks.counter-counts = pass\ncounters.general >= 8",
                 save(tmp_path / "r", report), "json")

    assert json.loads(done.stdout)["reports"][0]["expectations"][1].get("follows", False) == follows


def status_against_starter(first, later, tmp_path):
    starter = pmuprobe("check", "--init", save(tmp_path / "first", first)).stdout
    return check(starter, save(tmp_path / "later", later)).returncode


@pytest.mark.parametrize("member, better, worse", [
    ("pmu", {"fixed_width": 48}, {"fixed_width": 40}),
    ("pmu", {"lbr_depth": 32}, {"lbr_depth": 4}),
    ("pmu", {"full_width_writes": True}, {"full_width_writes": False}),
    ("counters", {"at_once": 7}, {"at_once": 6}),
    ("features", {"pebs": {"advertised": True, "reachable": True, "test": "not exercised"}},
     {"pebs": {"advertised": False, "reachable": None, "test": "not exercised"}}),
])
def test_a_starting_file_misses_what_the_pmu_no_longer_offers(member, better, worse, tmp_path):
    reports = [load(REPORTS / "x86_64-working.json") for _ in range(2)]
    reports[0]["groups"][0][member] |= better
    reports[1]["groups"][0][member] |= worse

    assert status_against_starter(*reports, tmp_path) == 1
    assert status_against_starter(*reversed(reports), tmp_path) == 0


@pytest.mark.parametrize("line, status", [
    ('groups.cpu1.cpus = "0-2"', 0), ('groups.cpu3.cpus = "0-2"', 1),
    ('groups.cpu1-3.cpus = "0-2"', 1), ('groups.cpu1-3.cpus = "0-2" | "3"', 0),
    ("groups.cpu3.cpus = groups.cpu0-1.cpus", 1), ("groups.cpu2.cpus = groups.cpu0-1.cpus", 0),
    ('groups.cpu4.cpus != "0-2"', 1), ('groups.cpu3-4.cpus = "3"', 1), ("groups.cpu.cpus = 0", 2),
    ("groups.cpu99999.cpus = 0", 2), ("limits.cpu0.id = a", 2)])
def test_a_key_can_name_groups_by_their_vcpus(line, status, tmp_path):
    assert check(line, save(tmp_path / "r", in_two_groups(load(WORKING)))).returncode == status


def with_counters(by_cpus):
    report = in_two_groups(load(WORKING))
    model = report["groups"][0]
    report["groups"] = [model | {"cpus": cpus, "counters": model["counters"] | {"general": count}}
                        for cpus, count in by_cpus.items()]
    return report


@pytest.mark.parametrize("before, after, status", [
    ({"0-1": 4, "2-3": 3}, {"0-1": 4, "2-3": 3}, 0),
    ({"0-1": 4, "2-3": 3}, {"0-3": 4}, 0),
    ({"0-1": 4, "2-3": 2}, {"0-1": 4, "2": 3, "3": 2}, 0),
    ({"0,2": 4, "1,3": 3}, {"0-2": 4, "3": 3}, 0),
    ({"0-2": 4, "3": 3}, {"0-3": 3}, 1),
    ({"0-2": 4, "3": 3}, {"0-2": 4, "3": 2}, 1),
    ({"0-2": 4, "3": 3}, {"0": 4, "1-3": 3}, 1),
    ({"0-1": 4, "2-3": 3}, {"0-2": 4, "3": 1}, 1),
    ({"0-1": 3, "2-3": 4}, {"0,2-3": 4, "1": 1}, 1),
    ({"0,2": 4, "1,3": 3}, {"0": 4, "1-3": 3}, 1)])
def test_a_starting_file_holds_each_vcpu_to_what_it_had(before, after, status, tmp_path):
    assert status_against_starter(with_counters(before), with_counters(after), tmp_path) == status


def test_a_starting_file_for_two_groups_admits_no_third(tmp_path):
    two, three = in_two_groups(load(WORKING)), in_two_groups(load(WORKING))
    for report in (two, three):
        report["groups"][1]["counters"]["general"] = 4
    first = three["groups"][0]
    three["groups"].append(first | {"cpus": "2", "counters": first["counters"] | {"general": 2}})
    first["cpus"] = "0-1"

    assert status_against_starter(two, two, tmp_path) == 0
    assert status_against_starter(two, three, tmp_path) == 1
