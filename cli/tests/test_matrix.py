"""pmuprobe matrix. qemu-tests/test_matrix_page.py opens the HTML page in a browser."""

import json

import pytest

from report_support import (DEAD_SENTENCE, HIDDEN, HOSTILE_TEXT, REPORTS, WORKING, cut_down,
                            in_two_groups, load, markdown_as_xml, pmuprobe, save, truncations,
                            with_a_dead_counter, with_hostile_text)

FORMATS = ["text", "markdown", "html", "json"]


def matrix(*arguments):
    done = pmuprobe("matrix", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def rows_of(*sources):
    return {(row["section"], row["name"]): row
            for row in json.loads(matrix("--json", *sources))["rows"]}


def values(row):
    return [cell["value"] for cell in row["cells"]]


def table(text, title):
    """The words of each line of one table in the text format."""
    (block,) = [block for block in text.split("\n\n") if block.startswith(title + "\n")]
    return [line.split() for line in block.splitlines() if line.startswith("  ")]


@pytest.fixture
def broken(tmp_path):
    return save(tmp_path / "broken.json", with_a_dead_counter(load(WORKING)))


def test_only_what_differs_is_among_the_differences(broken):
    text = matrix(WORKING, broken)

    assert table(text, "Differences")[1:] == [
        ["verdict", "working", "degraded", "(partial)"],
        ["tool:", "perf-stat", "yes", "no"],
        ["check:", "counter-counts", "pass", "fail", "(dead)"]]
    assert table(text, "Tested in only some of the reports")[1:] == [
        ["check:", "interrupt", "pass", "skip", "(earlier-finding)"]]
    assert text.index("Differences") < text.index("The same in every report")
    assert ["2", *DEAD_SENTENCE.split()] in table(text, "Faults, limits and deviations")


def test_a_failure_carries_its_evidence(broken):
    (problem,) = rows_of(WORKING, broken)["check", "counter-counts"]["cells"][1]["problems"]

    assert problem["text"] == DEAD_SENTENCE and "Register: PMEVCNTR1_EL0" in problem["evidence"]


def test_many_reports_are_grouped_by_their_results(broken):
    text = matrix(*[WORKING] * 20, broken, WORKING, *[broken] * 28)

    assert table(text, "Differences")[1:3] == [["verdict", "working", "1-20,", "22"],
                                               ["degraded", "(partial)", "21,", "23-50"]]
    assert len(table(text, "Reports")) == len(table(text, "Costs")) == 51


def test_one_report_has_no_differences():
    text = matrix(WORKING)

    assert "Differences" not in text and ["verdict", "working"] in table(text, "Results")


def test_costs_are_shown_but_are_no_difference(tmp_path):
    slower = load(WORKING)
    slower["groups"][0]["figures"]["cost_ns"]["read-counter"] = 123456
    text = matrix(WORKING, save(tmp_path / "slower", slower))

    assert "do not differ" in text and "123456" in table(text, "Costs")[2]


def test_rules_and_deviations(tmp_path):
    report = load(WORKING)
    report["groups"][0]["rules"] = {"live-write": "pass", "not-early": "fail"}
    report["deviations"] = [{"id": "not-early", "known": True, "text": "It came early."}]
    rows = rows_of(WORKING, save(tmp_path / "rules", report))

    assert values(rows["rule", "live-write"]) == ["-", "pass"]
    assert rows["rule", "not-early"]["cells"][1] == {
        "value": "fail (known)", "tone": "warning",
        "problems": [{"text": "It came early.", "evidence": []}]}


def test_vcpus_that_differ_are_named(tmp_path):
    hybrid = in_two_groups(load(WORKING))
    hybrid["groups"][1]["checks"]["width"] = {"result": "fail", "reason": "narrow"}
    (cell,) = rows_of(save(tmp_path / "hybrid", hybrid))["check", "width"]["cells"]

    assert cell == {"value": "pass on vCPU 0-2; fail (narrow) on vCPU 3", "tone": "bad"}


def test_a_report_is_called_by_its_label_or_its_file(tmp_path):
    labelled = load(WORKING)
    labelled["run"]["label"] = "KVM 6.12"
    for name, report in (("a", labelled), ("b", load(HIDDEN))):
        (tmp_path / name).mkdir()
        save(tmp_path / name / "pmuprobe.json", report)
    result = json.loads(matrix("--json", *sorted(tmp_path.glob("*/*"))))

    assert [each["name"] for each in result["reports"]] == ["KVM 6.12", "b/pmuprobe.json"]


@pytest.mark.parametrize("form", FORMATS)
def test_any_readable_report_will_do(form, tmp_path):
    short = [cut_down(load(WORKING)), *truncations(WORKING).values()]
    sources = [save(tmp_path / str(index), report) for index, report in enumerate(short)]

    assert "lacks some detail" in matrix("--format", form, *sources, *REPORTS.glob("*.json"))


def test_text_from_a_report_stays_text_in_markdown(tmp_path):
    source = save(tmp_path / "hostile", with_hostile_text(load(WORKING)))
    for command in (("matrix", WORKING), ("show",)):
        tree = markdown_as_xml(pmuprobe(*command, "--format", "markdown", source).stdout)
        texts = ["".join(text.text for text in each.iter("text"))
                 for tag in ("table_cell", "paragraph") for each in tree.iter(tag)]

        assert any(text.endswith(HOSTILE_TEXT) for text in texts)
        assert not {each.tag for each in tree.iter()} & {"html_inline", "link", "emph",
                                                         "strikethrough"}


@pytest.mark.parametrize("word", ["@octocat", "#12", "https://example.org/a_b", "www.example.org",
                                  "root@example.org", "GH-12"])
def test_markdown_mentions_nobody_and_links_to_nothing(word, tmp_path):
    report = load(WORKING)
    report["run"]["label"] = f"`{word}.` @ 2 GHz, high-end"
    for command in (("matrix", WORKING), ("show",)):
        source = save(tmp_path / "labelled", report)
        tree = markdown_as_xml(pmuprobe(*command, "--format", "markdown", source).stdout)
        cells = [[(part.tag, part.text) for part in cell] for cell in tree.iter("table_cell")]

        assert [("text", "`"), ("code", word), ("text", ".` @ 2 GHz, high-end")] in cells
        assert not list(tree.iter("link"))


@pytest.mark.parametrize("arguments, words", [
    ([], "at least one report"), (["--format", "pdf", WORKING], "--format takes"),
    (["-", "-"], "only once"), ([WORKING, "/nonexistent"], "/nonexistent")])
def test_bad_usage_prints_no_table(arguments, words):
    done = pmuprobe("matrix", *arguments)

    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr
