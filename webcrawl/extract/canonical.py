"""Puts a page's URLs in canonical form. A link keeps the original that a browser would request."""

from collections.abc import Callable

from webcrawl.items import Page
from webcrawl.urls.canonical import in_doubt
from webcrawl.urls.resolve import without_credentials


def canonicalize(page: Page, canonical: Callable[[str], str]) -> None:
    if changing := {url for url in in_doubt([link.url for link in page.links]) if canonical(url) != url}:
        for link in page.links:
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
