"""What the tests of the command share."""

import copy
import json
import os
import subprocess
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("PMUPROBE_BUILD", "build")
PROGRAM = BUILD / "checked/pmuprobe"
# Real reports of format 1. Every later version must read them, so they are never edited.
REPORTS = ROOT / "cli/tests/reports"
WORKING = REPORTS / "aarch64.json"
HIDDEN = REPORTS / "x86_64.json"

Report = dict[str, Any]


def pmuprobe(*arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[str]:
    done = subprocess.run([PROGRAM, *arguments], input=stdin,
                          capture_output=True, timeout=120)
    assert b"Sanitizer" not in done.stderr and b"runtime error" not in done.stderr, done.stderr
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(),
                                       done.stderr.decode())


def rerender(form: str, source: str | Path) -> str:
    return subprocess.run([BUILD / "checked/cli/tests/rerender", form, source], check=True,
                          capture_output=True, text=True, timeout=120).stdout


def console_json(report: Report, checked: bool = True) -> str:
    """The report between the markers, with its members unchanged and no marker in it escaped."""
    text = ""
    for character in json.dumps(report, separators=(",", ":"))[:-1]:
        text += "\\u0020" if character == " " and len(text) % 76 in (0, 75) else character
    text += " " * ((75 - len(text)) % 76) + "}"
    lines = "".join(text[at:at + 76] + "\n" for at in range(0, len(text), 76))
    check = f"PMUPROBE JSON CHECK length={len(text)} crc32={zlib.crc32(text.encode()):08x}\n"
    return f"PMUPROBE JSON BEGIN\n{lines}PMUPROBE JSON END\n{check if checked else ''}"


def load(path: Path) -> Report:
    report: Report = json.loads(path.read_bytes())
    return report


def save(path: Path, report: Report) -> Path:
    path.write_text(json.dumps(report))
    return path


def cut_down(report: Report) -> Report:
    """Only the members that a reader insists on, as a script or a person might write it."""
    return {key: report[key] for key in ("format", "arch", "verdict", "cause")} | {
        "cpus": {key: report["cpus"][key] for key in ("present", "probed")},
        "linux": {key: report["linux"][key] for key in ("kernel", "driver", "line")},
        "tools": {"rr": report["tools"]["rr"]}}


def crashed(report: Report) -> Report:
    return report | {"verdict": "unknown", "cause": "inconclusive",
                     "crash": {"step": "tables", "exception": 14, "offset": "0x1234"}}


def with_checks(report: Report, **checks: Report) -> Report:
    """The first group's checks are replaced; an underscore in a name stands for a hyphen."""
    report = copy.deepcopy(report)
    report["groups"][0]["checks"] |= {id.replace("_", "-"): each for id, each in checks.items()}
    return report


def crashed_in_a_check(report: Report) -> Report:
    """There is no member `crash`, since the run went on."""
    return with_checks(report, width={"result": "error", "reason": "crashed"}) | {
        "verdict": "unknown", "cause": "inconclusive"}


def blinded(report: Report) -> Report:
    """One finding kept two other checks from running."""
    skipped = {"result": "skip", "reason": "earlier-finding"}
    return with_checks(report, global_enable={"result": "fail", "reason": "not-stopped"},
                       width=skipped, interrupt=skipped) | {
        "verdict": "degraded", "cause": "wrong-counts"}


def failing_access(*further: str, counters: str = "gp2") -> Report:
    """The check counter-access fails with access-fault, and then for these reasons too."""
    check: Report = {"result": "fail", "reason": "access-fault", "counters": "gp1"}
    if further:
        check["further"] = [{"reason": reason, "counters": counters} for reason in further]
    return with_checks(load(WORKING), counter_access=check) | {
        "verdict": "degraded", "cause": "partial"}


def truncations(path: Path) -> dict[str, Report]:
    """The report at each step of truncation, by the step's name."""
    steps = [json.loads(line) for line in rerender("steps", path).splitlines()]
    return {step.get("dropped", "nothing"): step for step in steps}


def in_two_groups(report: Report) -> Report:
    """The same machine with four vCPUs, the last of them in a group of its own."""
    first = copy.deepcopy(report["groups"][0])
    groups = [first | {"cpus": "0-2"}, copy.deepcopy(first) | {"cpus": "3"}]
    return report | {"groups": groups, "cpus": report["cpus"] | {"present": 4, "probed": 4}}


DEAD_SENTENCE = "1 of 7 counters never counts."


def with_a_dead_counter(report: Report) -> Report:
    """Its finding has evidence, spoils a tool, and keeps a later check from running."""
    finding = {"cause": "partial", "id": "dead", "check": "counter-counts", "text": DEAD_SENTENCE,
               "evidence": {"register": "PMEVCNTR1_EL0", "expected": "more than 0", "seen": "0",
                            "accesses": ["MRS PMEVCNTR1_EL0 gave 0"]}}
    report = with_checks(report, counter_counts={"result": "fail", "reason": "dead"},
                         interrupt={"result": "skip", "reason": "earlier-finding"})
    report["tools"]["perf-stat"] = {"ready": "no", "why": "A counter does not count."}
    return report | {"verdict": "degraded", "cause": "partial", "findings": [finding]}


HOSTILE_TEXT = ('<img src=x onerror="alert(1)"></td></script> | *a* _b_ `c` [d](e) &amp; \\ ~~f~~'
                " \u00e9")


def with_hostile_text(report: Report) -> Report:
    """Text that would be markup, wherever a report has free text."""
    report = with_a_dead_counter(report)
    report["run"]["label"] = report["platform"]["name"] = HOSTILE_TEXT[:47]
    report["findings"][0]["text"] = report["tools"]["perf-stat"]["why"] = HOSTILE_TEXT
    report["findings"][0]["evidence"]["seen"] = HOSTILE_TEXT[:70]
    return report


def markdown_as_xml(markdown: str) -> ElementTree.Element:
    """The document's tree, as GitHub's own parser sees it."""
    done = subprocess.run(["cmark-gfm", "-e", "table", "-e", "strikethrough", "-e", "autolink",
                           "--to", "xml"],
                          input=markdown, check=True, capture_output=True, text=True)
    return ElementTree.fromstring(done.stdout.replace(" xmlns=", " namespace="))
