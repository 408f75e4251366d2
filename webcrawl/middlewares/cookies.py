"""Scrapy's cookie handling, loaded at the first cookie, with a login's cookies kept to their own origin."""

from collections import defaultdict
from http.cookiejar import DefaultCookiePolicy
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from webcrawl import engine
from webcrawl.crawl import Crawl
from webcrawl.frontier.tickets import PageRequest
from webcrawl.plan import Plan
from webcrawl.urls.hosts import origin_of, split_origin

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

_STRANGERS = "webcrawl: no login"


class CookieMiddleware:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self._crawler = crawler
        self._secrets = plan.secrets
        own = [*plan.start_urls, *filter(None, [plan.secrets.login_url])]
        self._ports = {split_origin(origin_of(url))[1] for url in own}
        self._plain_ports = {split_origin(origin_of(url))[1] for url in own if url.startswith("http:")}
        self._stock: CookiesMiddleware | None = None
        self.reset()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler, Crawl.of(crawler).plan)

    def reset(self) -> None:
        """Forget all but the cookies that the user gave."""
        self._stock = None
        for cookie in self._secrets.cookies:
            self._load().jars[None].set_cookie(cookie)

    def process_request(self, request: Request) -> None:
        if self._stock or request.cookies:
            self._choose_jar(request)
            self._load().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if dict.__contains__(response.headers, b"Set-Cookie"):
            self._choose_jar(request)
            self._load().process_response(request, response)
        return response

    def _choose_jar(self, request: Request) -> None:
        """By their own rules, cookies would also go to other ports, down to http, and to off-site checks."""
        if not self._secrets.are_present or request.meta.get("cookiejar", _STRANGERS) != _STRANGERS:
            return
        port = split_origin(origin_of(request.url))[1]
        is_own = port in (self._ports if request.url.startswith("https:") else self._plain_ports)
        if is_own and (not isinstance(request, PageRequest) or request.ticket.is_internal):
            request.meta.pop("cookiejar", None)
        else:
            request.meta["cookiejar"] = _STRANGERS

    def _load(self) -> "CookiesMiddleware":
        if self._stock is None:
            from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

            engine.stay_offline_for_suffixes()
            # Never with COOKIES_DEBUG when it would log a login.
            debug = self._crawler.settings.getbool("COOKIES_DEBUG") and not self._secrets.are_present
            self._stock = CookiesMiddleware(debug)
            self._stock.crawler = self._crawler
            self._stock.jars = defaultdict(_jar)
        return self._stock


def _jar() -> CookieJar:
    """As in a browser, a cookie without a Domain is for its own host only."""
    return CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
