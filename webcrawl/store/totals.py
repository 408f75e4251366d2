"""Counts a run's outcomes for its summary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from webcrawl.items import Page
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.versions import unpack


@dataclass
class Totals:
    pages: int  # that answered, assets and off-site checks aside
    outcomes: Counter[str]
    reasons: Counter[tuple[str, str]]  # outcome and detail of the URLs that were not fetched
    rejected: Counter[str]  # by filter
    broken: int
    uncheckable: int
    bad_sitemaps: list[Page]


def read_totals(db: Database, run: int, is_internal: Callable[[str], bool]) -> Totals:
    sql = "SELECT outcome, detail, count(*) FROM visits WHERE run = ? AND via <> ? GROUP BY outcome, detail"
    reasons = Counter({(outcome, detail): n for outcome, detail, n in db.query(sql, run, Via.SITEMAP)})
    outcomes: Counter[str] = Counter()
    for (outcome, _), count in reasons.items():
        outcomes[outcome] += count
    verdicts = "SELECT verdict, count(*) FROM visits WHERE run = ? AND verdict <> ? GROUP BY verdict"
    sql = "SELECT count(*) FROM visits WHERE run = ? AND outcome = 'ok' AND via NOT IN (?, ?)"
    refusing = _pages(db, run, "v.outcome IN ('http_error', 'network_error') AND v.via <> ?", Via.SITEMAP)
    uncheckable = sum(page.turns_crawlers_away and not is_internal(page.url) for page in refusing)
    return Totals(
        pages=db.value(sql, run, Via.SITEMAP, Via.CHECK),
        outcomes=outcomes,
        reasons=reasons,
        rejected=Counter(dict(db.query(verdicts, run, ACCEPTED))),
        broken=outcomes["http_error"] + outcomes["network_error"] - uncheckable,
        uncheckable=uncheckable,
        bad_sitemaps=[p for p in failures(db, run, Via.SITEMAP) if p.outcome not in ("redirect", "pending")],
    )


def failures(db: Database, run: int, via: Via) -> list[Page]:
    """The start URLs, or the sitemaps, that were not had."""
    return list(_pages(db, run, "v.outcome <> 'ok' AND v.via = ?", via))


def _pages(db: Database, run: int, condition: str, via: Via) -> Iterator[Page]:
    for url, outcome, detail, facts in db.query(
        "SELECT u.url, v.outcome, v.detail, p.facts FROM visits v JOIN urls u ON u.id = v.url"
        f" LEFT JOIN versions p ON p.id = v.version WHERE v.run = ? AND {condition} ORDER BY v.url",
        run,
        via,
    ):
        yield unpack(url, facts) if facts else Page(url, outcome, detail=detail)
