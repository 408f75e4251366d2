"""Puts a page's links in canonical form."""

from webcrawl.items import Page
from webcrawl.middlewares.pages import PageMiddleware


class CanonicalizeMiddleware(PageMiddleware):
    def process_page(self, page: Page) -> None:
        self.plan.canonicalize(page)
