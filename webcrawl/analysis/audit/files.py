"""Writes an audit in the format that its file's name asks for."""

from msgspec.structs import astuple

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.findings import Findings
from webcrawl.analysis.audit.junit import junit
from webcrawl.analysis.audit.markdown import markdown
from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import TABLE_FORMATS, write_lines, write_table

FORMATS = (*TABLE_FORMATS, "xml", "md", "xlsx")


def write_audit(output: Output, findings: Findings) -> None:
    if output.format == "xml":
        output.write(junit(findings))
    elif output.format == "md":
        write_lines(output, markdown(findings))
    elif output.format == "xlsx":
        _write_for_a_client(output, findings)
    else:
        write_table(output, Problem, findings.problems)


def _write_for_a_client(output: Output, findings: Findings) -> None:
    from webcrawl.analysis.workbook import Sheet, write_workbook

    overview = [
        (kind.name, kind.weight, len(urls), sum(map(len, urls)), kind.remedy)
        for kind, urls in findings.groups()
    ]
    notes = [(line,) for line in (findings.totals(), *findings.coverage.lines())]
    sheets = [
        Sheet("Problems", Problem.__struct_encode_fields__, map(astuple, findings.problems)),
        Sheet("Overview", ("problem", "weight", "URLs", "rows", "how to mend it"), overview),
        Sheet("Coverage", ("what was checked",), notes),
    ]
    write_workbook(output, sheets)
