"""What the answer to a canary's probe says."""

from webcrawl.frontier.canaries import Canary
from webcrawl.frontier.fetch import Fetch
from webcrawl.frontier.suspects import LOST, signature_of
from webcrawl.items import Page
from webcrawl.urls.actions import action_in
from webcrawl.urls.hosts import host_of

_MOST_HOPS = 4


def may_be_cookie_wall(probe: Fetch, page: Page, canary: Canary) -> bool:
    """A browser whose cookie has expired is sent through a cookie wall and back. A probe follows on its host."""
    is_back = bool(probe.redirected_from) and probe.url == canary.url
    is_on_the_way = bool(page.location) and host_of(page.location) == host_of(canary.url) and not is_back
    return (
        is_on_the_way
        and len(probe.redirected_from) < _MOST_HOPS
        and not action_in(page.location, is_redirect=True)
    )


def is_good(probe: Fetch, page: Page, canary: Canary) -> bool:
    """Return whether the canary says what it said before or, if its words always change, still has its links."""
    is_the_same = page.gist == canary.gist or (bool(probe.had_links) and signature_of(probe, page) != LOST)
    return page.outcome == "ok" and not probe.fault and probe.url == canary.url and is_the_same
