"""The answers of one host that an outage may have given, and what is known against that."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from webcrawl.frontier.fetch import Fetch
from webcrawl.items import Page, Reason

FAILURE = "failure"  # the one signature of all failures that can heal
LOST = "lost its links"  # and of all that a page gives in place of its links, whatever it says
_REMEMBERED = 512  # unlike answers


def linked_paths(page: Page) -> frozenset[str]:
    return frozenset(url.partition("?")[0] for url in page.targets)


def signature_of(fetch: Fetch, page: Page) -> str:
    """Equal for the answers that one outage gives. Empty for one that no outage would give."""
    if fetch.fault:
        return FAILURE
    if (had := fetch.had_links) is not None:
        has = linked_paths(page)
        if page.outcome != "ok" or (len(has) < len(had) and 2 * len(has & had) < len(had)):
            return LOST
    if page.outcome == "ok":
        return page.gist
    if page.outcome == "network_error" or page.reason == Reason.BOT_WALL:
        return page.reason
    return page.location.partition("?")[0] or (f"{page.status} {page.gist}" if page.status else "")


@dataclass(slots=True, eq=False)
class Suspect:
    fetch: Fetch
    page: Page
    signature: str
    answered: float
    accept: Callable[[], None]


class Suspects:
    """Like answers are a run unless an unlike one lies wholly between them. Requests may overlap."""

    def __init__(self) -> None:
        self._by_signature: dict[str, list[Suspect]] = {}
        self._unlike_answered: list[float] = []
        # For each unlike answer, when the latest request was sent of those answered by then.
        self._unlike_sent: list[float] = []

    def __bool__(self) -> bool:
        return bool(self._by_signature)

    def __len__(self) -> int:
        return sum(map(len, self._by_signature.values()))

    def like(self, signature: str) -> list[Suspect]:
        return self._by_signature.get(signature, [])

    def groups(self) -> list[list[Suspect]]:
        return list(self._by_signature.values())

    def add(self, suspect: Suspect) -> None:
        self._by_signature.setdefault(suspect.signature, []).append(suspect)

    def note_unlike(self, sent: float, answered: float) -> None:
        if len(self._unlike_sent) > 2 * _REMEMBERED:
            del self._unlike_answered[:_REMEMBERED], self._unlike_sent[:_REMEMBERED]
        self._unlike_answered.append(answered)
        self._unlike_sent.append(max([sent, *self._unlike_sent[-1:]]))

    def run_start(self, sent: float) -> float:
        """What was answered by this time is in no run with a request that is sent then."""
        known = bisect_right(self._unlike_answered, sent)
        return self._unlike_sent[known - 1] if known else float("-inf")

    def run_length(self, signature: str, sent: float) -> int:
        start = self.run_start(sent)
        return sum(one.answered > start for one in self.like(signature))

    def take(self, is_wanted: Callable[[Suspect], bool] = lambda _: True) -> list[Suspect]:
        """Remove and return these, in the order of their answers."""
        taken: list[Suspect] = []
        kept: dict[str, list[Suspect]] = {}
        for signature, group in self._by_signature.items():
            for one in group:
                (taken if is_wanted(one) else kept.setdefault(signature, [])).append(one)
        self._by_signature = kept
        return sorted(taken, key=lambda one: one.answered)
