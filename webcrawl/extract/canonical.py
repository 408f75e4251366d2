"""Puts a page's URLs in canonical form. A link keeps the original that a browser would request."""

from collections.abc import Callable, Collection

from webcrawl.items import Page, pack_occurrences
from webcrawl.signatures.secrets import MASK, holds_secret, without_secrets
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
        _hide_words(page, secrets)
    page.forwards_to = page.forwards_to and canonical(page.forwards_to)
    page.canonical = page.canonical and canonical(page.canonical)
    for version in page.hreflangs:
        version[1] = canonical(version[1])
    if page.location:
        page.location = canonical(page.location)
        if page.location == page.url:  # a loop of one is no edge
            page.links = []


def _hide_words(page: Page, secrets: Collection[str]) -> None:
    """The reader did not know those that a login has brought since it began."""
    page.content = without_secrets(page.content, secrets)
    page.surroundings = without_secrets(page.surroundings, secrets)
    page.code = without_secrets(page.code, secrets)
    page.flaws = [[without_secrets(part, secrets) for part in flaw] for flaw in page.flaws]
    for link in page.links:
        if holds_secret(link.packed_occurrences, secrets):
            link.text, occurrences = without_secrets(link.text, secrets), link.occurrences
            for one in occurrences:
                one.href, one.text = without_secrets(one.href, secrets), without_secrets(one.text, secrets)
            link.packed_occurrences = pack_occurrences(occurrences)
