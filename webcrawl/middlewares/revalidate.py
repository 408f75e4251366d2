"""Uses what is known of a URL already, to ask for less or for nothing."""

import re

from scrapy import Request
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.extract.headers import header, http_date, robots_tag
from webcrawl.extract.reading import Role
from webcrawl.extract.reservations import opt_outs_in_headers, tdm_header
from webcrawl.items import Page
from webcrawl.transport.requests import fetch_of

_CONDITIONS = (b"If-None-Match", b"If-Modified-Since")
_IN_FULL = "fetch_in_full"  # in meta
_CODING = re.compile(r'-(?:gzip|br|zstd|deflate)"$')


class RevalidateMiddleware(Component):
    def process_request(self, request: Request) -> Response | None:
        fetch = fetch_of(request)
        if fetch and fetch.known:
            status, body = fetch.known
            return Response(request.url, status, {"Content-Type": "text/plain"}, body)
        if fetch and fetch.is_conditional and fetch.previous and _IN_FULL not in request.meta:
            if etag := fetch.previous.etag:  # Apache adds the coding to an ETag, and then compares without it
                request.headers[b"If-None-Match"] = ", ".join(dict.fromkeys([etag, _CODING.sub('"', etag)]))
            if fetch.previous.last_modified:
                request.headers[b"If-Modified-Since"] = fetch.previous.last_modified
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """If a 304's headers are not those of the stored page, the page is asked for in full."""
        fetch = fetch_of(request) if response.status == 304 else None
        if not (fetch and fetch.is_conditional and fetch.previous) or fetch.known or _IN_FULL in request.meta:
            return response
        stored = self.crawl.store.versions.facts(fetch.entry.url, fetch.previous.version)
        modified = not fetch.previous.etag and http_date(header(response, b"Last-Modified"))
        is_other_page = modified and modified != http_date(fetch.previous.last_modified)
        if self.plan.options.corpus:
            is_other_page = is_other_page or _reserves_otherwise(response, stored)
        if not (is_other_page or (fetch.role is Role.PAGE and robots_tag(response) != stored.robots_tag)):
            return response
        headers = {
            name: values for name, values in request.headers.items() if name.title() not in _CONDITIONS
        }
        return request.replace(headers=headers, meta=request.meta | {_IN_FULL: True})


def _reserves_otherwise(response: Response, stored: Page) -> bool:
    """A 304 need not repeat the page's headers, so one that is missing says nothing."""
    uses, mining = opt_outs_in_headers(response), tdm_header(response)
    states_uses = b"Content-Signal" in response.headers or b"Content-Usage" in response.headers
    return (states_uses and uses != set(stored.opt_outs)) or mining not in (None, stored.reserves_mining)
