"""A gate's result as JSON, Markdown and JUnit. Names, case ids and outputs stay text in each."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from det_pipeline.comparison.case_rows import case_row
from det_pipeline.comparison.findings import counted
from det_pipeline.comparison.gate import GateResult
from det_pipeline.escaping import markdown_code, one_line, printable
from det_pipeline.store.run import Run, now

SHOWN_CASES = 15
# A suite in which every case is critical can have thousands.
SHOWN_FINDINGS = 40
OUTCOME_WORDS = {"noise": "within noise", "not_measured": "not measured"}


def sides(result: GateResult) -> list[tuple[str, str, Run | None]]:
    return [("candidate", result.candidate, result.candidate_run), ("baseline", result.baseline, result.baseline_run)]


def _age_hours(run: Run) -> float:
    return max((now() - (run.finished_at or run.started_at)).total_seconds(), 0) / 3600


def describe_run(run: Run | None) -> str:
    if run is None:
        return "no run was compared"
    hours = _age_hours(run)
    amount, unit = (hours * 60, "minute") if hours < 2 else (hours, "hour") if hours < 48 else (hours / 24, "day")
    return f"{run.kind} run {run.run_id}, {counted(run.planned_calls, 'call')}, {counted(int(amount), unit)} old"


def named_cases(result: GateResult, most: int) -> list[dict[str, Any]]:
    """The `case_diffs` rows of the cases that the findings name, gravest first."""
    diffs = {diff.case.id: diff for diff in result.comparison.diffs}
    return [case_row(diffs[case_id]) for case_id in result.comparison.case_ids[:most] if case_id in diffs]


def paired_tests(result: GateResult) -> str:
    summary = result.comparison.summary
    tests = {
        "Change test": summary["change_p_value"],
        "paired t-test on exact-match rate": summary["exact_match_t_p_value"],
        "Wilcoxon test on edit distance": summary["edit_distance_wilcoxon_p_value"],
    }
    return "; ".join(f"{name}: {'not measured' if p is None else f'p = {p:.2g}'}" for name, p in tests.items()) + "."


def as_json(result: GateResult) -> dict[str, Any]:
    summary = result.comparison.summary
    runs = {
        role: {"version": name}
        | ({"run_id": run.run_id, "day": run.day, "kind": run.kind, "age_hours": _age_hours(run)} if run else {})
        for role, name, run in sides(result)
    }
    return {
        "verdict": result.verdict,
        "measured_verdict": result.comparison.verdict,
        "approval": result.approval.model_dump() if result.approval else None,
        **runs,
        **{name: value for name, value in summary.items() if name != "verdict"},
        "rules": [vars(finding) for finding in result.comparison.findings],
        "cases": named_cases(result, 100),
    }


def as_markdown(result: GateResult) -> str:
    return "\n".join(_markdown_lines(result))


def _markdown_lines(result: GateResult) -> Iterator[str]:
    findings = result.comparison.findings
    yield from (f"## Gate: {result.verdict}", "", "| Side | Version | Run |", "|---|---|---|")
    yield from (f"| {role} | {markdown_code(name)} | {describe_run(run)} |" for role, name, run in sides(result))
    if approval := result.approval:
        yield from ("", "| Review approved by | Reason |", "|---|---|")
        yield f"| {markdown_code(approval.by)} | {markdown_code(approval.reason, 500)} |"
    yield from ("", "| Outcome | Rule | Finding |", "|---|---|---|")
    for finding in findings[:SHOWN_FINDINGS]:
        outcome = OUTCOME_WORDS.get(finding.outcome, finding.outcome)
        named = f" {finding.named_cases(spell=markdown_code)}" if finding.case_ids else ""
        yield f"| {outcome} | {finding.rule} | {finding.message}{named} |"
    if findings[SHOWN_FINDINGS:]:
        yield from ("", f"{counted(len(findings) - SHOWN_FINDINGS, 'lesser finding')} left out.")
    if rows := named_cases(result, SHOWN_CASES):
        yield from ("", "| Case | What changed | Only the baseline said | Only the candidate said |", "|---" * 4 + "|")
        for row in rows:
            outputs = (next(iter(row.get(name, [])), "") for name in ("vanished_outputs", "appeared_outputs"))
            cells = (row["case_id"], "; ".join(row["changes"]), *outputs)
            yield "| " + " | ".join(markdown_code(cell, 200) if cell else "" for cell in cells) + " |"
    if result.comparison.diffs:
        yield from ("", paired_tests(result), "", result.comparison.sensitivity)


def as_junit(result: GateResult) -> str:
    """One test for each finding. The suite fails exactly when the verdict is not `pass`."""
    tags = {"invalid": "error", "block": "failure", "not_measured": "skipped"}
    tags |= {} if result.approval else {"review": "failure"}
    findings = result.comparison.findings
    used = [tags.get(finding.outcome) for finding in findings]
    totals = {"tests": len(used), "failures": used.count("failure"), "errors": used.count("error")}
    counts = {name: str(count) for name, count in (totals | {"skipped": used.count("skipped")}).items()}
    root = ElementTree.Element("testsuites", counts)
    title = f"gate: {one_line(result.candidate)} against {one_line(result.baseline)}"
    suite = ElementTree.SubElement(root, "testsuite", {"name": title, **counts})
    properties = ElementTree.SubElement(suite, "properties")
    ElementTree.SubElement(properties, "property", name="verdict", value=result.verdict)
    for role, _, run in sides(result):
        ElementTree.SubElement(properties, "property", name=role, value=describe_run(run))
    for name, finding, tag in zip(_test_names(result), findings, used, strict=True):
        test = ElementTree.SubElement(suite, "testcase", classname="det-pipeline.gate", name=name)
        attributes = {"message": finding.message} if tag else {}
        ElementTree.SubElement(test, tag or "system-out", attributes).text = printable(str(finding))
    ElementTree.SubElement(suite, "system-out").text = f"{paired_tests(result)} {result.comparison.sensitivity}"
    ElementTree.indent(root)
    # As ASCII, the file is right whatever the encoding of the shell that redirects it.
    return ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode()


def _test_names(result: GateResult) -> Iterator[str]:
    """CI servers merge tests of one name, and follow a name from build to build."""
    seen: dict[str, int] = {}
    for finding in result.comparison.findings:
        name = f"{finding.rule}: {finding.figure}" if finding.figure else finding.rule
        seen[name] = seen.get(name, 0) + 1
        yield name if seen[name] == 1 else f"{name} {seen[name]}"
