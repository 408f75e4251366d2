"""crawlberg_crawler.py URL FILE: crawlberg with 16 requests at a time. It makes Markdown of every page."""

import asyncio
import json
import sys
from pathlib import Path

from crawlberg import BrowserConfig, CrawlConfig, SsrfPolicy, crawl_stream, create_engine


async def crawl(start_url, edges):
    config = CrawlConfig(
        max_concurrent=16,
        rate_limit_ms=0,
        stay_on_domain=True,
        download_documents=False,
        browser=BrowserConfig(mode="never"),
        ssrf=SsrfPolicy(deny_private=False),  # the manuals are served on loopback
    )
    async for event in crawl_stream(create_engine(config), start_url):
        if event.type == "page":
            page = json.loads(str(event))["result"]  # a constructor of that name hides `event.page`
            targets = dict.fromkeys(link["url"].partition("#")[0] for link in page["links"])
            edges.writelines(json.dumps({"from": page["url"], "to": url}) + "\n" for url in targets)


with Path(sys.argv[2]).open("w") as file:
    asyncio.run(crawl(sys.argv[1], file))
