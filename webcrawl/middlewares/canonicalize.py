"""Puts a page's links in canonical form, and keeps the original that a browser would request."""

from functools import lru_cache

from webcrawl.items import Page
from webcrawl.middlewares.pages import PageMiddleware
from webcrawl.urls.canonical import in_doubt
from webcrawl.urls.resolve import without_credentials


class CanonicalizeMiddleware(PageMiddleware):
    def set_up(self) -> None:
        self._canonical = lru_cache(maxsize=4096)(self.plan.canonical)  # most links are on many pages

    def process_page(self, page: Page) -> None:
        canonical = self._canonical
        changing = {url for url in in_doubt([link.url for link in page.links]) if canonical(url) != url}
        for link in page.links if changing else ():
            if link.url in changing:
                url, original = canonical(link.url), without_credentials(link.url)
                link.url, link.original = url, "" if original == url else original
        page.forwards_to = page.forwards_to and canonical(page.forwards_to)
        page.canonical = page.canonical and canonical(page.canonical)
        for version in page.hreflangs:
            version[1] = canonical(version[1])
        if page.location:
            page.location = canonical(page.location)
            if page.location == page.url:  # a loop of one is no edge
                page.links = []
