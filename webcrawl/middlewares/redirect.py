"""Follows a redirect to another form of the same URL. The frontier would take it for one already seen."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.extract.headers import REDIRECTS, redirect_target, sets_cookie
from webcrawl.transport.requests import fetch_of, is_robots
from webcrawl.urls.resolve import as_requested

_COOKIE = "redirect_set_cookie"  # in meta


class SamePageRedirectMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        target, fetch = response.status in REDIRECTS and redirect_target(response), fetch_of(request)
        if (
            not (target and fetch)
            or is_robots(request)
            or self.plan.canonical(target) != self.plan.canonical(fetch.entry.url)
        ):
            return response
        target, asked = as_requested(target), [*request.meta.get("redirect_urls", ()), request.url]
        has_cookie = request.meta.get(_COOKIE, False) or sets_cookie(response)
        # With a new cookie, a URL may be asked for once more.
        if asked.count(target) > has_cookie or len(asked) > self.plan.limits.redirects:
            return response
        return request.replace(url=target, meta=request.meta | {"redirect_urls": asked, _COOKIE: has_cookie})
