"""The audit for a pull request, which shows each problem on its line: as SARIF 2.1.0, or as GitHub's commands."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from webcrawl import __version__
from webcrawl.analysis.audit.findings import Annotation, Findings
from webcrawl.extract.text import harmless, one_line

_SARIF_LEVELS = {"failure": "error", "warning": "warning", "note": "note"}
_GITHUB_LEVELS = _SARIF_LEVELS | {"note": "notice"}


def sarif(findings: Findings) -> Iterator[str]:
    kinds = {tally.kind.name: tally.kind for tally in findings.tallies}
    rules = [
        {
            "id": name,
            "shortDescription": {"text": kind.heading},
            "help": {"text": kind.remedy or kind.heading},
        }
        for name, kind in kinds.items()
    ]
    notes = [{"level": "note", "message": _message(line)} for line in findings.notes()]
    run = {
        "tool": {"driver": {"name": "webcrawl", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": findings.is_complete, "toolExecutionNotifications": notes}],
        "results": list(map(_result, findings.edits())),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    log = json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1)
    yield log.replace("##", "#\\u0023")  # a CI runner would obey ##[...]


def _result(edit: Annotation) -> dict[str, Any]:
    if edit.file:
        uri = Path(edit.file).as_uri() if Path(edit.file).is_absolute() else quote(edit.file)
    else:
        uri = quote(edit.page, ":/?#&=%@!$'()*+,;")
    region = {"region": {"startLine": edit.line}} if edit.line else {}
    return {
        "ruleId": edit.problem,
        "level": _SARIF_LEVELS[edit.weight],
        "message": _message(edit.message or edit.problem),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}],
    }


def _message(text: str) -> dict[str, str]:
    """Sections 3.11.5 and 3.11.6: braces would be a placeholder, and brackets a link."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(text)))}


def github_commands(findings: Findings) -> Iterator[str]:
    for edit in findings.edits():
        properties = {"file": edit.file, "line": edit.file and edit.line, "title": edit.problem}
        listed = ",".join(
            f"{name}={_escaped(str(value), '%,:')}" for name, value in properties.items() if value
        )
        message = edit.message if edit.file else f"{edit.message}, on {edit.page}"
        yield f"::{_GITHUB_LEVELS[edit.weight]} {listed}::{_escaped(message, '%')}"


def _escaped(text: str, signs: str) -> str:
    return harmless(one_line(text)).translate({ord(sign): f"%{ord(sign):02X}" for sign in signs})
