"""Puts a page's URLs in canonical form. A link keeps the original that a browser would request."""

from collections.abc import Callable, Collection

from webcrawl.extract.echoes import hide_secrets
from webcrawl.items import Page
from webcrawl.signatures.secrets import MASK
from webcrawl.urls.canonical import in_doubt
from webcrawl.urls.masking import masked
from webcrawl.urls.resolve import without_credentials


def canonicalize(page: Page, canonical: Callable[[str], str], secrets: Collection[str] | None = None) -> None:
    """`secrets` is None unless the crawl is logged in. Such a crawl's `canonical` masks what is secret in a URL."""
    urls = [link.url for link in page.links]
    if changing := {url for url in (in_doubt(urls) if secrets is None else urls) if canonical(url) != url}:
        for link in page.links:
            if link.url in changing:
                url, original = canonical(link.url), without_credentials(link.url)
                is_secret = secrets is not None and masked(original, secrets) != original
                link.url, link.original = url, "" if original == url or is_secret else original
    if secrets is not None and any(MASK in link.url for link in page.links):
        page.etag = page.last_modified = ""  # after a 304, nobody would know what to request for those
    if secrets:
        hide_secrets(page, secrets)
    page.forwards_to = page.forwards_to and canonical(page.forwards_to)
    page.canonical = page.canonical and canonical(page.canonical)
    for version in page.hreflangs:
        version[1] = canonical(version[1])
    if page.location:
        page.location = canonical(page.location)
        if page.location == page.url:  # a loop of one is no edge
            page.links = []
