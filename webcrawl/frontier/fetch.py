"""What the frontier hands out, and what it is told about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

from webcrawl.extract.reading import Role
from webcrawl.items import Cause, Link, Page
from webcrawl.store.entries import CHECK, SITEMAP, Entry, Previous
from webcrawl.store.results import Output

Clock = Callable[[], float]  # seconds, never going back


class Purpose(IntEnum):
    ENTRY = auto()  # a URL of the graph
    STORED = auto()  # a spider's request that waits in the store; no part of the graph
    IN_MEMORY = auto()  # a spider's request that waits in memory
    # The others go straight to the downloader, and no callback sees them.
    ROBOTS = auto()
    PROBE = auto()  # asked for again, to tell a broken page from an outage
    DIRECT = auto()  # a login, or a pipeline's file
    RESOURCE = auto()  # what a page loads while the browser draws it; only the page itself is paced


class State(IntEnum):
    NEW = auto()
    WAITING = auto()  # in its host's queue
    SENDING = auto()  # handed out, with a slot in its host's pace
    READING = auto()  # handed out, and its transfer is over or is not needed
    HELD = auto()  # finished, but an outage may have given this answer
    DONE = auto()


class Wanted(IntEnum):
    """What the engine can take at the moment."""

    URGENT = auto()  # robots.txt, probes, and fetches that some code awaits
    BEGUN = auto()  # also retries, and a spider's requests in memory
    ALL = auto()  # also the URLs that wait in the store


class Fault(Enum):
    """What a failure says about the whole host."""

    PAGE = auto()  # a 500, or a body that stalls: mostly the page's own fault
    BUSY = auto()
    SILENT = auto()
    LOCAL = auto()  # nothing: the trouble is on our side
    GATEWAY = auto()  # a proxy cannot reach the site


@dataclass(frozen=True)
class Failure:
    """A request that got no whole answer."""

    cause: Cause
    fault: Fault | None = None  # None if another try would only repeat it


@dataclass(slots=True)
class Exchange:
    """How a server answered, as far as it bears on the pace and on retries."""

    status: int
    written: float  # when the request left, after any connecting
    answered: float
    retry_after: float = 0.0
    keeps_alive: bool = True
    address: object = None  # of the server


@dataclass(slots=True)
class Result:
    """What the engine made of a fetch."""

    page: Page | None = None  # as it is recorded; None if it was lost on its way to the store
    as_read: Page | None = None  # the page before limits, rules and middlewares, if they changed it
    body: bytes = b""  # of a robots.txt
    output: Output = field(default_factory=Output)


@dataclass(slots=True, eq=False)
class Fetch:
    """One URL, from leaving the store until its page is accepted."""

    # The engine sets these three before it adds a fetch, or adds it again.
    url: str  # as it is requested
    request: Any = field(default=None, kw_only=True)  # the engine's own form of it
    is_awaited: bool = field(default=False, kw_only=True)  # some code waits for it to be handed out

    # What it is for.
    entry: Entry
    purpose: Purpose = Purpose.ENTRY
    role: Role = Role.STATUS
    is_internal: bool = False
    obeys_robots: bool = True
    redirected_from: tuple[str, ...] = ()  # of a robots.txt or a probe

    # What is known of it already.
    previous: Previous | None = None  # its answer in an earlier run
    had_links: frozenset[str] | None = None  # the paths that it linked to when it was a good page
    is_conditional: bool = False  # that answer stands if the server says 304
    is_due: bool = True  # if not, that answer stands unasked
    known: tuple[int, bytes] | None = None  # a status and a body that spare the request
    earlier: Page | None = None  # its redirect in this run, if a cookie calls for another try

    # How it is going. Only the frontier changes these.
    state: State = State.NEW
    first_url: str = ""  # before any middleware changed it
    host: str = ""  # whose queue it is in, or was handed out from
    refusal: Cause | None = None  # it is handed out only to be failed with this, so that its errback runs
    is_void: bool = False  # given up with its host: whatever it gives, it stays pending in the store
    sent: float = 0.0
    status: int = 0  # of its last try; 0 if that got no answer
    fault: Fault | None = None  # of its last try
    deserves_retry: bool = False
    not_before: float = 0.0
    failures: int = 0
    discards: int = 0  # times that its answer was put down to an outage
    is_last_try: bool = False  # its failure is believed
    result: Result | None = None  # while it is held

    @classmethod
    def outside_graph(cls, url: str, purpose: Purpose, **state: Any) -> "Fetch":
        return cls(url, Entry(url, CHECK), purpose, **state)

    def let_previous_stand(self) -> None:
        """Spare the request: it is answered as by a server that says "not modified"."""
        self.is_due = False
        self.is_conditional = True
        self.known = 304, b""

    def new_links(self, page: Page) -> list[Link]:
        """Return the links that its first answer in this run did not have."""
        written = {link.url for link in self.earlier.links} if self.earlier else ()
        return [link for link in page.links if link.url not in written]

    @property
    def is_page(self) -> bool:
        return self.entry.route < CHECK and self.entry.route != SITEMAP

    @property
    def is_urgent(self) -> bool:
        return self.is_awaited or self.purpose >= Purpose.ROBOTS
