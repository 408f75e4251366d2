"""The row that each URL has in `nodes`: what its page said, and what follows from that alone."""

import re
from operator import attrgetter

import msgspec

from webcrawl.items import Page, Reason
from webcrawl.policies.robots import FORBIDDEN, Rules
from webcrawl.policies.verdicts import UNREACHABLE, Verdict, why
from webcrawl.signatures import any_of
from webcrawl.store.entries import Via
from webcrawl.store.reading import Visit
from webcrawl.store.verdicts import Verdicts
from webcrawl.urls.hosts import host_of

NOTICE_SIZE = 1500  # bytes of text; a longer page that says "not found" is about that error
# A whole part of a title or heading must say so: "Why is my file not found?" is an article.
_NOT_FOUND = re.compile(
    rf"(?:(?:oops|sorry|error|http|404)\W*)*{any_of('not_found', 'phrases')}\W*(?:404\W*)?", re.IGNORECASE
)
_TITLE_PARTS = re.compile(r" [-–—·»] |[|:]")


class Node(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """A field that a Page has too is copied from there."""

    id: int  # in the order of the URLs
    url: str
    site: str  # its host, with or without www and on any port
    outcome: str = "ok"
    status: int | None = None
    detail: str = ""
    reason: str = ""
    via: int
    version: int | None = None
    checked: int | None = None
    corpus: str | None = None  # the filters' verdict
    seconds: float | None = None
    internal: bool = True

    content_type: str = ""
    reading: str = ""
    location: str = ""
    sets_cookie: bool = False
    forwards_to: str = ""
    drops_fragment: bool = False
    is_sign_in: bool = False
    file: str = ""
    noindex: bool = False
    nofollow: bool = False
    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str = ""
    lang: str = ""
    language: str = ""
    size: int | None = None
    words: int | None = None
    text_hash: str = ""
    content_sum: int | None = None
    hreflangs: list[list[str]] = []
    images_without_alt: list[str] = []
    flaws: list[list[str]] = []
    script_hosts: list[str] = []
    anchors: list[str] | None = None
    own_fragments: dict[str, str] = {}
    malformed: dict[str, str] = {}
    fields: dict[str, str | None] = {}

    has_html: bool = True
    is_sitemap: bool = False
    # Part of the site, and requested as such: not an asset, a sitemap or an off-site check.
    is_page: bool = True
    is_stub: bool = False  # it only sends the visitor on
    says_not_found: bool = False
    verdict: str = "works"
    why: str = ""  # it has that verdict
    was_broken: str | None = None  # why, if it is unreachable now and was broken in the last run that knew
    is_barred: bool = False  # to search engines, by robots.txt
    why_hidden: str = ""  # what the site has done to keep it out of an index


_OF_THE_PAGE = [
    name
    for name in Node.__struct_fields__
    if hasattr(Page, name) and name not in ("seconds", "noindex", "verdict")
]
_read_page = attrgetter(*_OF_THE_PAGE)


def node_of(
    id_: int, visit: Visit, page: Page, verdicts: Verdicts, robots: Rules | None, *, internal: bool
) -> Node:
    """`robots` are the rules that its origin gives a search engine, if the run has kept them."""
    has_html, verdict = page.has_html, verdicts.of(visit.id, page)
    # A page stays a page, though a sitemap's URL redirects to it.
    is_sitemap = page.reading == "sitemap" or (visit.via == Via.SITEMAP and not has_html)
    is_barred = bool(robots.refusal(page.url)) if robots else page.reason == Reason.FORBIDDEN
    return Node(
        **dict(zip(_OF_THE_PAGE, _read_page(page), strict=True)),
        id=id_,
        site=host_of(page.url),
        via=visit.via,
        version=visit.version,
        checked=visit.checked,
        corpus=visit.verdict,
        seconds=None if visit.milliseconds is None else visit.milliseconds / 1000,
        internal=internal,
        noindex=page.noindex or page.hides_from_google,
        is_sitemap=is_sitemap,
        is_page=internal and visit.version is not None and visit.via < Via.CHECK and not is_sitemap,
        is_stub=_is_stub(page, internal=internal),
        says_not_found=says_not_found(page),
        verdict=verdict,
        why="" if verdict is Verdict.WORKS else why(page),
        was_broken=verdicts.last_known(visit.id, page) if verdict in UNREACHABLE else None,
        is_barred=is_barred,
        why_hidden=FORBIDDEN.detail if is_barred else _why_hidden(page),
    )


def says_not_found(page: Page) -> bool:
    if not page.has_html or page.size is None or page.content_size > NOTICE_SIZE:
        return False
    parts = [*_TITLE_PARTS.split(page.title), page.h1]
    return any(len(part) < 100 and _NOT_FOUND.fullmatch(part.strip()) for part in parts)


def _is_stub(page: Page, *, internal: bool) -> bool:
    if page.size is None and internal:  # the first reader kept only that it has a refresh
        return page.has_html and any(link.kind == "refresh" and link.url != page.url for link in page.edges)
    return page.forwards_to not in ("", page.url)


def _why_hidden(page: Page) -> str:
    if page.noindex or page.hides_from_google:
        return "noindex"
    return "" if page.canonical in ("", page.url) else f"its canonical is {page.canonical}"
