"""Finds the redirects that deserve a second try, because their chain set a cookie."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from webcrawl.items import Page
from webcrawl.store.entries import Entry

_MAX_REMEMBERED = 20_000
_LONG_AGO = float("-inf")


@dataclass(slots=True, eq=False)
class _Hop:
    entry: Entry
    location: str
    sets_cookie: bool
    sent: float
    answered: float
    is_spent: bool


class Chains:
    def __init__(self, stored: Callable[[str], tuple[Entry, Page] | None], keeps_cookies: bool) -> None:
        """`stored` finds the redirects that other workers met."""
        self._stored = stored
        self._keeps_cookies = keeps_cookies
        self._hops: dict[str, _Hop] = {}
        self._into: dict[str, list[_Hop]] = {}

    def restore(self, entry: Entry, page: Page) -> None:
        """A redirect from before the run was resumed. Any cookie that it set is gone."""
        self._add(_Hop(entry, page.location, page.sets_cookie, _LONG_AGO, _LONG_AGO, is_spent=False))

    def answered(
        self, entry: Entry, page: Page, *, sent: float, now: float, is_second_try: bool
    ) -> list[Entry]:
        """Returns what to request once more."""
        if not page.location or page.location == page.url:
            self._hops.pop(page.url, None)
            return []
        hop = _Hop(entry, page.location, page.sets_cookie, sent, now, is_second_try)
        self._add(hop)
        again = [other for other in self._after(hop) if other.sets_cookie and other.answered == _LONG_AGO]
        again += [other for other in self._leading_to(hop) if self._missed_a_cookie(other)]
        again = [other for other in dict.fromkeys(again) if not other.is_spent]
        for other in again:
            other.is_spent = True
        return [other.entry for other in again]

    def _add(self, hop: _Hop) -> None:
        if len(self._hops) >= _MAX_REMEMBERED:
            self._hops.clear()
            self._into.clear()
        self._hops[hop.entry.url] = hop
        self._into.setdefault(hop.location, []).append(hop)

    def _find(self, url: str) -> _Hop | None:
        if url not in self._hops and (found := self._stored(url)) and found[1].location:
            self._add(_Hop(found[0], found[1].location, found[1].sets_cookie, 0.0, 0.0, is_spent=False))
        return self._hops.get(url)

    def _after(self, hop: _Hop) -> list[_Hop]:
        """The known redirects that follow it. In a cycle it is the last of them."""
        chain: list[_Hop] = []
        while (following := self._find(hop.location)) and following not in chain:
            chain.append(hop := following)
        return chain

    def _leading_to(self, hop: _Hop) -> Iterator[_Hop]:
        found, waiting = {hop}, [hop]
        while waiting:
            yield (hop := waiting.pop())
            for other in self._into.get(hop.entry.url, ()):
                if other not in found and self._hops.get(other.entry.url) is other:
                    found.add(other)
                    waiting.append(other)

    def _missed_a_cookie(self, hop: _Hop) -> bool:
        chain = self._after(hop)
        # A crawl that keeps every cookie had those that were set before the request was sent.
        missed = (other for other in chain if other.answered > hop.sent or not self._keeps_cookies)
        if any(other.sets_cookie and other is not hop for other in missed):
            return True
        # The hop set the cookie itself, and the chain that it began has come back to it.
        return hop.sets_cookie and hop in chain and hop is min(chain, key=lambda other: other.sent)
