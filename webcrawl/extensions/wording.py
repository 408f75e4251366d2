"""The sentences of the summary."""

import shlex
from collections import Counter
from collections.abc import Iterator

from webcrawl.analysis.wording import counted, how_served, why_stopped
from webcrawl.engine.crawl import Crawl
from webcrawl.errors import Status, how_to_install
from webcrawl.extract.text import one_line
from webcrawl.items import Page, Reason
from webcrawl.output.sinks import LINKS_FILE
from webcrawl.store.runs import Runs
from webcrawl.store.totals import Totals, sample_urls, starts
from webcrawl.urls.variants import crowding_pattern

_MOST_REASONS = 20
_SEE_PAGES = "`export pages` says why"
_REMEDIES = {
    Reason.ALLOW: "did not match -a allow",
    Reason.HOPS: "beyond -a max_hops",
    Reason.HOST_BUDGET: "beyond their host's budget: a higher -a max_host_pages fetches more",
    Reason.DENY: "matched -a deny",
    Reason.NOFOLLOW_QUERY: "marked nofollow, with a query: -a follow_nofollow=yes follows those",
    Reason.NOFOLLOW_ARCHIVE: "marked nofollow, as archives: -a follow_nofollow=yes fetches those",
    Reason.ACTS: "left alone, as a request would change something: -a actions=yes lifts that",
    Reason.PRIVATE_ADDRESS: "left out as private addresses: a crawl that starts on a public one never goes there",
    Reason.NOFOLLOW_PAGE: "linked only from nofollow pages: -a follow_nofollow=yes follows those",
}
_REJECTIONS = {
    "MetadataRegexpFilter": "for their type or a header",
    "NoIndexFilter": "as noindex",
    "ReservedUseFilter": "as reserved",
    "MinimumLengthFilter": "as too short",
    "MaximumLengthFilter": "as too long",
    "URLCountFilter": "for their number of links",
    "IndexPageFilter": "as mostly links (by -a max_link_text)",
    "LanguageFilter": "for their language",
    "DuplicateFilter": "as duplicates",
    "NearDuplicateFilter": "as near duplicates",
}


def describe(crawl: Crawl, totals: Totals, own_too_deep: int, *, is_audit: bool) -> list[str]:
    """`own_too_deep` counts the requests of a spider's own that Scrapy has dropped for their depth."""
    # An audit counts for itself, with fragments and malformed addresses, and without what it is told to ignore.
    broken = "" if is_audit else f"{totals.broken:,} broken, "
    status, ending = crawl.frontier.status, crawl.ending
    assert ending
    pending = counted(totals.outcomes["pending"], "URL")
    # The check of a migration ends when its own addresses are done, whatever they link to.
    is_checked = crawl.plan.options.moves and ending.status == Status.DONE
    why = (
        "an error"
        if ending.is_error
        else "every move is checked"
        if is_checked
        else why_stopped(ending.reason)
    )
    items = (
        f"{counted(status.tally.items, 'item')}, "
        if status.tally.items or not crawl.plan.limits.feeds_edges
        else ""
    )
    lines = [
        f"Run {crawl.run.id}: {counted(totals.pages, 'page')}, {counted(status.tally.links, 'link')}, "
        f"{items}{broken}in {duration(status.elapsed)}. Stopped: {why}."
    ]
    if ending.state == "unfinished" and not ending.is_error:
        verb = "starts anew" if crawl.store.notes.get("unstored", "") else "continues the run"
        lines.append(f"{pending} still pending: the same command {verb}.")
    elif totals.outcomes["pending"] and ending.status == Status.DONE and not is_checked:
        lines.append(f"{pending} left pending: raise or lift that limit for more.")
    if not is_checked:
        lines += _left_out(crawl, totals, is_audit=is_audit)
    if own_too_deep:
        lines.append(
            f"The spider's own requests beyond depth {crawl.plan.limits.depth} were dropped ({own_too_deep:,}): "
            "-s DEPTH_LIMIT=0 has no limit."
        )
    if crawl.plan.options.corpus:
        rejected = ", ".join(
            f"{count:,} {_REJECTIONS.get(name) or f'by {name}'}"
            for name, count in totals.rejected.most_common()
        )
        lines.append(f"Corpus: {counted(crawl.tally.documents, 'document')}. Rejected: {rejected or 'none'}.")
        if reserved := totals.reserved.most_common():
            counts = ", ".join(f"{count:,} from {use}" for use, count in reserved)
            lines.append(
                f"Documents that their sites reserve: {counts}. -a use={reserved[0][0]} leaves such pages out."
            )
        if totals.unread_pdfs:
            lines.append(
                f"{counted(totals.unread_pdfs, 'PDF')} left out, for lack of the pdf extra. {how_to_install('pdf')}"
            )
    lines += _multiplying(crawl)
    if crawl.plan.secrets.are_present:
        lines.append(
            "Logged in, even reading may change something, such as an unread mark. Use an account that can only read."
        )
    elsewhere = [url for url in Runs(crawl.db).start_pages(crawl.run.id)() if crawl.plan.is_elsewhere(url)]
    lines += [f"The start led to another host, which was crawled: {url}" for url in elsewhere[:3]]
    if crawl.source and crawl.source.build and not is_audit:
        lines += how_served(crawl.source.build)
    if crawl.found_script_shell:
        lines.append("The start page is an empty script shell: -a render=yes reads it in a browser.")
    elif crawl.found_routes and not crawl.plan.options.render:
        lines.append("The site has routes in a fragment, such as #/about: -a render=yes makes each a page.")
    if crawl.sinks_are_whole:
        feeds = [name for name in crawl.feed_names if crawl.feeds_are_written and name != "stdout:"]
        own_files = [LINKS_FILE, "warc"] if crawl.plan.options.warc else [LINKS_FILE]
        lines.append(f"Files: {', '.join([*feeds, *(str(crawl.folder.path / name) for name in own_files)])}")
    return lines


def _multiplying(crawl: Crawl) -> Iterator[str]:
    status, db, run = crawl.frontier.status, crawl.db, crawl.run.id
    if name := one_line(status.variants.multiplier)[:40]:
        yield f"The parameter {name} multiplies pages: -a drop_params={shlex.quote(name)} ignores it."
    elif status.variants.is_multiplying:
        waiting = sample_urls(db, run, "pending", "trap", "too_deep")
        if crowd := crowding_pattern(waiting, sample_urls(db, run, "ok")):
            share = f"{crowd[1] / len(waiting):.0%} of the URLs that were not fetched"
            yield f"One pattern holds {share}: -a deny={shlex.quote(one_line(crowd[0]))} leaves it out."


def _left_out(crawl: Crawl, totals: Totals, *, is_audit: bool) -> Iterator[str]:
    """An audit gives its own count of what lies too deep or off the site, with the same advice."""
    outcomes, depth = totals.outcomes, crawl.plan.limits.depth
    if (n := outcomes["too_deep"]) and not is_audit:
        verb = "lies" if n == 1 else "lie"
        yield (
            f"{counted(n, 'URL')} {verb} beyond depth {depth}: "
            f"-s DEPTH_LIMIT={depth + 1} goes a click further, 0 has no limit."
        )
    if (n := outcomes["off_site"]) and not is_audit:
        yield f"{counted(n, 'URL')} off the site: -a external=yes checks such links, a wider -a scope crawls them."
    if n := sum(n for cause, n in totals.reasons.items() if cause.reason == Reason.FORBIDDEN):
        yield f"{counted(n, 'URL')} barred by robots.txt: on a site of your own, -s ROBOTSTXT_OBEY=False lifts that."
    if n := outcomes["too_large"]:
        yield f"{counted(n, 'URL')} too large: `export pages` names the limit to raise."
    sentences: Counter[str] = Counter()
    for cause, n in totals.reasons.items():
        if cause.outcome == "trap":
            is_chain = cause.reason == Reason.REDIRECT_CHAIN
            lift = "-s REDIRECT_MAX_TIMES=N allows more" if is_chain else "-a traps=no goes on"
            sentences[f"cut as a trap ({cause.detail}): {lift}"] += n
        elif cause.outcome == "excluded" and cause.reason != Reason.ALIAS:
            sentences[_REMEDIES.get(cause.reason) or f"excluded: {cause.detail or _SEE_PAGES}"] += n
    for sentence, n in sorted(sentences.most_common(_MOST_REASONS)):
        yield f"{counted(n, 'URL')} {sentence}."
    if totals.unreachable:
        yield f"{counted(totals.unreachable, 'URL')} could not be checked, and may well work: `audit` lists them."


def unread_sitemaps(totals: Totals) -> list[str]:
    return [f"The sitemap {page.url} was not read: {_cause(page)}." for page in totals.bad_sitemaps[:3]]


def no_start_page(crawl: Crawl) -> str:
    pages, has_login = starts(crawl.db, crawl.run.id), crawl.plan.secrets.are_present
    page = next((page for page in pages if page.outcome != "redirect"), pages[-1])
    if page.outcome == "ok":
        form = page.url.partition("?")[0]
        return (
            f"no start page: it leads to another host's sign-in form, {form}. docs/map.md says how to log in."
        )
    if page.outcome == "pending":
        return f"no start page: the run was ended ({crawl.ending and crawl.ending.reason}) before {page.url} answered."
    if page.reason == Reason.FORBIDDEN:
        remedy = "On a site of your own, -s ROBOTSTXT_OBEY=False lifts that."
    elif page.reason in (Reason.CERTIFICATE, Reason.INCOMPLETE_CHAIN):
        remedy = "If it is from an authority of your own, name that one's certificate in SSL_CERT_FILE."
    elif page.status in (401, 403):
        remedy = "Check the user name and password." if has_login else "It may need a login."
    elif page.outcome == "robots" or (page.status or 0) >= 429:
        remedy = "Try again later."
    else:
        remedy = "Check the address, and that the site is up."
    return f"no start page: {page.url}: {_cause(page)}. {remedy}"


def _cause(page: Page) -> str:
    if page.outcome == "redirect":
        return f"it redirects {page.detail or 'in a loop, or to a URL that is left out'}"
    is_error = page.status and page.status >= 300
    return f"{page.status} {page.detail}".strip() if is_error else page.detail


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
