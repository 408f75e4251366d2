"""The audit for a CI server. Only what makes the exit status 4 is a failed test."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from webcrawl.analysis.audit.findings import Findings
from webcrawl.extract.text import without_controls


def junit(findings: Findings) -> str:
    coverage = findings.coverage
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="webcrawl audit")
    # Some servers take a file with no test for a failure.
    SubElement(suite, "testcase", classname="coverage", name="the site was crawled")
    for count, reason in coverage.left_out:
        case = SubElement(suite, "testcase", classname="coverage", name=f"URLs {reason}")
        SubElement(case, "skipped", message=f"{count:,} not checked")
    for problem in findings.problems:
        name = f"{problem.url} from {problem.source}" if problem.source else problem.url
        case = SubElement(suite, "testcase", classname=problem.problem, name=name)
        facts = {"url": problem.url, "from": problem.source, "text": problem.text, "detail": problem.detail}
        if problem.problem in findings.selection.failures:
            note = SubElement(case, "failure", type=problem.problem, message=problem.detail)
        else:
            note = SubElement(case, "system-out")
        note.text = "\n".join(f"{label}: {value}" for label, value in facts.items() if value)
    SubElement(suite, "system-out").text = "\n".join(coverage.lines())
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{without_controls(tostring(root, "unicode"))}\n'
