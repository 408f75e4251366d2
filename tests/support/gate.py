"""Holds a crawl at a chosen point, so that a test can interrupt it there without racing it."""

import math
import threading

from tests.support.cli import wait_until
from tests.support.site import Reply, page


class Gate:
    """Routes for a Site that answer so many requests for pages, and leave later ones hanging."""

    def __init__(self, routes, allowed=math.inf):
        self.routes = routes
        self.answered = []
        self._allowed = allowed
        self._holding = threading.Event()
        self._dropped = threading.Event()
        self._lock = threading.Lock()

    def __call__(self, hit):
        if hit.target == "/robots.txt":
            return self.routes.get(hit.target)
        with self._lock:
            if self._allowed > 0:
                self._allowed -= 1
                self.answered.append(hit.target)
                return self.routes.get(hit.target)
            self._holding.set()
            dropped = self._dropped
        dropped.wait(120)
        return Reply(raw=b"")

    def wait(self, process):
        """Until a request hangs."""
        wait_until(lambda: self._holding.is_set() or process.poll() is not None, 60)
        assert process.poll() is None, process.paths[1].read_text()

    def reopen(self, allowed=math.inf):
        """Hangs up on what was held."""
        with self._lock:
            self._dropped.set()
            self._dropped = threading.Event()
            self._holding.clear()
            self._allowed = allowed


def flat_site(size):
    """Routes for a start page and `size` pages that link back to it, and the sorted edges."""
    paths = [f"/p{number}" for number in range(size)]
    routes = {"/": page(*paths)} | {path: page("/") for path in paths}
    return routes, sorted([("/", path) for path in paths] + [(path, "/") for path in paths])
