"""Tries a failed request of the frontier's again, through the scheduler, so that the host's pace holds."""

from scrapy import Request
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from webcrawl.download.failures import StaleConnectionError, read_failure
from webcrawl.download.requests import fetch_of, is_robots
from webcrawl.extract.headers import retry_after
from webcrawl.frontier import Fault
from webcrawl.run.crawl import Component

_FAULTS = {500: Fault.PAGE, 429: Fault.BUSY, 503: Fault.BUSY}
_FAULTS |= dict.fromkeys((502, 504, 520, 521, 522, 523, 524, 525, 526, 530), Fault.GATEWAY)
# A busy server has asked us to come back, so it gets more tries than RETRY_TIMES, unless the user set that.
_EXTRA_TRIES = {429: 2, 503: 1}
_MAX_ROBOTS_WAIT = 5  # seconds of Retry-After; that a site is closed to us should be known soon


class RetryMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        status, limits = response.status, self.plan.limits
        if not ((status in _FAULTS or status in limits.retry_statuses) and (fetch := fetch_of(request))):
            return response
        retries = limits.retries * (status in limits.retry_statuses)
        if is_robots(request):
            retries *= retry_after(response) <= _MAX_ROBOTS_WAIT
        elif retries and not limits.own_retries:
            retries += _EXTRA_TRIES.get(status, 0)
        is_retried = not fetch.known and self.frontier.fail(fetch, _FAULTS.get(status), retries=retries)
        return request.copy() if is_retried else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        fetch, fault = fetch_of(request), read_failure(exception).fault
        if not (fetch and fault):
            return None
        retries = self.plan.limits.retries * (fault is not Fault.PAGE)
        if isinstance(exception, DownloadTimeoutError):  # it costs so much that it gets one more try at most
            retries = min(retries, 1)
        if isinstance(exception, StaleConnectionError):
            retries = max(retries, fetch.failures + 1)
        return (
            request.copy() if self.frontier.fail(fetch, fault, retries=retries, why=str(exception)) else None
        )
