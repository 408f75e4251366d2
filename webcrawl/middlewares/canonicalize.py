"""Puts a page's links in canonical form, and masks the crawl's secrets in it."""

from scrapy.http import Response

from webcrawl.extract.headers import values_of
from webcrawl.items import Page
from webcrawl.middlewares.pages import PageMiddleware


class CanonicalizeMiddleware(PageMiddleware):
    def process_page(self, page: Page, response: Response | None) -> None:
        if self.plan.has_login and response and response.request:
            # Only the latest values of a cookie stay hidden, and this page may have waited long for its reader.
            sent = (response.request.headers.get("Cookie") or b"").split(b";")
            for cookie in (*sent, *values_of(response, b"Set-Cookie")):
                self.plan.secrets.hide_cookie(cookie.decode("latin-1"), if_renewed=True)
        self.plan.canonicalize(page)
