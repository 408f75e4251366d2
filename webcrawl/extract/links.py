"""The LinkExtractor of the spider's rules."""

from collections.abc import Callable
from typing import Any, cast
from weakref import WeakKeyDictionary

import scrapy.link
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from turbohtml import Element
from w3lib.url import canonicalize_url

from webcrawl.extract.document import Document
from webcrawl.extract.targets import read_links
from webcrawl.items import UNCLICKED_KINDS, Link
from webcrawl.urls.resolve import resolve


class PageLinkExtractor(LinkExtractor):
    """Takes LinkExtractor's arguments. Unlike it, it keeps links to files, and reads frames and refreshes."""

    #: The links of responses that have been read already, so that no rule parses a page again.
    known: "WeakKeyDictionary[Response, list[Link]]" = WeakKeyDictionary()

    def __init__(self, *args: Any, shares: bool = False, **kwargs: Any) -> None:
        """With `shares` it gives the page's own list: for a rule that takes every link and changes none."""
        self._shares = shares
        # With other tags or attributes, links are not what a browser follows: Scrapy's own code reads them.
        self._is_stock = len(args) > 5 or bool({"tags", "attrs", "deny_tags", "deny_attrs"} & kwargs.keys())
        self._process_value: Callable[[str], str | None] = kwargs.get("process_value") or str
        if len(args) < 11:
            kwargs.setdefault("deny_extensions", ())
        super().__init__(*args, **kwargs)

    def extract_links(self, response: Response) -> list[scrapy.link.Link]:
        if self._is_stock:
            return super().extract_links(response)  # type: ignore[arg-type]
        found = None if self.restrict_xpaths else self.known.get(response)
        if self._shares and found is not None:
            return cast(list[scrapy.link.Link], found)
        links = [
            scrapy.link.Link(link.url, link.text, "", link.nofollow)
            for link in (self._read(response) if found is None else found)
            if link.kind not in UNCLICKED_KINDS
        ]
        return [link for link in links if self._takes(link, response.url)]

    def _read(self, response: Response) -> list[Link]:
        document = Document(response)
        inside = None
        if self.restrict_xpaths:  # the stock constructor has turned restrict_css into XPath too
            found = (document.tree.xpath(xpath) for xpath in self.restrict_xpaths)
            regions = (n for nodes in found if type(nodes) is list for n in nodes if isinstance(n, Element))
            inside = {element for region in regions for element in region.iter_elements(include_self=True)}
        return read_links(document, response, only=inside)

    def _takes(self, link: scrapy.link.Link, base: str) -> bool:
        url = (url := self._process_value(link.url)) and resolve(url, base)
        if not url or url.partition("?")[0].lower().endswith(tuple(self.deny_extensions)):
            return False
        link.url = canonicalize_url(url) if self.canonicalize else url
        return self.matches(url) and (
            not self.restrict_text or any(pattern.search(link.text) for pattern in self.restrict_text)
        )
