"""The project's Scrapy settings. docs/options.md says what they mean here."""

from webcrawl import __version__

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
NEWSPIDER_MODULE = "webcrawl.spiders"
COMMANDS_MODULE = "webcrawl.commands"
ASYNCIO_EVENT_LOOP = "uvloop.Loop"

USER_AGENT = f"webcrawl/{__version__}"
ROBOTSTXT_OBEY = True
DEPTH_LIMIT = 3
# DOWNLOAD_DELAY and CONCURRENT_REQUESTS_PER_DOMAIN are unset on purpose: their defaults depend on the host.
CONCURRENT_REQUESTS = 128

DOWNLOAD_MAXSIZE = 20 << 20
DOWNLOAD_TIMEOUT = 30
URLLENGTH_LIMIT = 8000
DOWNLOAD_VERIFY_CERTIFICATES = True

# The project's own settings, in seconds.
OUTAGE_TIMEOUT = 60  # that a start host may stay silent
WORKER_TIMEOUT = 15  # that a worker of a shared crawl may

# Each of these would open a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "csv": "webcrawl.exporters.spreadsheet.SpreadsheetExporter",
    "txt": "webcrawl.exporters.lines.LinkLineExporter",
}

# webcrawl/wiring.py adds the scheduler and the downloader, and keeps all these on for a subclass that sets its own.
DOWNLOADER_MIDDLEWARES = {
    "webcrawl.middlewares.recall.RecallMiddleware": 10,
    "webcrawl.middlewares.render.RenderMiddleware": 545,
    "webcrawl.middlewares.login.LoginMiddleware": 540,
    "webcrawl.middlewares.retry.RetryMiddleware": 551,
    "webcrawl.middlewares.respell.RespellMiddleware": 601,
    "webcrawl.middlewares.cookies.CookieMiddleware": 700,
}
SPIDER_MIDDLEWARES = {
    "webcrawl.middlewares.canonicalize.CanonicalizeMiddleware": 20,
    "webcrawl.middlewares.deduplicate.DeduplicateMiddleware": 10,
}
ITEM_PIPELINES = {
    "webcrawl.pipelines.corpus.CorpusPipeline": 1,
    "webcrawl.pipelines.store.StorePipeline": 2,
    "webcrawl.pipelines.edges.EdgePipeline": 3,
}
EXTENSIONS = {
    "webcrawl.extensions.feeds.EdgeFeedExporter": 0,
    "webcrawl.extensions.progress.ProgressDisplay": 0,
    "webcrawl.extensions.summary.Summary": 0,
}
