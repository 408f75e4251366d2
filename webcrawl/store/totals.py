"""Counts a run's outcomes for its summary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from webcrawl.extract.pdf import PDF_TYPE, can_read_pdf
from webcrawl.items import Cause, Page, Reason
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.versions import unpack


@dataclass
class Totals:
    pages: int  # that answered, assets and off-site checks aside
    outcomes: Counter[str]
    reasons: Counter[Cause]  # a URL that was fetched has only its outcome here
    rejected: Counter[str]  # by filter
    broken: int
    uncheckable: int
    bad_sitemaps: list[Page]
    unread_pdfs: int


def read_totals(db: Database, run: int, is_internal: Callable[[str], bool]) -> Totals:
    reasons = read_reasons(db, run)
    outcomes: Counter[str] = Counter()
    for cause, count in reasons.items():
        outcomes[cause.outcome] += count
    verdicts = "SELECT verdict, count(*) FROM visits WHERE run = ? AND verdict <> ? GROUP BY verdict"
    refusing = _pages(db, run, "v.outcome IN ('http_error', 'network_error') AND v.via <> ?", Via.SITEMAP)
    uncheckable = sum(page.turns_crawlers_away and not is_internal(page.url) for page in refusing)
    unread = (
        ()
        if can_read_pdf()
        else _pages(db, run, "v.verdict = 'MetadataRegexpFilter' AND v.via < ?", Via.CHECK)
    )
    return Totals(
        pages=count_pages(db, run),
        outcomes=outcomes,
        reasons=reasons,
        rejected=Counter(dict(db.query(verdicts, run, ACCEPTED))),
        broken=outcomes["http_error"] + outcomes["network_error"] - uncheckable,
        uncheckable=uncheckable,
        unread_pdfs=sum(page.content_type == PDF_TYPE for page in unread),
        bad_sitemaps=list(
            _pages(db, run, "v.outcome NOT IN ('ok', 'redirect', 'pending') AND v.via = ?", Via.SITEMAP)
        ),
    )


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
    redirects = _pages(db, run, "v.outcome = 'redirect' AND v.via < ?", Via.CHECK)
    return Counter(page.location.partition("?")[0] for page in redirects)


def starts(db: Database, run: int) -> list[Page]:
    """The start URLs, and where they lead."""
    return list(_pages(db, run, "v.via = ?", Via.START))


def _pages(db: Database, run: int, condition: str, via: Via) -> Iterator[Page]:
    for url, *cause, facts in db.query(
        "SELECT u.url, v.outcome, v.detail, v.reason, p.facts FROM visits v JOIN urls u ON u.id = v.url"
        f" LEFT JOIN versions p ON p.id = v.version WHERE v.run = ? AND {condition} ORDER BY v.url",
        run,
        via,
    ):
        yield unpack(url, facts) if facts else Cause(*cause).page(url)
