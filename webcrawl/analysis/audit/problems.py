"""Finds the problems of one run. Each is tied to the page that has to be edited."""

from collections.abc import Iterable

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.graph import Graph
from webcrawl.errors import PolicyError


def find_problems(graph: Graph, checks: Iterable[Check] | None = None) -> list[Problem]:
    """In the order of the checks, which default to the audit's."""
    site, problems = Site(graph), []
    for check in Selection().checks if checks is None else checks:
        try:
            problems += sorted(check.find(site), key=lambda p: (p.url, p.source or "", p.detail))
        except Exception as error:
            if (module := type(check).__module__).startswith("webcrawl."):
                raise
            raise PolicyError(
                f"{module}.{type(check).__name__} raised {type(error).__name__}: {error}. Mend the class."
            ) from None
    return problems
