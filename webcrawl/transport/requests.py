"""The kinds of request that the crawler makes itself."""

from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from webcrawl.frontier import Fetch, Purpose


class FrontierRequest(Request):
    """The request for a fetch that the frontier handed out. Copies of it keep the fetch."""

    __slots__ = ("fetch",)
    attributes = (*Request.attributes, "fetch")

    def __init__(self, *args: Any, fetch: Fetch, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fetch = fetch


class ResourceRequest(Request):
    """A script or data that a rendered page asks for. Only the page itself is paced."""


class AbandonedError(IgnoreRequest):
    """The crawl stopped first. The URL stays pending."""


def fetch_of(request: Request | None) -> Fetch | None:
    return request.fetch if isinstance(request, FrontierRequest) else None


def is_robots(request: Request) -> bool:
    return isinstance(request, FrontierRequest) and request.fetch.purpose is Purpose.ROBOTS


def own_meta() -> dict[str, Any]:
    """Keeps Scrapy from escaping, redirecting or retrying what the frontier sees to itself."""
    return {"verbatim_url": True, "handle_httpstatus_all": True, "dont_retry": True}
