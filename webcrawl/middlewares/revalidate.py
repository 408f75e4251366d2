"""Uses what is known of a URL already, to ask for less or for nothing."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.download.requests import fetch_of


class RevalidateMiddleware:
    def process_request(self, request: Request) -> Response | None:
        fetch = fetch_of(request)
        if fetch and fetch.known:
            status, body = fetch.known
            return Response(request.url, status, {"Content-Type": "text/plain"}, body)
        if fetch and fetch.is_conditional and fetch.previous:
            if fetch.previous.etag:
                request.headers[b"If-None-Match"] = fetch.previous.etag
            if fetch.previous.last_modified:
                request.headers[b"If-Modified-Since"] = fetch.previous.last_modified
        return None
