"""One link to a site's www or http twin leads through all its pages again, and to each of their faults."""

import re

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.graph import Graph
from webcrawl.urls.hosts import origin_of

_BEFORE_A_SITE = re.compile(r"https?://(?:www\.)?")


def without_twins(problems: list[Problem], graph: Graph) -> list[Problem]:
    """Leaves out those that only repeat a problem of a page on a start URL's origin."""
    origins = {origin_of(step.url) for start in graph.starts for step in start.chain}

    def is_at_home(problem: Problem) -> bool:
        return origin_of(problem.source or problem.url) in origins

    if all(map(is_at_home, problems)):
        return problems
    known = set(map(_key, filter(is_at_home, problems)))
    return [problem for problem in problems if is_at_home(problem) or _key(problem) not in known]


def _key(problem: Problem) -> str:
    return _BEFORE_A_SITE.sub("", repr(problem))
