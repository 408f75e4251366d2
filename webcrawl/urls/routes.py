"""Routes in a fragment, such as /#/about and /#!/about. With render=yes each is a page."""

import re

ROUTE_MARKS = ("/", "!/")

_LINK_TO_ROUTE = rb"""href=["']?(?:\.?/)?(?:index\.html)?#!?/\w"""


def route_of(url: str) -> str:
    """With its "#", or an empty string. A second "#" begins a place within that page."""
    fragment = url.partition("#")[2]
    return "#" + fragment.partition("#")[0] if fragment.startswith(ROUTE_MARKS) else ""


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def without_anchor(url: str) -> str:
    """Without a fragment that is no route."""
    return without_fragment(url) + route_of(url)


def links_to_routes(html: bytes) -> bool:
    """Of the page itself. It is a guess, which is good enough for a hint."""
    return re.search(_LINK_TO_ROUTE, html) is not None
