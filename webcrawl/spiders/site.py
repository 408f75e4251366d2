"""The spider. It reads responses into Page items; the frontier decides what is requested."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from webcrawl.download.failures import is_bug, read_failure
from webcrawl.download.requests import AbandonedError, FrontierRequest, own_meta
from webcrawl.engine import private
from webcrawl.engine.addon import SiteAddon
from webcrawl.errors import CrawlError
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading
from webcrawl.frontier import Fetch, Purpose
from webcrawl.items import SVG_TYPE, Page
from webcrawl.options import DECLARED, read_options
from webcrawl.plan import Overrides
from webcrawl.run.crawl import Crawl
from webcrawl.spiders.rules import apply_rules
from webcrawl.store.entries import START
from webcrawl.urls.routes import links_to_routes

_ONE_PAGE_COMMANDS = ("scrapy.commands.shell", "scrapy.commands.fetch", "scrapy.commands.parse")
_HOOKS = ("start", "parse", "parse_start_url", "parse_with_rules", "process_results")


class SiteSpider(CrawlSpider):
    name = "site"
    rules = (Rule(PageLinkExtractor(shares=True), follow=True),)
    start_url: str

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        subclasses = [vars(cls) for cls in type(self).__mro__ if cls not in SiteSpider.__mro__]
        theirs = {name for cls in subclasses for name in (*cls, *cls.get("__annotations__", ()))} - {
            *DECLARED
        }
        own = {k: v for k, v in arguments.items() if k.startswith("_") or k in theirs}
        given = {k: v for k, v in arguments.items() if k not in own}
        with private.plain_errors():
            self.options = read_options(given)
        # Feed names may use the spider's attributes, as in %(scope)s.
        super().__init__(name, **own, **{k: v for k, v in given.items() if not DECLARED[k].secret})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not crawler.settings.frozen and type(private.stock_command()).__module__ not in _ONE_PAGE_COMMANDS:
            SiteAddon.install(crawler.settings)
        return super().from_crawler(crawler, *args, **kwargs)

    def overrides(self) -> Overrides:
        changed = [hook for hook in _HOOKS if getattr(type(self), hook) is not getattr(SiteSpider, hook)]
        return Overrides(
            name=self.name,
            start_urls=self.start_urls,
            has_rules=self.rules is not SiteSpider.rules,
            has_callbacks=bool(changed) or any(rule.callback or rule.errback for rule in self._rules),
            has_start="start" in changed,
        )

    def is_by_rule(self, request: Request) -> bool:
        return request.callback == self._callback

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already."""
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """For `scrapy parse`, which shows what one page gives and starts no crawl."""
        return [] if Crawl.find(self.crawler) else [read(response, response.url, Reading())]

    async def on_response(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """The callback of every request that the frontier hands out."""
        crawl, fetch = Crawl.of(self.crawler), cast(FrontierRequest, response.request).fetch
        try:
            page = await self._read(crawl, fetch, response)
            page.seconds = response.meta.get("download_latency")
        except CrawlError as error:  # the store has failed, not the page
            crawl.fail(error)
            return
        except Exception as error:  # it costs this page, and Scrapy logs it
            for output in self._settle(
                fetch, Page(fetch.entry.url, "excluded", detail=f"reading it raised {error!r:.100}")
            ):
                yield output
            raise
        if fetch.is_void:  # its host was given up meanwhile
            return
        for output in self._settle(fetch, page, response.body):
            yield output
        if not (crawl.plan.overrides.has_callbacks and fetch.is_page):
            return
        rule = self._rule_of(fetch)
        if page.outcome == "ok" or self._handles(response.status):
            callback = self._callback_for(fetch)
            async for output in self.parse_with_rules(response, callback, rule.cb_kwargs | kwargs, False):
                yield output
        elif page.outcome == "http_error":
            failure: Any = Failure(HttpError(response, "Ignoring non-200 response"))  # type: ignore[no-untyped-call]
            failure.request = response.request
            for output in self._handle_failure(failure, cast(Any, rule.errback)):
                yield output

    def on_failure(self, failure: Any) -> Iterator[Any]:
        fetch: Fetch = failure.request.fetch
        if fetch.is_void or isinstance(failure.value, AbandonedError):
            return
        cause = read_failure(failure.value)
        yield from self._settle(fetch, Page(fetch.entry.url, cause.outcome, detail=cause.detail))
        if is_bug(failure.value):
            raise RuntimeError(f"a downloader middleware raised an error for {fetch.url}") from failure.value
        for output in self._handle_failure(failure, self._rule_of(fetch).errback) if fetch.is_page else ():
            if isinstance(output, Request):
                Crawl.of(self.crawler).outputs.sources[output] = fetch
            yield output

    def request_again(self, request: FrontierRequest) -> Request:
        """A callback has yielded a copy of its page's request, which becomes one of the spider's own."""
        meta = {key: value for key, value in request.meta.items() if key not in own_meta()}
        rule, callback = self._rule_of(request.fetch), self._callback_for(request.fetch)
        callback = callback if request.callback == self.on_response else request.callback
        fields: dict[str, Any] = {name: getattr(request, name) for name in Request.attributes} | {
            "meta": meta
        }
        fields |= {
            "callback": callback,
            "errback": rule.errback,
            "cb_kwargs": rule.cb_kwargs | request.cb_kwargs,
        }
        return Request(**fields)

    def _rule_of(self, fetch: Fetch) -> Any:
        return self._rules[fetch.entry.rule] if fetch.entry.route.depth else Rule(None, self.parse_start_url)

    def _callback_for(self, fetch: Fetch) -> Any:
        template = Crawl.of(self.crawler).outputs.request_for(fetch, self)
        return (template and template.callback) or self._rule_of(fetch).callback

    def _pack(self, url: str, request: Request) -> bytes:
        return Crawl.of(self.crawler).outputs.pack_template(url, request, self)

    async def _read(self, crawl: Crawl, fetch: Fetch, response: Response) -> Page:
        plan, entry, previous = crawl.plan, fetch.entry, fetch.previous
        if response.status == 304 and fetch.is_conditional and previous:
            page = plan.reading.narrow(crawl.store.versions.page(entry.url, previous.version))
            return replace(page, etag=previous.etag, last_modified=previous.last_modified, is_confirmed=True)
        page = await crawl.readers.read(response, entry.url, fetch.role)
        crawl.found_script_shell |= page.is_script_shell and entry.route == START and not plan.options.render
        crawl.found_routes |= page.has_html and entry.route == START and links_to_routes(response.body)
        if (page.has_html or page.content_type == SVG_TYPE) and page.outcome == "ok" and fetch.is_internal:
            follows = self._follow_links and (not entry.route.depth or self._rules[entry.rule].follow)
            apply_rules(self._rules if follows else (), page, response, plan, self._pack)
        return page

    def _settle(self, fetch: Fetch, page: Page, body: bytes = b"") -> Iterator[Page]:
        """A page of the graph goes on to the pipelines. robots.txt and probes are the frontier's own."""
        if fetch.purpose is Purpose.ENTRY:
            yield page
        else:
            with (crawl := Crawl.of(self.crawler)).stopping_on_errors():
                crawl.frontier.report(fetch, page, body)

    def _handles(self, status: int) -> bool:
        allowed = getattr(self, "handle_httpstatus_list", self.settings.getlist("HTTPERROR_ALLOWED_CODES"))
        return status in map(int, allowed) or self.settings.getbool("HTTPERROR_ALLOW_ALL")
