"""Writes an audit in the format that its file's name asks for."""

from dataclasses import replace

from webcrawl.analysis.audit.annotations import github_commands, sarif
from webcrawl.analysis.audit.findings import Findings
from webcrawl.analysis.audit.junit import junit
from webcrawl.analysis.audit.markdown import markdown
from webcrawl.analysis.audit.problems import sorted_problems
from webcrawl.analysis.tables.public import sorted_pages
from webcrawl.output.destination import TABLE_FORMATS, Destination
from webcrawl.output.writers import write_table

FORMATS = (*TABLE_FORMATS, "xml", "md", "sarif", "github")


def write_audit(destination: Destination, findings: Findings, *, by_page: bool) -> None:
    if destination.format == "xml":
        replace(destination, encoding="utf-8").write_lines(junit(findings))
    elif destination.format == "md":
        destination.write_lines(markdown(findings, by_page=by_page))
    elif destination.format == "sarif":
        replace(destination, encoding="utf-8").write_lines(sarif(findings))
    elif destination.format == "github":
        destination.write_lines(github_commands(findings))
    elif destination.format == "xlsx":
        _write_for_a_client(destination, findings)
    else:
        write_table(destination, sorted_problems(findings.tables))


def _write_for_a_client(destination: Destination, findings: Findings) -> None:
    from webcrawl.output.workbook import Sheet, write_workbook

    problems, pages = sorted_problems(findings.tables), sorted_pages(findings.tables)
    overview = [(t.kind.name, t.kind.weight, t.urls, t.rows, t.kind.remedy) for t in findings.tallies]
    notes = [(line,) for line in (findings.totals(), *findings.notes())]
    sheets = [
        Sheet("Problems", problems.header, problems.rows()),
        Sheet("Overview", ("problem", "weight", "URLs", "rows", "how to mend it"), overview),
        Sheet("Pages", pages.header, pages.rows()),
        Sheet("Coverage", ("what was checked",), notes),
    ]
    write_workbook(destination, sheets)
