"""Finds the problems of one run. Each is tied to the page that has to be edited."""

from collections.abc import Iterable

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.graph import Graph
from webcrawl.errors import PolicyError
from webcrawl.urls.hosts import origin_of, site_key


def find_problems(graph: Graph, checks: Iterable[Check]) -> list[Problem]:
    """In the order of the checks."""
    site = Site(graph)
    return [problem for check in checks for problem in problems_of(check, site)]


def problems_of(check: Check, site: Site) -> list[Problem]:
    try:
        return sorted(_once(list(check.find(site)), site), key=lambda p: (p.url, p.source or "", p.detail))
    except Exception as error:
        if (module := type(check).__module__).startswith("webcrawl."):
            raise
        raise PolicyError(
            f"{module}.{type(check).__name__} raised {type(error).__name__}: {error}. Mend the class."
        ) from None


def _once(problems: list[Problem], site: Site) -> list[Problem]:
    """One link to the site's www or http twin leads through all its pages again, and to each of their faults."""

    def is_at_home(problem: Problem) -> bool:
        return origin_of(problem.source or problem.url) in site.start_origins

    def key(problem: Problem) -> object:
        return site_key(problem.url), site_key(problem.source or ""), problem.text, problem.status

    if all(map(is_at_home, problems)):
        return problems
    known = set(map(key, filter(is_at_home, problems)))
    return [problem for problem in problems if is_at_home(problem) or key(problem) not in known]
