"""Fits Scrapy to a SiteSpider, in any project. Other spiders keep Scrapy's own parts."""

from dataclasses import replace
from typing import Any, Self, cast

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from webcrawl import defaults
from webcrawl.engine import private
from webcrawl.engine.logs import redact
from webcrawl.engine.scheduler import PageSpider
from webcrawl.errors import UsageError
from webcrawl.options.limits import is_set_by_user
from webcrawl.options.secrets import is_credential
from webcrawl.options.settings import check_effect, check_settings
from webcrawl.plan import Plan
from webcrawl.run.crawl import Crawl

_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {
        "webcrawl.middlewares.revalidate.RevalidateMiddleware": 10,
        "webcrawl.middlewares.login.LoginMiddleware": 540,
        "webcrawl.middlewares.render.RenderMiddleware": 545,
        "webcrawl.middlewares.retry.RetryMiddleware": 551,
        "webcrawl.middlewares.redirect.SamePageRedirectMiddleware": 601,
        "webcrawl.middlewares.cookies.CookieMiddleware": 700,
        "webcrawl.middlewares.source.SourceMiddleware": 950,
    },
    "SPIDER_MIDDLEWARES": {
        "webcrawl.middlewares.outputs.OutputMiddleware": -1,
        "webcrawl.middlewares.deduplicate.DeduplicateMiddleware": 10,
        "webcrawl.middlewares.canonicalize.CanonicalizeMiddleware": 20,
    },
    "ITEM_PIPELINES": {
        "webcrawl.pipelines.corpus.CorpusPipeline": 1,
        "webcrawl.pipelines.store.StorePipeline": 2,
        "webcrawl.pipelines.edges.EdgePipeline": 3,
    },
    "EXTENSIONS": {
        "webcrawl.extensions.feeds.EdgeFeedExporter": 0,
        "webcrawl.extensions.progress.ProgressDisplay": 0,
        "webcrawl.extensions.stats.BatchedStats": 0,
        "webcrawl.extensions.summary.Summary": 0,
    },
}
_OPTIONAL = ("CookieMiddleware", "ProgressDisplay")
# Scrapy's components whose work the frontier, the handler or one of ours does.
_REPLACED = (
    *("RobotsTxtMiddleware", "MetaRefreshMiddleware", "HttpCompressionMiddleware", "CookiesMiddleware"),
    *("FeedExporter", "SpiderState", "AutoThrottle", "HttpProxyMiddleware"),
)


class SiteAddon:
    """It runs after the user's add-ons, so it sees the settings as they finally are."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(PageSpider, crawler.spider)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def install(cls, settings: BaseSettings) -> None:
        settings["ADDONS"][cls] = 1 << 30
        settings["FEED_EXPORTERS_BASE"].update(defaults.FEED_EXPORTERS)
        for name, value in vars(defaults).items():
            if name.isupper() and not isinstance(value, dict):
                # Our own settings.py has them at a project's priority, which would beat a user's add-on.
                if settings[name] == value and settings.getpriority(name) == SETTINGS_PRIORITIES["project"]:
                    del settings[name]
                settings.set(name, value, "default")

    def update_settings(self, settings: BaseSettings) -> None:
        with private.plain_errors():
            check_settings(settings)
            users = {name: _users_components(settings, name) for name in _COMPONENTS}
            overrides = replace(
                self._spider.overrides(),
                has_pipelines=users["ITEM_PIPELINES"],
                has_middlewares=users["DOWNLOADER_MIDDLEWARES"] or users["SPIDER_MIDDLEWARES"],
                has_extensions=users["EXTENSIONS"],
            )
            plan = Plan(self._spider.options, settings, overrides)
            redact([*plan.secrets.words, *filter(None, [settings["HTTPAUTH_PASS"]])])
            check_effect(settings, has_callbacks=overrides.has_callbacks)
            self._choose_components(settings, plan, has_code=overrides.has_output)
            _replace_engine_parts(settings, plan)
            self._spider.start_url = plan.starts.urls[0]  # without any password
            Crawl(self._crawler, plan)

    def _choose_components(self, settings: BaseSettings, plan: Plan, *, has_code: bool) -> None:
        """Stock ones that would have nothing to do are left out, as each costs time on every page."""
        is_needed = {
            "OffsiteMiddleware": getattr(self._spider, "allowed_domains", None),
            "HttpAuthMiddleware": settings["HTTPAUTH_USER"] or hasattr(self._spider, "http_user"),
            "HttpCacheMiddleware": plan.is_cached,
            "TelnetConsole": settings.getbool("TELNETCONSOLE_ENABLED"),
            "RemoteControl": settings.getbool("REMOTE_CONTROL_ENABLED"),
        } | dict.fromkeys(_REPLACED)
        is_needed |= dict.fromkeys(
            ("RetryMiddleware", "RedirectMiddleware", "HttpErrorMiddleware", "CoreStats"), has_code
        )
        if has_code:  # without it, RedirectMiddleware logs a warning
            is_needed["RefererMiddleware"] = True
        is_ours = type(private.running_command()).__module__.endswith(
            ("webcrawl.commands.crawl", "webcrawl.commands.audit")
        )
        if is_ours and not has_code:
            private.import_aiohttp_quickly()
        for name, ours in _COMPONENTS.items():
            base = settings[f"{name}_BASE"]  # which a user's own dict adds to, and never replaces
            for path in [path for path in base if str(path).startswith("scrapy.")]:
                # The other stock spider middlewares act on the requests that a spider or a middleware yields.
                is_used = plan.overrides.has_code or name != "SPIDER_MIDDLEWARES"
                if not is_needed.get(path.rpartition(".")[2], is_used):
                    del base[path]
            base.update(ours)


def _users_components(settings: BaseSettings, name: str) -> bool:
    """Whether there are any. One of ours may be replaced by a subclass, but not turned off."""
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
    return any(global_object_name(cls) not in _COMPONENTS[name] for cls in enabled)


def _replace_engine_parts(settings: BaseSettings, plan: Plan) -> None:
    def force(name: str, value: Any) -> None:
        settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["spider"]))

    if settings.getbool("TWISTED_REACTOR_ENABLED") and "asyncio" not in str(settings["TWISTED_REACTOR"]):
        raise UsageError("webcrawl runs on asyncio. Leave TWISTED_REACTOR unset.")
    force("SCHEDULER", "webcrawl.engine.scheduler.FrontierScheduler")
    force("DOWNLOADER", "webcrawl.engine.downloader.PacedDownloader")
    # Not in DOWNLOAD_HANDLERS_BASE, which Scrapy overwrites when it runs without a reactor.
    handlers = dict.fromkeys(settings["DOWNLOAD_HANDLERS_BASE"])
    handlers |= dict.fromkeys(("http", "https"), "webcrawl.download.handler.HttpHandler")
    force("DOWNLOAD_HANDLERS", handlers | settings.getdict("DOWNLOAD_HANDLERS"))
    # The handler sends credentials, and to the start URL's origin alone.
    headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
    if plan.options.language and not is_set_by_user(settings, "DEFAULT_REQUEST_HEADERS"):
        headers["Accept-Language"] = ",".join(plan.options.language).replace("_", "-")
    force("CONCURRENT_REQUESTS", plan.limits.slots)
    force("DEFAULT_REQUEST_HEADERS", {k: v for k, v in headers.items() if not is_credential(k)})
    if plan.options.warc:
        settings["EXTENSIONS_BASE"]["webcrawl.extensions.warc.WarcArchive"] = 0
    if plan.options.render:
        from webcrawl.render.launch import browser_settings

        settings.setdict(browser_settings(), "default")
    if not plan.overrides.has_callbacks:  # Scrapy starts this many tasks for each response
        settings.set("CONCURRENT_ITEMS", 1, "default")
    if not plan.overrides.has_output:  # a user's slow code must not get a longer queue to work off
        # With Scrapy's 5 MB, one long page would stop all downloads while it is read.
        settings.set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", 12 << 20, "default")
    settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "default")  # which parses source for each page
    settings.set("ITEM_PROCESSOR", "webcrawl.engine.calls.LeanPipelines", "default")
    settings.set("LOG_FORMATTER", "webcrawl.engine.logs.BriefLogFormatter", "default")
