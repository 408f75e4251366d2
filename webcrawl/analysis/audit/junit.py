"""The audit for a CI server: a test for each bad URL. Only what makes the exit status 4 is a failed test."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from webcrawl.analysis.audit.findings import Findings, Target
from webcrawl.analysis.audit.kinds import ProblemKind
from webcrawl.analysis.wording import counted
from webcrawl.extract.text import without_controls

_MOST_REFERRERS = 20


def junit(findings: Findings) -> Iterator[str]:
    coverage, tallies = findings.coverage, findings.tallies
    skipped = len(coverage.left_out)
    tests = 1 + skipped + sum(map(findings.count_targets, tallies))
    failures = sum(findings.count_targets(tally) for tally in tallies if tally.kind.weight == "failure")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>'
    yield f'  <testsuite name="webcrawl audit" tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}">'
    # Some servers take a file with no test for a failure.
    yield _line(Element("testcase", classname="coverage", name="the site was crawled"))
    for count, reason in coverage.left_out:
        case = Element("testcase", classname="coverage", name=f"URLs {reason}")
        SubElement(case, "skipped", message=f"{count:,} not checked")
        yield _line(case)
    for tally in tallies:
        yield from (_line(_case(tally.kind, target)) for target in findings.targets(tally, _MOST_REFERRERS))
    (output := Element("system-out")).text = "\n".join(findings.notes())
    yield _line(output)
    yield "  </testsuite>\n</testsuites>"


def _case(kind: ProblemKind, target: Target) -> Element:
    case = Element("testcase", classname=kind.name, name=target.url)
    if kind.weight == "failure":
        note = SubElement(case, "failure", type=kind.name, message=target.summary)
    else:
        note = SubElement(case, "system-out")
    lines = [f"url: {target.url}", f"detail: {target.summary}"]
    for referrer in target.referrers:
        lines += [
            f"{label}: {value}"
            for label, value in zip(("from", "text", "at"), referrer, strict=True)
            if value
        ]
    if more := target.rows - len(target.referrers):
        lines.append(f"and {counted(more, 'more link')}")
    note.text = "\n".join(lines)
    return case


def _line(element: Element) -> str:
    return f"    {without_controls(tostring(element, 'unicode'))}"
