"""What a link's markup says of it: that it is not to be followed, or that a click changes something."""

import re

from turbohtml import Document, Element

from webcrawl.items import PROMPT
from webcrawl.signatures import entries

UNMARKED = (False, "")
_SENT = ",".join(entries("marks", "sent_by_script"))
_PROMPTED = ",".join(entries("marks", "prompts"))
_BUTTON = ",".join(entries("marks", "buttons"))
_MARKED = f"a:is([rel*=nofollow i],[onclick*=confirm i],{_SENT},{_PROMPTED})"


def marks_of(tree: Document) -> dict[Element, tuple[bool, str]]:
    """For each marked link: whether it is nofollow, and the sign that it acts."""
    # Apart, each is a lookup in the tree's index of tags. One list of both would take a walk.
    marked = tree.select(_MARKED) + tree.select("area[rel*=nofollow i]")
    return {link: (_is_nofollow(link), _acts(link)) for link in marked}


def _is_nofollow(link: Element) -> bool:
    return "nofollow" in (link.attr("rel") or "").lower().replace(",", " ").split()


def _acts(link: Element) -> str:
    if link.matches(_PROMPTED) or re.search(r"(?i)confirm\w*\s*\(", link.attr("onclick") or ""):
        return PROMPT
    return "a script sends it" if link.matches(_SENT) else ""


def is_script_button(link: Element) -> bool:
    """Return whether a link to "#name" is a handle for a script, which needs no element of that name."""
    return link.matches(_BUTTON) or bool(_acts(link))
