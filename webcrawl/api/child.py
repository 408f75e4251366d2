"""The process that `webcrawl.crawl` starts. It writes how the crawl ended to the file that is its argument."""

import json
import os
import pickle
import sys
from pathlib import Path
from typing import Any

from scrapy.commands.crawl import Command
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import get_project_settings

from webcrawl.commands.running import run_spider
from webcrawl.errors import CrawlError, UsageError
from webcrawl.options.settings import check_settings
from webcrawl.spiders.site import SiteSpider
from webcrawl.system import pause_collector, stop_on_signals


def _crawl() -> tuple[int, dict[str, Any]]:
    try:
        options, given = pickle.load(sys.stdin.buffer)
    except (AttributeError, ImportError) as error:
        raise UsageError(
            f"a class in the settings must be in a module that can be imported: {error}"
        ) from None
    os.environ["SCRAPY_SETTINGS_MODULE"] = "webcrawl.settings"
    settings, command = get_project_settings(), Command()
    settings.setdict({"PRINT_LINKS": False} | given, "cmdline")
    check_settings(settings)
    command.crawler_process = AsyncCrawlerProcess(settings)
    crawl = run_spider(command, SiteSpider, options)
    assert crawl and crawl.ending
    name = crawl.plan.starts.name if options.get("store") else str(crawl.folder.path)
    ending = {"reason": crawl.ending.reason, "crawl": name, "run": crawl.run.id, "resumed": crawl.resumed}
    return crawl.ending.status, ending


def main() -> None:
    pause_collector()
    stop_on_signals()
    try:
        status, ending = _crawl()
    except CrawlError as error:
        status, ending = error.status, {"reason": str(error)}
    Path(sys.argv[1]).write_text(json.dumps(ending))
    sys.exit(status)


if __name__ == "__main__":
    main()
