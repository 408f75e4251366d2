"""What a link's markup says of it: that it is not to be followed, or that a click changes something."""

import re

from turbohtml import Document, Element

from webcrawl.items import PROMPT

UNMARKED = (False, "")
# A script turns a click on such a link into a request with that method.
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_UNSAFE = ("post", "put", "patch", "delete")
_VERBS = tuple(f"{prefix}hx-{method}" for prefix in ("", "data-") for method in _UNSAFE)
_PROMPTS = (
    "data-confirm",
    "data-turbo-confirm",
    "data-ajax-confirm",
    "hx-confirm",
    "data-hx-confirm",
    "up-confirm",
)
_NAMED = ",".join(f"[{name}]" for name in _METHODS + _VERBS + _PROMPTS)
_MARKED = f"a:is([rel*=nofollow i],[onclick*=confirm i],{_NAMED})"


def marks_of(tree: Document) -> dict[Element, tuple[bool, str]]:
    """For each marked link: whether it is nofollow, and the sign that it acts."""
    # Apart, each is a lookup in the tree's index of tags. One list of both would take a walk.
    marked = tree.select(_MARKED) + tree.select("area[rel*=nofollow i]")
    return {link: (_is_nofollow(link), _acts(link)) for link in marked}


def _is_nofollow(link: Element) -> bool:
    return "nofollow" in (link.attr("rel") or "").lower().replace(",", " ").split()


def _acts(link: Element) -> str:
    for name in _METHODS + _VERBS:
        if link.attr(name) is not None and (name in _VERBS or (link.attr(name) or "").lower() in _UNSAFE):
            return name
    is_prompted = any(link.attr(name) is not None for name in _PROMPTS)
    return PROMPT if is_prompted or re.search(r"(?i)confirm\w*\s*\(", link.attr("onclick") or "") else ""
