"""Sends a failed request of the frontier's back to the scheduler, if the frontier says that it deserves that."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.transport.requests import fetch_of


class RetryMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        fetch = fetch_of(request)
        # Another middleware may have put an answer of its own in the failure's place.
        is_retried = fetch and fetch.deserves_retry and response.status == fetch.status
        return request.copy() if is_retried else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        fetch = fetch_of(request)
        return request.copy() if fetch and fetch.deserves_retry else None
