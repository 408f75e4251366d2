"""The settings that a SiteSpider has wherever the user sets none, in this project or another."""

from webcrawl import __version__
from webcrawl.system import has_module

USER_AGENT = f"webcrawl/{__version__}"
ROBOTSTXT_OBEY = True
# For the links that rules follow. Scrapy is not told, as it would cut a spider's own requests and other spiders too.
DEPTH_LIMIT = 3

# DOWNLOAD_DELAY and CONCURRENT_REQUESTS_PER_DOMAIN are unset on purpose: their defaults depend on the host.
CONCURRENT_REQUESTS = 128
DOWNLOAD_MAXSIZE = 20 << 20
DOWNLOAD_TIMEOUT = 30
URLLENGTH_LIMIT = 8000
DOWNLOAD_VERIFY_CERTIFICATES = True
FEED_EXPORT_ENCODING = "utf-8"

# The project's own settings, in seconds.
OUTAGE_TIMEOUT = 60  # that a site may stay down
WORKER_TIMEOUT = 15  # that a worker of a shared crawl may stay silent

# A spider with callbacks has the opposite of these two.
FEED_EDGES = True  # pipelines and feeds get pages and edges, and not only a spider's own items
FULL_RESPONSES = False  # every page of the site is fetched whole, though it be unchanged

PRINT_LINKS = True  # to standard output, if there is no feed
WARC_FILE_SIZE = 10**9  # bytes, as WARC 1.1 suggests

MEMUSAGE_ENABLED = has_module("resource")  # without which it would only warn

# Each of these would open a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

FEED_EXPORTERS = {
    "csv": "webcrawl.output.exporters.SpreadsheetExporter",
    "txt": "webcrawl.output.exporters.LinkLineExporter",
    "xlsx": "webcrawl.output.exporters.WorkbookExporter",
    "parquet": "webcrawl.output.exporters.ParquetExporter",
}
