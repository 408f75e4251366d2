"""floor.py URL FILE: the least that Python can do, with our parsers and no store, robots.txt or Scrapy."""

import asyncio
import sys
from pathlib import Path

import aiohttp
import msgspec
import turbohtml
import uvloop
from ada_url import join_url


def targets(url, body):
    hrefs = {link.attr("href").partition("#")[0] for link in turbohtml.parse(body).select("a[href]")}
    for href in hrefs - {""}:
        try:
            yield join_url(url, href)
        except ValueError:
            continue


async def crawl(start_url, edges):
    site, seen, queue = join_url(start_url, "/"), {start_url}, asyncio.Queue()
    encoder = msgspec.json.Encoder()
    queue.put_nowait(start_url)

    async def work(session):
        while True:
            url = await queue.get()
            async with session.get(url, allow_redirects=False) as response:
                body = await response.read()
            if response.status == 200 and response.content_type == "text/html":
                found = set(targets(url, body))
                edges.write(encoder.encode_lines({"from": url, "to": target} for target in found))
                for target in found - seen:
                    seen.add(target)
                    if target.startswith(site):
                        queue.put_nowait(target)
            queue.task_done()

    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as group:
        workers = [group.create_task(work(session)) for _ in range(16)]
        await queue.join()
        for worker in workers:
            worker.cancel()


with Path(sys.argv[2]).open("wb") as file:
    uvloop.run(crawl(sys.argv[1], file))
