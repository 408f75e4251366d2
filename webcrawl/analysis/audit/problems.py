"""Finds the problems of one run. Each is tied to the page that has to be edited."""

from collections.abc import Iterable

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.graph import Graph
from webcrawl.errors import PolicyError


def find_problems(graph: Graph, checks: Iterable[Check]) -> list[Problem]:
    """In the order of the checks."""
    site = Site(graph)
    return [problem for check in checks for problem in problems_of(check, site)]


def problems_of(check: Check, site: Site) -> list[Problem]:
    try:
        return sorted(check.find(site), key=lambda p: (p.url, p.source or "", p.detail))
    except Exception as error:
        if (module := type(check).__module__).startswith("webcrawl."):
            raise
        raise PolicyError(
            f"{module}.{type(check).__name__} raised {type(error).__name__}: {error}. Mend the class."
        ) from None
