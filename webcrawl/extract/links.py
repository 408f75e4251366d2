"""The LinkExtractor of the spider's rules."""

from collections.abc import Callable
from typing import Any

import scrapy.link
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from turbohtml import Element
from w3lib.url import canonicalize_url

from webcrawl.extract.document import Document
from webcrawl.extract.targets import read_links
from webcrawl.urls.resolve import resolve


class PageLinkExtractor(LinkExtractor):
    """Takes LinkExtractor's arguments. Unlike it, it keeps links to files, and reads frames and refreshes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # With other tags or attributes, links are not what a browser follows: Scrapy's own code reads them.
        self._is_stock = len(args) > 5 or bool({"tags", "attrs", "deny_tags", "deny_attrs"} & kwargs.keys())
        self._process_value: Callable[[str], str | None] = kwargs.get("process_value") or str
        if len(args) < 11:
            kwargs.setdefault("deny_extensions", ())
        super().__init__(*args, **kwargs)

    def extract_links(self, response: Response | Document) -> list[Any]:
        """For a response, return Scrapy's links. For a page that is being read, return those that the graph gets."""
        if isinstance(response, Document):
            return read_links(response)
        if self._is_stock:
            return super().extract_links(response)  # type: ignore[arg-type]
        document = Document(response)
        links = [
            scrapy.link.Link(link.url, link.text, "", link.nofollow)
            for link in read_links(document, only=self._elements_to_read(document))
        ]
        return [link for link in links if self._takes(link, response.url)]

    def _elements_to_read(self, document: Document) -> set[Element] | None:
        if not self.restrict_xpaths:  # the stock constructor has turned restrict_css into XPath too
            return None
        found = (document.tree.xpath(xpath) for xpath in self.restrict_xpaths)
        regions = (n for nodes in found if type(nodes) is list for n in nodes if isinstance(n, Element))
        return {element for region in regions for element in region.iter_elements(include_self=True)}

    def _takes(self, link: scrapy.link.Link, base: str) -> bool:
        url = (url := self._process_value(link.url)) and resolve(url, base)
        if not url or url.partition("?")[0].lower().endswith(tuple(self.deny_extensions)):
            return False
        link.url = canonicalize_url(url) if self.canonicalize else url
        return self.matches(url) and (
            not self.restrict_text or any(pattern.search(link.text) for pattern in self.restrict_text)
        )
