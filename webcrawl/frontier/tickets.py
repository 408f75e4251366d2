"""What the frontier knows of a URL between handing it out and committing its page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.entries import CHECK, SITEMAP, Entry, Previous
from webcrawl.items import Page

_MAX_REPLACEMENTS = 3


@dataclass(slots=True, eq=False, kw_only=True)
class Ticket:
    entry: Entry
    previous: Previous | None  # its answer in an earlier run
    earlier: Page | None  # its redirect in this run, if a cookie calls for another try
    is_internal: bool
    may_be_sitemap: bool = False
    is_conditional: bool = False
    is_due: bool = True
    is_void: bool = False  # given up: it stays pending in the store

    answer: Response | Exception | None = None  # known already, so nothing is sent
    asked: list[str] = field(default_factory=list)  # spellings that redirected to another
    has_cookie: bool = False  # one of those set one
    failures: int = 0
    pardons: int = 0  # times that its failures were put down to an outage
    sent: float = 0.0
    login: int = 0  # the login under which it was sent

    callback: Callable[..., Any] | None = None  # that a rule's process_request chose

    etag: str = ""
    last_modified: str = ""
    offers: list[Entry] = field(default_factory=list)
    verdict: str | None = None

    @property
    def is_page(self) -> bool:
        return self.entry.reach != SITEMAP and self.entry.reach < CHECK

    @property
    def counts(self) -> bool:
        """Whether max_pages counts it."""
        return self.is_page and self.is_due and self.earlier is None


class PageRequest(Request):
    """A request for a URL of the frontier. Copies of it keep the ticket."""

    __slots__ = ("ticket",)
    attributes = (*Request.attributes, "ticket")

    def __init__(self, *args: Any, ticket: Ticket, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ticket = ticket


class OwnRequest(Request):
    """A request that the crawler makes for itself: robots.txt, or a sign of life."""


class ResourceRequest(Request):
    """A script or data that a rendered page asks for. Only the page itself is paced."""


class AbandonedError(IgnoreRequest):
    """The crawl stopped first. The URL stays pending."""


def with_purpose_of(request: Request, result: Response | Request) -> Response | Request | None:
    """A user's middleware may answer one of our requests with a new one, which must come back to us.

    None if it has done so too often: no duplicate filter stops our requests.
    """
    is_ours = isinstance(request, PageRequest | OwnRequest)
    if not is_ours or isinstance(result, Response | PageRequest | OwnRequest):
        return result
    if result.callback not in (None, request.callback):
        return result
    count = request.meta.get("replacements", 0) + 1
    meta = request.meta | result.meta | {"replacements": count}
    replacement = request.replace(url=result.url, headers=result.headers, meta=meta)
    return replacement if count <= _MAX_REPLACEMENTS else None


def own_meta() -> dict[str, Any]:
    """Keeps Scrapy from respelling, redirecting or retrying what the frontier sees to itself."""
    return {"verbatim_url": True, "handle_httpstatus_all": True, "dont_retry": True}
