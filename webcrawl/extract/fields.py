"""Reads the fields that the user names with CSS or XPath selectors, through parsel."""

import re
from collections.abc import Iterable

from parsel import Selector, SelectorList
from scrapy.http import Response, TextResponse

from webcrawl.extract.text import without_controls

_XPATH = re.compile(r"\.*/|\(|[\w-]+\(")  # //a, ./a, (//a)[1] or count(//a)
_MAX_VALUE = 100_000


def read_fields(response: Response, selectors: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """Each has its first match, without the white space around it."""
    root = response.selector if isinstance(response, TextResponse) else Selector("")
    found = {name: _select(root, selector).get() for name, selector in selectors}
    return {name: value and without_controls(value.strip()[:_MAX_VALUE]) for name, value in found.items()}


def check_selector(selector: str) -> None:
    try:
        _select(Selector("<p>"), selector)
    except Exception:  # cssselect's errors and lxml's have no common base
        raise ValueError(f"{selector} is neither CSS nor XPath") from None


def _select(root: Selector, selector: str) -> SelectorList[Selector]:
    return root.xpath(selector) if _XPATH.match(selector) else root.css(selector)
