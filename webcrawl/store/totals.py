"""Counts a run's outcomes for its summary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap

from webcrawl.extract.pdf import PDF_TYPE, can_read_pdf
from webcrawl.items import Cause, Page, Reason
from webcrawl.policies.verdicts import UNREACHABLE, Verdict
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.runs import Run
from webcrawl.store.verdicts import Verdicts
from webcrawl.store.versions import pages_where


@dataclass
class Totals:
    pages: int  # that answered, assets and off-site checks aside
    outcomes: Counter[str]
    reasons: Counter[Cause]  # a URL that was fetched has only its outcome here
    rejected: Counter[str]  # by filter
    reserved: Counter[str]  # documents, by use
    broken: int
    unreachable: int
    bad_sitemaps: list[Page]
    unread_pdfs: int


def read_totals(db: Database, whole: Run, is_internal: Callable[[str], bool]) -> Totals:
    reasons = read_reasons(db, run := whole.id)
    outcomes: Counter[str] = Counter()
    for cause, count in reasons.items():
        outcomes[cause.outcome] += count
    verdicts = "SELECT verdict, count(*) FROM visits WHERE run = ? AND verdict <> ? GROUP BY verdict"
    has_failed = f"v.outcome IN ('http_error', 'network_error') OR v.reason = '{Reason.NO_ROBOTS}'"
    doubtful = f"({has_failed}) AND v.via NOT IN ({Via.REQUEST}, {Via.SITEMAP})"
    judged = Counter(starmap(Verdicts(db, whole, is_internal).of, pages_where(db, run, doubtful)))
    documents = (
        _pages(db, run, f"v.verdict = '{ACCEPTED}' AND v.via < {Via.CHECK}")
        if whole.options.get("corpus")
        else ()
    )
    unread = (
        ()
        if can_read_pdf()
        else _pages(db, run, f"v.verdict = 'MetadataRegexpFilter' AND v.via < {Via.CHECK}")
    )
    return Totals(
        pages=count_pages(db, run),
        outcomes=outcomes,
        reasons=reasons,
        rejected=Counter(dict(db.query(verdicts, run, ACCEPTED))),
        reserved=Counter(use for page in documents for use in page.reserved),
        broken=judged[Verdict.BROKEN] + _count_loops(db, run, reasons),
        unreachable=sum(judged[verdict] for verdict in UNREACHABLE),
        unread_pdfs=sum(page.content_type == PDF_TYPE for page in unread),
        bad_sitemaps=list(
            _pages(db, run, f"v.outcome NOT IN ('ok', 'redirect', 'pending') AND v.via = {Via.SITEMAP}")
        ),
    )


def _count_loops(db: Database, run: int, reasons: Counter[Cause]) -> int:
    """Return how many cycles of redirects there are, and chains that were cut."""
    targets = {
        page.url: page.location
        for page in _pages(db, run, f"v.outcome = 'redirect' AND v.via <> {Via.SITEMAP}")
    }
    loops = sum(count for cause, count in reasons.items() if cause.reason == Reason.REDIRECT_CHAIN)
    while targets:
        first, url = targets.popitem()
        seen = {first}
        while url in targets:
            seen.add(url)
            url = targets.pop(url)
        loops += url in seen
    return loops


def count_pages(db: Database, run: int) -> int:
    sql = "SELECT count(*) FROM visits WHERE run = ? AND outcome = 'ok' AND via IN (?, ?)"
    return int(db.value(sql, run, Via.START, Via.LINK))


def count_raised(db: Database, run: int) -> int:
    """The responses whose callback raised."""
    return int(
        db.value("SELECT count(*) FROM visits WHERE run = ? AND reason = ?", run, str(Reason.CALLBACK_RAISED))
    )


def read_reasons(db: Database, run: int) -> Counter[Cause]:
    sql = "SELECT outcome, detail, reason, count(*) FROM visits WHERE run = ? AND via NOT IN (?, ?)"
    rows = db.query(f"{sql} GROUP BY outcome, detail, reason", run, Via.SITEMAP, Via.REQUEST)
    return Counter({Cause(*cause): count for *cause, count in rows})


def redirect_targets(db: Database, run: int) -> Counter[str]:
    redirects = _pages(db, run, f"v.outcome = 'redirect' AND v.via < {Via.CHECK}")
    return Counter(page.location.partition("?")[0] for page in redirects)


def sample_urls(db: Database, run: int, *outcomes: str) -> list[str]:
    sql = "SELECT u.url FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ? AND v.outcome IN LIST LIMIT 20000"
    return [url for (url,) in db.query(sql, run, list(outcomes))]


def starts(db: Database, run: int) -> list[Page]:
    """The start URLs, and where they lead."""
    return list(_pages(db, run, f"v.via = {Via.START}"))


def _pages(db: Database, run: int, condition: str) -> Iterator[Page]:
    return (page for _, page in pages_where(db, run, condition))
