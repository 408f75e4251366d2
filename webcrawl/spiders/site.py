"""The spider. It reads responses into Page items; the frontier decides what is requested."""

from collections.abc import AsyncIterator
from functools import cached_property
from inspect import isawaitable
from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from webcrawl.engine import compat
from webcrawl.engine.addon import SiteAddon
from webcrawl.engine.crawl import Crawl
from webcrawl.engine.exits import plain_errors
from webcrawl.errors import CrawlError, UsageError
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading
from webcrawl.frontier import Fetch
from webcrawl.items import SVG_TYPE, Cause, Page, Reason
from webcrawl.options import DECLARED, read_options
from webcrawl.sources.source import FILE
from webcrawl.spiders.rules import apply_rules, redirected
from webcrawl.store.entries import START
from webcrawl.transport.failures import read_failure
from webcrawl.transport.requests import FrontierRequest, own_meta
from webcrawl.urls.routes import links_to_routes

_HOOKS = ("start", "parse", "parse_start_url", "parse_with_rules", "process_results")
# A response gives one Page, and Scrapy starts CONCURRENT_ITEMS tasks for each. With Scrapy's 5 MB of responses,
# one long page would stop all downloads while it is read.
_WITHOUT_CALLBACKS = {"CONCURRENT_ITEMS": 1, "RESPONSE_MAX_ACTIVE_SIZE": 12 << 20}
_WITH_CALLBACKS = {"FEED_EDGES": False, "FULL_RESPONSES": True, "COOKIES_ENABLED": True}


class SiteSpider(CrawlSpider):
    name = "site"
    link_extractor = PageLinkExtractor()  # it reads every page's links for the graph
    rules = (Rule(link_extractor, follow=True),)
    start_url: str

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        subclasses = [vars(cls) for cls in type(self).__mro__ if cls not in SiteSpider.__mro__]
        declared = {name for cls in subclasses for name in (*cls, *cls.get("__annotations__", ()))}
        own = {
            k: v for k, v in arguments.items() if k.startswith("_") or (k in declared and k not in DECLARED)
        }
        given = {k: v for k, v in arguments.items() if k not in own}
        self.options = read_options(given)
        # Feed names may use the spider's attributes, as in %(scope)s.
        super().__init__(name, **own, **{k: v for k, v in given.items() if not DECLARED[k].secret})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        with plain_errors(crawler.settings):
            spider = super().from_crawler(crawler, *args, **kwargs)
        # `scrapy shell`, `fetch`, `parse` and `check` ask for a few pages as Scrapy does, and start no crawl.
        if not (crawler.settings.frozen or compat.is_taken_over(cls)):
            SiteAddon.install(crawler.settings, spider.default_settings())
        return spider

    def default_settings(self) -> dict[str, Any]:
        """Return the settings whose defaults depend on the spider. The user may set each of them."""
        if self.has_callbacks:
            return _WITH_CALLBACKS
        return _WITHOUT_CALLBACKS | {"FULL_RESPONSES": self.rules is not SiteSpider.rules}

    @cached_property
    def has_callbacks(self) -> bool:
        has_hooks = any(getattr(type(self), hook) is not getattr(SiteSpider, hook) for hook in _HOOKS)
        return has_hooks or any(rule.callback or rule.errback for rule in compat.compiled_rules(self))

    @cached_property
    def is_ported(self) -> bool:
        """Whether `parse` is its default callback, as in scrapy.Spider, and not the callback of a rule."""
        is_for_a_rule = any(rule.callback == self.parse for rule in compat.compiled_rules(self))
        return type(self).parse is not SiteSpider.parse and not is_for_a_rule

    @property
    def _has_own_start(self) -> bool:
        return type(self).start is not SiteSpider.start

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already. Only a subclass's `start`, which may change them, needs these."""
        if self._has_own_start:
            for url in Crawl.of(self.crawler).plan.starts.urls:
                yield Request(url)

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """For `scrapy parse`, which shows what one page gives and starts no crawl."""
        return [] if Crawl.find(self.crawler) else [read(response, response.url, Reading())]

    def parse_start_url(self, response: Response, **kwargs: Any) -> Any:
        """A ported spider with a `start` of its own gets only the start pages that it has asked for."""
        is_wanted = self.is_ported and (not self._has_own_start or self._template(self._fetch_of(response)))
        return self.parse(response, **kwargs) if is_wanted else ()

    async def on_response(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """The callback of every URL of the graph."""
        crawl, fetch = Crawl.of(self.crawler), self._fetch_of(response)
        try:
            page = await self._read(crawl, fetch, response)
        except CrawlError as error:  # the store has failed, not the page
            crawl.fail(error)
            return
        except Exception as error:  # it costs this page, and Scrapy logs it
            yield Cause("excluded", f"reading it raised {error!r:.100}", Reason.RAISED).page(fetch.entry.url)
            raise
        if fetch.is_void:  # its host was given up meanwhile
            return
        outcome, is_confirmed = page.outcome, page.is_confirmed
        yield page
        if is_confirmed or not (self.has_callbacks and fetch.is_page):
            return
        if outcome == "ok" or self._handles(response.status, self._template(fetch)):
            kwargs = self._rule_of(fetch).cb_kwargs | kwargs
            async for output in self.parse_with_rules(response, self._callback_for(fetch), kwargs, False):
                yield output
        elif outcome == "http_error":
            failure: Any = Failure(HttpError(response, "Ignoring non-200 response"))  # type: ignore[no-untyped-call]
            failure.request = response.request
            async for output in self._call_errback(fetch, failure):
                yield output

    async def on_failure(self, failure: Any) -> AsyncIterator[Any]:
        """The errback of every URL of the graph."""
        fetch: Fetch = failure.request.fetch
        if fetch.is_void:
            return
        cause = fetch.refusal or read_failure(failure.value).cause
        if not fetch.refusal:
            yield cause.page(fetch.entry.url)
        if fetch.is_page:
            async for output in self._call_errback(fetch, failure):
                yield output
        if cause.reason == Reason.RAISED:
            raise RuntimeError(f"a middleware raised an error for {fetch.url}") from failure.value

    def request_again(self, request: FrontierRequest) -> Request:
        """A callback has yielded a copy of its page's request, which becomes one of the spider's own."""
        rule = self._rule_of(request.fetch)
        fields: dict[str, Any] = {name: getattr(request, name) for name in Request.attributes}
        fields["meta"] = {key: value for key, value in request.meta.items() if key not in own_meta()}
        fields["cb_kwargs"] = rule.cb_kwargs | request.cb_kwargs
        fields["dont_filter"] = True
        if request.callback == self.on_response:
            fields["callback"] = self._callback_for(request.fetch)
        if request.errback == self.on_failure:
            fields["errback"] = rule.errback
        return Request(**fields)

    async def _read(self, crawl: Crawl, fetch: Fetch, response: Response) -> Page:
        plan, entry, scrape = crawl.plan, fetch.entry, crawl.fetches.scrape
        page = await crawl.read(fetch, response)
        page.seconds, page.file = response.meta.get("download_latency"), response.meta.get(FILE, "")
        if scrape:
            scrape.result.as_read = page.copy()
        if entry.route == START and not page.is_confirmed:
            crawl.found_script_shell |= page.is_script_shell and not plan.options.render
            crawl.found_routes |= page.has_html and links_to_routes(response.body)
        has_links = page.has_html or (page.content_type == SVG_TYPE and page.outcome == "ok")
        follows = self.settings.getbool("CRAWLSPIDER_FOLLOW_LINKS")
        # The default rule follows all that its extractor has just read.
        if has_links and fetch.is_internal and not (follows and self.rules is SiteSpider.rules):
            if page.is_confirmed and follows:
                raise UsageError("a spider's own rules need each page in full. Leave FULL_RESPONSES on.")
            follows = follows and (not entry.route.depth or self._rule_of(fetch).follow)
            apply_rules(compat.compiled_rules(self) if follows else (), page, response, plan, self._pack)
        if page.outcome == "redirect" and page.links and (template := self._template(fetch)):
            target = plan.canonical(page.links[0].url)
            page.requests = {target: self._pack(target, redirected(template, target))}
        return page

    def _fetch_of(self, response: Any) -> Fetch:
        return cast(Fetch, Crawl.of(self.crawler).fetches.of(response.request))

    def _rule_of(self, fetch: Fetch) -> Any:
        if not fetch.entry.route.depth:
            return Rule(None, self.parse_start_url)
        rules = compat.compiled_rules(self)
        return rules[fetch.entry.rule] if rules else Rule()

    def _template(self, fetch: Fetch) -> Request | None:
        return Crawl.of(self.crawler).packer.request_for(fetch, self)

    def _callback_for(self, fetch: Fetch) -> Any:
        template = self._template(fetch)
        return (template and template.callback) or self._rule_of(fetch).callback

    async def _call_errback(self, fetch: Fetch, failure: Any) -> AsyncIterator[Any]:
        template = self._template(fetch)
        if errback := (template and template.errback) or self._rule_of(fetch).errback:
            result = errback(failure)
            outputs = iterate_spider_output(await result if isawaitable(result) else result)
            async for output in as_async_generator(outputs):
                yield output

    def _pack(self, url: str, request: Request) -> bytes:
        return Crawl.of(self.crawler).packer.pack_template(url, request, self)

    def _handles(self, status: int, template: Request | None) -> bool:
        """As Scrapy's HttpErrorMiddleware decides it, which lets every page of the graph pass."""
        meta = template.meta if template else {}
        allowed = getattr(self, "handle_httpstatus_list", self.settings.getlist("HTTPERROR_ALLOWED_CODES"))
        allows_all = meta.get("handle_httpstatus_all") or self.settings.getbool("HTTPERROR_ALLOW_ALL")
        return allows_all or status in map(int, meta.get("handle_httpstatus_list", allowed))
