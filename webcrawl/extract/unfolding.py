"""Tells the hidden parts of a page that a reader gets to see, by a click or as soon as its scripts have run."""

import re
from collections import defaultdict

from turbohtml import Document, Element, Node

_FOLDED = re.compile(r"accordion|collaps|answer|faq|tab[-_]*(?:pane|content)|spoiler", re.IGNORECASE)
_OPENER = "[aria-expanded]:not([aria-haspopup])"
_LONGEST_QUESTION = 400
_MENUS = "nav,header,[role=navigation],[role=menu],[role=dialog]"


def place_streamed_parts(tree: Document) -> None:
    """React sends a late part in a hidden element, S:n. A script then moves it to the placeholder B:n or P:n."""
    places = {
        (place.attr("id") or "")[2:]: place for place in tree.select('template:is([id^="B:"],[id^="P:"])')
    }
    for part in tree.select('[id^="S:"]:is([hidden],[hidden] > *)'):
        place = places.get((part.attr("id") or "")[2:])
        if not (place and place.parent) or part in place.ancestors:
            continue
        if (place.attr("id") or "").startswith("B"):  # what shows meanwhile ends at a comment
            depth = 1
            for node in list(place.next_siblings):
                mark = "" if isinstance(node, Element) else node.html
                if not (depth := depth + mark.startswith("<!--$") - (mark == "<!--/$-->")):
                    break
                node.extract()
        for child in list(part.children):
            place.insert_before(child.extract())


def flatten_shadow_roots(tree: Document) -> None:
    """An element with a shadow root shows that, with its own children in the root's slots."""
    for root in tree.select("template:is([shadowrootmode=open],[shadowrootmode=closed])"):
        if not isinstance(host := root.parent, Element):
            continue
        by_slot: defaultdict[str, list[Node]] = defaultdict(list)
        for child in [child for child in host.children if child != root]:
            by_slot[(child.attr("slot") or "") if isinstance(child, Element) else ""].append(child.extract())
        for slot in root.select("slot"):
            if assigned := by_slot.pop(slot.attr("name") or "", None):
                slot.clear()
                slot.extend(assigned)
        host.extend([child.extract() for child in list(root.children)])


def remove_hidden(tree: Document, hidden: list[Element]) -> None:
    """Remove the hidden elements, apart from the whole page and what a click opens, such as a tab."""
    controls = (one for one in tree.select("[aria-controls]") if not one.closest(_MENUS)) if hidden else ()
    controlled = {name for one in controls for name in (one.attr("aria-controls") or "").split()}
    for element in hidden:
        is_the_page = element.select_one("main") and len(tree.select("main")) == 1
        if not (
            is_the_page
            or is_folded(element)
            or (element.attr("id") in controlled and not element.matches(_MENUS))
        ):
            element.extract()


def is_folded(element: Element) -> bool:
    if element.attr("role") == "tabpanel" or element.attr("hidden") == "until-found":
        return True
    before = next((node for node in element.previous_siblings if isinstance(node, Element)), None)
    if (
        before
        and (before.matches(_OPENER) or before.select_one(_OPENER))
        and len(before.text) < _LONGEST_QUESTION
    ):
        return not element.closest(_MENUS)
    return bool(_FOLDED.search(element.attr("class") or "")) and not element.closest(_MENUS)
