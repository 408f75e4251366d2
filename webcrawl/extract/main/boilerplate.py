"""Removes what surrounds a page's text: menus, footers, controls and cookie notices."""

import re

from turbohtml import Document, Element, Node

from webcrawl.extract.unfolding import flatten_shadow_roots, is_folded
from webcrawl.signatures import any_of, entries

_NO_TEXT = ",".join(entries("boilerplate", "selectors"))
_BY_ROLE = ",".join(entries("boilerplate", "regions"))
_UNSEEN = "[style*='display:none' i],[style*='display: none' i]"
_NAMED = ",".join(f"#{name},.{name}" for name in entries("boilerplate", "names"))
_POPUP = "[role=dialog],[role=alertdialog]"
_MAYBE_NOTICE = f"{_POPUP},[id*=cookie i],[class*=cookie i],[id*=consent i],[class*=consent i]"
_NOTICE_NAME = re.compile(f"(?:cookies?|consent)[-_]*{any_of('boilerplate', 'notices')}", re.IGNORECASE)


def remove_boilerplate(tree: Document) -> None:
    """Removes what is boilerplate wherever it stands, even if no text is left."""
    flatten_shadow_roots(tree)
    tree.remove(_NO_TEXT)
    for element in tree.select(_MAYBE_NOTICE):
        is_notice = element.matches(_POPUP) or _NOTICE_NAME.search(
            f"{element.attr('id')} {element.attr('class')}"
        )
        # A wrapper of the whole page may carry the notice's state as a class.
        if (
            is_notice
            and element.tag not in ("html", "body")
            and not element.select_one("main,article,h1,pre")
        ):
            element.extract()


def remove_menus(body: Element) -> None:
    """A <nav> that was never closed holds the whole page."""
    for menu in body.select("nav,[role=navigation]"):
        if not menu.select_one("main,h1,pre"):
            menu.extract()


def remove_regions(body: Element) -> None:
    body.remove(_BY_ROLE)


def remove_named_boilerplate(root: Node) -> None:
    """Removes what a name or a style suggests is boilerplate, unless it holds half of the text, or code."""
    found = [e for e in root.select(f"{_NAMED},{_UNSEEN},form") if e.tag in ("div", "ul", "form", "p")]
    half = len(root.text) / 2 if found else 0
    for element in found:
        is_content = element.select_one("pre") or is_folded(element)
        if len(element.text) < half and not is_content:
            element.extract()
