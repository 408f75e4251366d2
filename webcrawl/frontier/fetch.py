"""What the frontier hands out, and what it is told about it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from webcrawl.extract.reading import Role
from webcrawl.items import Link, Page
from webcrawl.store.entries import CHECK, SITEMAP, Entry, Previous


class Purpose(Enum):
    ENTRY = auto()  # a URL of the frontier
    ROBOTS = auto()
    PROBE = auto()  # asked for again, to tell a broken page from an outage
    STORED = auto()  # a request of a spider's own that waits in the store; no part of the graph
    OTHER = auto()  # one that waits in memory, or a login


class Fault(Enum):
    """What a failure says about the whole host."""

    PAGE = auto()  # a 500, or a body that stalls: mostly the page's own fault
    BUSY = auto()
    SILENT = auto()
    LOCAL = auto()  # nothing: the trouble is on our side
    GATEWAY = auto()  # a proxy cannot reach the site


@dataclass(slots=True, eq=False)
class Fetch:
    """The state of one URL, from being handed out until its page is accepted. Only the frontier changes it."""

    url: str  # as it is requested
    entry: Entry
    purpose: Purpose = Purpose.ENTRY
    role: Role = Role.STATUS
    is_internal: bool = False
    request: Any = None  # the engine's own form of it, if it has made one
    obeys_robots: bool = True
    previous: Previous | None = None  # its answer in an earlier run
    had_links: frozenset[str] | None = None  # the paths that it linked to when it was a good page
    is_conditional: bool = False  # that answer stands if the server says 304
    is_due: bool = True  # if not, that answer stands unasked
    known: tuple[int, bytes] | None = None  # a status and a body that spare the request
    earlier: Page | None = None  # its redirect in this run, if a cookie calls for another try
    redirected_from: tuple[str, ...] = ()  # of a robots.txt
    is_void: bool = False  # given up: it stays pending in the store
    sent: float = 0.0
    not_before: float = 0.0
    fault: Fault | None = None  # of its last try
    failures: int = 0
    discards: int = 0  # times that its answer was put down to an outage

    @classmethod
    def outside_graph(cls, url: str, purpose: Purpose, **state: Any) -> "Fetch":
        return cls(url, Entry(url, CHECK), purpose, **state)

    def new_links(self, page: Page) -> list[Link]:
        """Those that its first answer in this run did not have."""
        written = {link.url for link in self.earlier.links} if self.earlier else ()
        return [link for link in page.links if link.url not in written]

    @property
    def is_page(self) -> bool:
        return self.entry.route < CHECK and self.entry.route != SITEMAP


@dataclass(slots=True)
class Exchange:
    """How a server answered, as far as it bears on the pace."""

    status: int
    written: float  # when the request left, after any connecting
    answered: float
    retry_after: float
    keeps_alive: bool
    address: object  # of the server
