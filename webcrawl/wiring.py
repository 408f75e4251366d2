"""Fits the engine to a SiteSpider. Other spiders of the project, and `scrapy shell`, keep Scrapy's own."""

from typing import Any
from urllib.request import getproxies

from scrapy import Spider
from scrapy.settings import BaseSettings

from webcrawl import settings as project
from webcrawl.options.secrets import is_credential
from webcrawl.plan import Plan

_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS")
_HANDLER = "webcrawl.download.handler.HttpHandler"

# Scrapy's components whose work the frontier, the handler or one of ours does.
_REPLACED = (
    "RobotsTxtMiddleware",
    "MetaRefreshMiddleware",
    "HttpCompressionMiddleware",
    "CookiesMiddleware",
    "FeedExporter",
    "SpiderState",
    "AutoThrottle",
    "TelnetConsole",
    "RemoteControl",
)
# Those that serve only a user's own requests and components. Each costs time on every page.
_FOR_USERS = (
    "DownloadTimeoutMiddleware",
    "DefaultHeadersMiddleware",
    "UserAgentMiddleware",
    "RetryMiddleware",
    "RedirectMiddleware",
    "DownloaderStats",
    "StartSpiderMiddleware",
    "HttpErrorMiddleware",
    "RefererMiddleware",
    "UrlLengthMiddleware",
    "DepthMiddleware",
    "MetaCopyDetectionMiddleware",
)


def has_users_components(settings: BaseSettings, name: str = "") -> bool:
    if not name:
        return any(has_users_components(settings, name) for name in _COMPONENTS)
    listed = (path for path, order in settings.getdict(name).items() if order is not None)
    return bool(settings.getdict("ADDONS")) or any(path not in getattr(project, name) for path in listed)


def wire(settings: BaseSettings, plan: Plan, spider: Spider) -> None:
    is_plain = plan.habits.is_plain
    unused = {*_REPLACED, *_FOR_USERS * is_plain, *_idle(settings, spider, is_plain=is_plain)}
    # A subclass that sets ITEM_PIPELINES replaces the project's dict, but never the base one.
    for name in (*_COMPONENTS, "FEED_EXPORTERS"):
        base = settings[f"{name}_BASE"]
        for path in [path for path in base if name in _COMPONENTS and path.rpartition(".")[2] in unused]:
            del base[path]
        base.update(getattr(project, name))
    handlers = settings["DOWNLOAD_HANDLERS_BASE"]
    handlers.update(dict.fromkeys(handlers) | {"http": _HANDLER, "https": _HANDLER})
    # The handler sends these to the start URL's origin alone.
    for header in list(filter(is_credential, settings.getdict("DEFAULT_REQUEST_HEADERS"))):
        _force(
            settings, "DEFAULT_REQUEST_HEADERS", settings.getdict("DEFAULT_REQUEST_HEADERS") | {header: None}
        )
    _force(settings, "SCHEDULER", "webcrawl.frontier.scheduler.FrontierScheduler")
    _force(settings, "DOWNLOADER", "webcrawl.download.downloader.PacedDownloader")
    if plan.options.render:
        from webcrawl.render.launch import browser_settings

        settings.setdict(browser_settings(), priority="default")
    if is_plain:
        settings.setdict({"CONCURRENT_ITEMS": 1, "WARN_ON_GENERATOR_RETURN_VALUE": False}, priority="default")
    settings.set("LOG_FORMATTER", "webcrawl.logs.BriefLogFormatter", priority="default")


def _idle(settings: BaseSettings, spider: Spider, *, is_plain: bool) -> list[str]:
    """Components that would have nothing to do."""
    needed = {
        "OffsiteMiddleware": getattr(spider, "allowed_domains", None),
        "HttpAuthMiddleware": not is_plain or settings["HTTPAUTH_USER"] or hasattr(spider, "http_user"),
        "HttpProxyMiddleware": not is_plain or getproxies().keys() & {"http", "https"},
        "HttpCacheMiddleware": settings.getbool("HTTPCACHE_ENABLED") or settings.getdict("ADDONS"),
    }
    return [name for name, is_needed in needed.items() if not is_needed]


def _force(settings: BaseSettings, name: str, value: Any) -> None:
    settings.set(name, value, priority=settings.getpriority(name) or 0)
