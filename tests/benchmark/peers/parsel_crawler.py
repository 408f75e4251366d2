"""parsel_crawler.py URL FILE: Crawlee with memory storage and 16 requests at a time."""

import asyncio
import json
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def crawl(start_url, edges):
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=16, desired_concurrency=16, max_concurrency=16
        ),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        found = await context.extract_links(strategy="same-origin")
        requests = {request.url.partition("#")[0]: request for request in found}
        edges.writelines(json.dumps({"from": context.request.url, "to": url}) + "\n" for url in requests)
        await context.add_requests(list(requests.values()))

    await crawler.run([start_url])


with Path(sys.argv[2]).open("w") as file:
    asyncio.run(crawl(sys.argv[1], file))
