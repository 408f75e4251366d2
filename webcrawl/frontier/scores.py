"""Gives a URL the score by which it waits: the ranker's, or a fixed one for what is no page."""

import math

from webcrawl.items import Link, Page
from webcrawl.policies.ranks import Candidate, URLRank
from webcrawl.store.entries import (
    CHECK,
    FILE,
    FIRST,
    LAST,
    Entry,
    Route,
    Via,
)


def score_of(rank: URLRank, source: Entry, page: Page, link: Link, route: Route) -> float:
    if route.via != Via.LINK:
        is_loaded = link.kind == "asset" and link.purpose != "form"
        is_file = source.score == FILE if link.kind == "redirect" else is_loaded
        return FIRST if route != CHECK else FILE if is_file else LAST
    if link.kind == "redirect":
        return source.score
    try:
        score = float(
            rank.score(Candidate(link.url, route.depth, link.text, link.context, page, link.modified))
        )
        if math.isnan(score):
            raise ValueError("the score is not a number")
    except Exception as error:
        raise rank.blame(error, link.url) from None
    return min(max(score, LAST / 2), FIRST / 2)
