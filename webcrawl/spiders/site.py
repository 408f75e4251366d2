"""The spider. It reads responses into Page items; the frontier decides what is requested."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Self, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from webcrawl import engine
from webcrawl.crawl import Crawl
from webcrawl.extract.failures import read_failure
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.rules import apply_rules
from webcrawl.frontier.answers import AnswerReader
from webcrawl.frontier.tickets import AbandonedError, PageRequest, Ticket, own_meta
from webcrawl.items import Page
from webcrawl.logs import redact
from webcrawl.options import DECLARED, read_options
from webcrawl.plan import Habits, Plan
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve
from webcrawl.wiring import has_users_components, wire


class SiteSpider(CrawlSpider):
    name = "site"
    rules = (Rule(PageLinkExtractor(), follow=True),)

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        own = {k: v for k, v in arguments.items() if k.startswith("_") or self._is_declared_by_subclass(k)}
        given = {k: v for k, v in arguments.items() if k not in own}
        self.options = read_options(given)
        # Feed names may use the spider's attributes, as in %(scope)s.
        super().__init__(name, **own, **{k: v for k, v in given.items() if not DECLARED[k].secret})

    @classmethod
    def _is_declared_by_subclass(cls, name: str) -> bool:
        declares = (
            name in vars(c) or name in vars(c).get("__annotations__", ())
            for c in cls.__mro__
            if c not in SiteSpider.__mro__
        )
        return any(declares) and name not in DECLARED

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        plan = Plan(spider.options, crawler.settings, spider._habits(crawler.settings))
        redact(plan.secrets.words)
        wire(crawler.settings, plan, spider)
        spider._join(Crawl(crawler, plan))
        return spider

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        """Or `scrapy shell` and `scrapy fetch` would pick a subclass by its domains, and start a crawl."""
        return False

    def _habits(self, settings: BaseSettings) -> Habits:
        cls = type(self)
        hooks = ("start", "parse", "parse_start_url", "parse_with_rules", "process_results")
        return Habits(
            name=self.name,
            start_urls=self.start_urls,
            has_rules=self.rules is not SiteSpider.rules,
            has_callbacks=any(rule.callback or rule.errback for rule in self._rules)
            or any(getattr(cls, hook) is not getattr(SiteSpider, hook) for hook in hooks),
            has_start=cls.start is not SiteSpider.start,
            has_pipelines=has_users_components(settings, "ITEM_PIPELINES"),
            has_components=has_users_components(settings),
        )

    def _join(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self.start_url = crawl.plan.starts.urls[0]  # without any password
        self._reader = AnswerReader(crawl, cast(PageLinkExtractor, SiteSpider.rules[0].link_extractor))
        if crawl.plan.habits.is_plain:
            self.crawler.signals.connect(self._take_shortcut, signals.engine_started)

    def _take_shortcut(self) -> None:
        def read(response: Response) -> Page | None:
            request = response.request
            is_ours = isinstance(request, PageRequest) and not request.ticket.is_void
            return self._reader.read(cast(PageRequest, request).ticket, response) if is_ours else None

        engine.shortcut_scraper(self.crawler, read, self._crawl.fail)

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already."""
        return
        yield

    def page_request(self, url: str, ticket: Ticket) -> PageRequest:
        """The scheduler calls this for a URL that is about to be fetched."""
        entry = ticket.entry
        template = self._crawl.frontier.templates.pop(entry.url, None)
        meta = {**(template.meta if template else {}), **own_meta(), "depth": entry.depth, "rule": entry.rule}
        request = PageRequest(
            url, self._on_response, errback=self._on_failure, meta=meta, dont_filter=True, ticket=ticket
        )
        if template:
            request.headers, request.cookies = template.headers, template.cookies
            request.cb_kwargs.update(template.cb_kwargs)
            ticket.callback = template.callback
        return request

    def adopt(self, request: Request) -> bool:
        """Put a subclass's request in the frontier, if it is one for the rules, so that it is fetched once."""
        is_by_rule = request.callback == self._callback
        url = resolve(request.url, request.url)
        if not url or request.method != "GET" or not (is_by_rule or request.callback is None):
            return False
        frontier = self._crawl.frontier
        depth, rule = (max(request.meta.get("depth", 1), 1), request.meta["rule"]) if is_by_rule else (0, 0)
        for offer in frontier.admission.adopted(url.partition("#")[0], depth, rule):
            frontier.templates.setdefault(offer.url, request.replace(callback=None))
            frontier.ledger.batch.offers.append(offer)
        return True

    async def _on_response(self, response: Response, **cb_kwargs: Any) -> AsyncIterator[Any]:
        ticket = cast(PageRequest, response.request).ticket
        if ticket.is_void:
            return
        page, habits = self._reader.read(ticket, response), self._crawl.plan.habits
        is_start = ticket.entry.reach <= 0
        if habits.has_rules and page.has_html and ticket.is_internal:
            self._choose_links(page, response, follow=is_start or self._rules[ticket.entry.rule].follow)
        yield page
        if not (habits.has_callbacks and ticket.is_page):
            return
        rule = self._rules[ticket.entry.rule] if not is_start else Rule(callback=self.parse_start_url)
        handled = getattr(self, "handle_httpstatus_list", ())
        if page.outcome == "ok" or page.status in handled:
            arguments = {**rule.cb_kwargs, **cb_kwargs}
            async for output in self.parse_with_rules(
                response, cast(Any, ticket.callback or rule.callback), arguments, follow=False
            ):
                yield output
        elif page.outcome == "http_error":
            failure: Any = Failure(HttpError(response, "Ignoring non-200 response"))  # type: ignore[no-untyped-call]
            failure.request = response.request
            for output in self._handle_failure(failure, cast(Any, rule.errback)):
                yield output

    def _on_failure(self, failure: Any) -> Iterator[Any]:
        ticket: Ticket = failure.request.ticket
        if ticket.is_void or isinstance(failure.value, AbandonedError):
            return
        cause = read_failure(failure.value)
        yield Page(ticket.entry.url, cause.outcome, detail=cause.detail)
        if ticket.is_page and ticket.entry.reach > 0:
            yield from self._handle_failure(failure, cast(Any, self._rules[ticket.entry.rule].errback))

    def _choose_links(self, page: Page, response: Response, *, follow: bool) -> None:
        """Every link stays an edge. A subclass's rules choose which are followed."""
        frontier = self._crawl.frontier
        for link in page.links:
            link.rule = 0 if link.kind == "asset" else None
        for target, request in (
            apply_rules(self._rules, page, response, self._crawl.plan.canonical) if follow else ()
        ):
            if not frontier.admission.has_seen(target) and frontier.admission.scope.covers(target):
                if origin_of(target) == origin_of(page.url):
                    request.headers.setdefault("Referer", response.url)
                frontier.templates.setdefault(target, request)
