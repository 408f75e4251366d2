"""Reads the fields that the user names with CSS or XPath selectors, through parsel."""

import re
from collections.abc import Iterable

from parsel import Selector, SelectorList

from webcrawl.extract.document import parse
from webcrawl.extract.response import Response
from webcrawl.extract.text import without_controls

_XPATH = re.compile(r"\.*/|\(|[\w-]+\(")  # //a, ./a, (//a)[1] or count(//a)
_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_CALL = re.compile(r"(?<![\w.:-])((?:[\w-]+:)?[a-zA-Z_][\w-]*)\s*\(")
_PREFIX = re.compile(r"(?<![\w.-])([a-zA-Z_][\w-]*):(?!:)")
_MAX_VALUE = 100_000


def read_fields(response: Response, selectors: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """Each has its first match, without the white space around it."""
    root = Selector(parse(response).html, type="html")  # lxml alone would stop at a stray </html>
    found = {name: _select(root, selector).get() for name, selector in selectors}
    return {name: value and without_controls(value.strip()[:_MAX_VALUE]) for name, value in found.items()}


def check_selector(selector: str) -> None:
    try:
        _select(Selector("<p>"), selector)
    except Exception:  # cssselect's errors and lxml's have no common base
        raise ValueError(f"{selector} is neither CSS nor XPath") from None
    if _XPATH.match(selector):
        _check_names(selector)


def _check_names(xpath: str) -> None:
    """lxml looks up a name in a predicate only on a page that has an element to try it on."""
    bare = _LITERAL.sub("''", xpath)
    if "$" in bare:
        raise ValueError(f"{xpath} has a variable, which nothing sets")
    calls = [f"{name}()" for name in _CALL.findall(bare) if name not in ("and", "or", "div", "mod")]
    for probe in (*(f"{prefix}:*" for prefix in _PREFIX.findall(bare)), *calls):
        try:
            Selector("<p>").xpath(probe)
        except Exception as error:  # a known function may just want its arguments
            if re.search("Unregistered function|Undefined namespace", str(error)):
                raise ValueError(f"parsel's XPath 1.0 has no {probe}") from None


def _select(root: Selector, selector: str) -> SelectorList[Selector]:
    return root.xpath(selector) if _XPATH.match(selector) else root.css(selector)
