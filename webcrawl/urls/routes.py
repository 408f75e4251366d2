"""Routes in a fragment, such as /#/about and /#!/about. With render=yes each is a page."""

import re

ROUTE_MARKS = ("/", "!/")

_LINK_TO_ROUTE = rb"""href=["']?(?:\.?/)?(?:index\.html)?#!?/\w"""


def route_of(url: str) -> str:
    """Return the route with its "#", or an empty string. A second "#" begins a place within that page."""
    fragment = url.partition("#")[2]
    return "#" + fragment.partition("#")[0] if fragment.startswith(ROUTE_MARKS) else ""


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def without_anchor(url: str) -> str:
    """Return the URL without its fragment, unless that is a route."""
    return without_fragment(url) + route_of(url)


def links_to_routes(html: bytes) -> bool:
    """Guess whether the page links to routes of its own. That is good enough for a hint."""
    return re.search(_LINK_TO_ROUTE, html) is not None
