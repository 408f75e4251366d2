"""Fits Scrapy to a SiteSpider, in any project. Other spiders keep Scrapy's own parts."""

from typing import Any, Self, cast

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from webcrawl import defaults
from webcrawl.engine.crawl import Crawl, CrawlOwner, PageSpider
from webcrawl.engine.exits import plain_errors
from webcrawl.engine.logs import redact
from webcrawl.errors import UsageError
from webcrawl.options.browser import browser_settings
from webcrawl.options.secrets import is_credential
from webcrawl.options.settings import check_effect, check_settings, is_set_by_user, read_limits
from webcrawl.plan import Plan

_LAST = 1 << 30
# Every crawl has these, beside Scrapy's and the user's. One that an option does not ask for turns itself off.
_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {
        "webcrawl.middlewares.revalidate.RevalidateMiddleware": 10,
        "webcrawl.middlewares.login.LoginMiddleware": 540,
        "webcrawl.middlewares.render.RenderMiddleware": 545,
        "webcrawl.middlewares.retry.RetryMiddleware": 551,
        "webcrawl.middlewares.redirect.SamePageRedirectMiddleware": 601,
        "webcrawl.middlewares.cookies.CookieMiddleware": 700,
    },
    "SPIDER_MIDDLEWARES": {
        "webcrawl.middlewares.fetches.FetchMiddleware": -_LAST,
        "webcrawl.middlewares.deduplicate.DeduplicateMiddleware": 10,
        "webcrawl.middlewares.canonicalize.CanonicalizeMiddleware": 20,
    },
    "ITEM_PIPELINES": {
        "webcrawl.pipelines.reservations.ReservationPipeline": -4,
        "webcrawl.pipelines.corpus.CorpusPipeline": -3,
        "webcrawl.pipelines.store.StorePipeline": -2,
        "webcrawl.pipelines.edges.EdgePipeline": -1,
        "webcrawl.pipelines.outputs.OutputPipeline": _LAST,
    },
    "EXTENSIONS": {
        "webcrawl.extensions.source.SourceExtension": 0,
        "webcrawl.extensions.moved_pages.MovedPages": 0,
        "webcrawl.extensions.warc.WarcArchive": 0,
        "webcrawl.extensions.feeds.FeedExtension": 0,
        "webcrawl.extensions.progress.ProgressDisplay": 0,
        "webcrawl.extensions.stats.CrawlStats": 0,
        "webcrawl.extensions.summary.Summary": 0,
    },
}
_OPTIONAL = ("CookieMiddleware", "ProgressDisplay")
# Scrapy's components whose work the frontier, the transport or one of ours does.
_REPLACED = (
    *("RobotsTxtMiddleware", "MetaRefreshMiddleware", "HttpCompressionMiddleware", "CookiesMiddleware"),
    *("FeedExporter", "SpiderState", "AutoThrottle", "HttpProxyMiddleware"),
    *("DownloadTimeoutMiddleware", "StartSpiderMiddleware", "CoreStats"),
    "EventLoopLagMonitor",  # which would wake an idle crawl ten times a second
)
# Components that take long to import. They are listed only if their setting is on.
_SWITCHED = {
    "HttpCacheMiddleware": "HTTPCACHE_ENABLED",
    "TelnetConsole": "TELNETCONSOLE_ENABLED",
    "RemoteControl": "REMOTE_CONTROL_ENABLED",
}


class SiteAddon(CrawlOwner):
    """The last add-on to run, so that it sees the settings as they finally are."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(PageSpider, crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def install(cls, settings: BaseSettings, spiders_defaults: dict[str, Any]) -> None:
        """Add it, with our defaults and then the spider's wherever the user sets nothing."""
        settings["ADDONS"][cls] = _LAST
        settings["FEED_EXPORTERS_BASE"].update(defaults.FEED_EXPORTERS)
        for name, value in vars(defaults).items():
            if name.isupper() and not isinstance(value, dict) and name != "DEPTH_LIMIT":
                # Our own settings.py has them at a project's priority, which would beat a user's add-on.
                if settings[name] == value and settings.getpriority(name) == SETTINGS_PRIORITIES["project"]:
                    del settings[name]
                settings.set(name, value, "default")
        settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "default")  # which parses source for each page
        settings.set("DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS", True, "default")  # False is deprecated
        settings.set("LOG_FORMATTER", "webcrawl.engine.logs.BriefLogFormatter", "default")
        # One of these is the Twisted handler's own error, and importing it would take a tenth of a small crawl.
        errors = [path for path in default_settings.RETRY_EXCEPTIONS if "TunnelError" not in str(path)]
        settings.set("RETRY_EXCEPTIONS", errors, "default")
        for name, value in spiders_defaults.items():
            settings.set(name, value, SETTINGS_PRIORITIES["default"] + 1)

    def update_settings(self, settings: BaseSettings) -> None:
        spider = self._spider
        with plain_errors(settings):
            check_settings(settings)
            plan = Plan(spider.options, read_limits(settings), spider.name, spider.start_urls)
            redact(plan.secrets.words)
            check_effect(settings, has_callbacks=spider.has_callbacks)
            for name in _COMPONENTS:
                _list_components(settings, name)
            _replace_engine_parts(settings, plan)
            spider.start_url = plan.starts.urls[0]  # without any password
            self.crawl = Crawl(self._crawler, plan, spider.link_extractor)


def _list_components(settings: BaseSettings, name: str) -> None:
    _check_users_components(settings, name)
    base = settings[f"{name}_BASE"]  # which a user's own dict adds to, and never replaces
    for path in [path for path in base if str(path).startswith("scrapy.")]:
        stock = path.rpartition(".")[2]
        if stock in _REPLACED or (stock in _SWITCHED and not settings.getbool(_SWITCHED[stock])):
            del base[path]
    base.update(_COMPONENTS[name])


def _check_users_components(settings: BaseSettings, name: str) -> None:
    """A component of ours may be replaced by a subclass, but not turned off."""
    listed = {}
    for path, order in settings.getdict(name).items():
        try:
            listed[load_object(path)] = order
        except (ImportError, NameError, ValueError) as error:
            if order is not None:
                raise UsageError(f"{name}: {path} cannot be loaded: {error}.") from None
    enabled = [cls for cls, order in listed.items() if order is not None]
    for cls in listed.keys() - enabled:
        is_required = global_object_name(cls) in _COMPONENTS[name] and cls.__name__ not in _OPTIONAL
        if is_required and not any(issubclass(other, cls) for other in enabled):
            raise UsageError(f"{name}: a crawl needs {cls.__name__} or a subclass of it. Leave it on.")


def _replace_engine_parts(settings: BaseSettings, plan: Plan) -> None:
    def force(name: str, value: Any) -> None:
        settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["spider"]))

    if settings.getbool("TWISTED_REACTOR_ENABLED") and "asyncio" not in str(settings["TWISTED_REACTOR"]):
        raise UsageError("webcrawl runs on asyncio. Leave TWISTED_REACTOR unset.")
    force("SCHEDULER", "webcrawl.engine.scheduler.FrontierScheduler")
    force("DOWNLOADER", "webcrawl.engine.downloader.PacedDownloader")
    # Not in DOWNLOAD_HANDLERS_BASE, which Scrapy overwrites when it runs without a reactor.
    handlers = dict.fromkeys(settings["DOWNLOAD_HANDLERS_BASE"])
    handlers |= dict.fromkeys(("http", "https"), "webcrawl.engine.handler.HttpHandler")
    force("DOWNLOAD_HANDLERS", handlers | settings.getdict("DOWNLOAD_HANDLERS"))
    # The transport sends credentials, and to the start URL's origin alone.
    headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
    if plan.options.language and not is_set_by_user(settings, "DEFAULT_REQUEST_HEADERS"):
        headers["Accept-Language"] = ",".join(plan.options.language).replace("_", "-")
    if plan.options.warc and "accept-encoding" not in map(str.lower, headers):
        headers["Accept-Encoding"] = "gzip, deflate"  # which pywb can replay
    force("CONCURRENT_REQUESTS", plan.limits.slots)
    force("DEFAULT_REQUEST_HEADERS", {k: v for k, v in headers.items() if not is_credential(k)})
    if plan.options.render:
        settings.setdict(browser_settings(), "default")
