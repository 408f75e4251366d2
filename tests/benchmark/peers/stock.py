"""A plain CrawlSpider that extracts links once, strips fragments and yields an item for each edge."""

from urllib.parse import urljoin

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class StockSpider(CrawlSpider):
    name = "stock"
    rules = (Rule(LinkExtractor(process_value=lambda url: url.partition("#")[0]), follow=True),)
    custom_settings = {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "WARNING",
        "REMOTE_CONTROL_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
    }

    async def start(self):
        self.site = urljoin(self.start_url, "/")
        yield Request(self.start_url)

    async def parse_with_rules(self, response, *args, **kwargs):
        async for request in super().parse_with_rules(response, *args, **kwargs):
            yield {"from": response.url, "to": request.url, "text": request.meta["link_text"]}
            if request.url.startswith(self.site):
                yield request
