"""Runs a crawl in a process of its own, which leaves the caller's event loop, logging and signals alone."""

import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from webcrawl.api.run import Run, load
from webcrawl.commands.config import as_typed
from webcrawl.errors import CrawlError, Status, UsageError
from webcrawl.options import DECLARED


def crawl(start_url: str | None = None, *, settings: Mapping[str, Any] | None = None, **options: Any) -> Run:
    """`options` are those of -a, and `settings` those of -s. Any status but 0 raises CrawlError."""
    given = {name: value for name, value in (options | {"start_url": start_url}).items() if value is not None}
    if patterns := [name for name, value in given.items() if isinstance(value, re.Pattern)]:
        raise UsageError(f"{patterns[0]} takes the text of a pattern, not a compiled one.")
    typed = {
        name: as_typed(name, value, Path()) if name in DECLARED else str(value)
        for name, value in given.items()
    }
    try:
        job = pickle.dumps((typed, dict(settings or {})))
    except (pickle.PicklingError, AttributeError, TypeError) as cause:
        raise UsageError(
            f"a value in the settings must be plain, or importable from a module: {cause}"
        ) from None
    with TemporaryDirectory() as scratch:
        answer = Path(scratch) / "answer.json"
        code = _run_child(job, answer)
        ending = json.loads(answer.read_text()) if answer.exists() else {}
    if code or not ending:
        error = CrawlError(
            ending.get("reason") or f"the crawl's process ended with {code}. Its log says why."
        )
        error.status = Status(code) if code in (Status.USAGE, Status.UNFINISHED) else Status.FAILED
        raise error
    run = load(ending["crawl"], run=ending["run"], store=typed.get("store"))
    run.summary |= {"exit_status": code, "resumed": ending["resumed"]}
    return run


def _run_child(job: bytes, answer: Path) -> int:
    """The job goes by a pipe, as a command line would show its passwords to every user of the machine."""
    path = os.pathsep.join(map(str, [*sys.path, Path(__file__).parents[2]]))
    command = [sys.executable, "-m", "webcrawl.api.child", str(answer)]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"PYTHONPATH": path})
    try:
        child.communicate(job)
    finally:
        child.terminate()  # if the caller was interrupted; the run can be continued
        child.wait()
    return child.returncode
