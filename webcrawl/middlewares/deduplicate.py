"""Leaves one link for each of a page's targets."""

from scrapy.http import Response

from webcrawl.items import Page, distinct
from webcrawl.middlewares.pages import PageMiddleware


class DeduplicateMiddleware(PageMiddleware):
    def process_page(self, page: Page, response: Response | None) -> None:
        page.links, limit = distinct(page.links), self.plan.options.max_page_links
        if limit and len(page.edges) > limit:
            page.outcome, page.detail = "too_large", f"over {limit:,} links (max_page_links)"
            page.links = []
