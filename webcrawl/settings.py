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
