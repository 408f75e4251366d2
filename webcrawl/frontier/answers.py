"""Makes a Page of the answer to a frontier request: from the response, or from the store if nothing changed."""

from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy.http import Response

from webcrawl.entries import SITEMAP, START
from webcrawl.extract.document import header
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.pages import PageReader, is_script_shell, read_status
from webcrawl.extract.sitemaps import read_sitemap
from webcrawl.frontier.tickets import Ticket
from webcrawl.items import Page

if TYPE_CHECKING:
    from webcrawl.crawl import Crawl


class AnswerReader:
    def __init__(self, crawl: "Crawl", extractor: PageLinkExtractor) -> None:
        self._crawl = crawl
        self._reader = PageReader(crawl.plan.reading, extractor, robots_token=crawl.plan.limits.robots_token)

    def read(self, ticket: Ticket, response: Response) -> Page:
        entry, previous, crawl = ticket.entry, ticket.previous, self._crawl
        if response.status == 304 and ticket.is_conditional and previous:
            ticket.etag, ticket.last_modified = previous.etag, previous.last_modified
            return crawl.plan.reading.narrow(crawl.frontier.ledger.versions.page(entry.url, previous.version))
        page = read_status(entry.url, response)
        if page.outcome != "ok":
            return page
        ticket.etag, ticket.last_modified = (
            _validator(response, b"Etag"),
            _validator(response, b"Last-Modified"),
        )
        if entry.reach == SITEMAP:
            read_sitemap(page, response.body)
        elif ticket.may_be_sitemap and not page.has_html and (listed := _as_sitemap(page, response)):
            return listed  # a page linked to it before the sitemap index named it
        elif ticket.is_internal:
            document = self._reader.read(page, response)
            if page.headers and (secrets := crawl.plan.secrets.words):  # which a server may echo
                page.headers = {
                    k: v
                    for k, v in page.headers.items()
                    if k == "content-type" or not any(word in v for word in secrets)
                }
            if document and entry.reach == START and not crawl.plan.options.render:
                crawl.found_script_shell |= is_script_shell(page, document)
        return page


def _as_sitemap(page: Page, response: Response) -> Page | None:
    read_sitemap(listed := replace(page, links=[]), response.body)
    return listed if listed.links else None


def _validator(response: Response, name: bytes) -> str:
    value = header(response, name)
    return value if value.isascii() and value.isprintable() and len(value) < 500 else ""
