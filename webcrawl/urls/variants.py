"""Notices query variants that bring nothing new: filters that pile up, or a session id in every link."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import parse_qsl

from webcrawl.urls.traps import phrase_key

ALLOWANCE = 20  # stale variants of one family
_MAX_REMEMBERED = 300_000
_SESSION_ID = 16  # characters, or more


class VariantWatch:
    def __init__(self) -> None:
        self._known: set[int] = set()  # hashes of what each family's pages say and link to
        self._stale: Counter[str] = Counter()  # by family
        self._values: defaultdict[str, set[str]] = defaultdict(set)  # of each parameter, in stale variants

    def is_stale(self, url: str, phrases: Iterable[str], targets: Collection[str]) -> bool:
        """A page that only repeats its own query, as in "Filtered by red, oak", says nothing new."""
        family, own = _family(url), parse_qsl(url.partition("?")[2])
        echoes = sorted({value for _, value in own if len(value) > 1 and not value.isdecimal()}, key=len)
        if _has_session_id(own, targets):  # then a view counter is no news either
            phrases = (re.sub(r"\d+", "", phrase_key(phrase, ())) for phrase in phrases)
        said = [phrase_key(phrase, echoes[::-1]) for phrase in phrases]
        keys = {hash((family, key)) for key in (*said, *_destinations(targets, dict(own)))}
        is_stale = keys <= self._known
        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        self._known |= keys
        return is_stale

    def count(self, url: str, *, is_stale: bool, was_suspected: bool) -> None:
        query = url.partition("?")[2]
        if len(self._stale) > _MAX_REMEMBERED:
            self._stale.clear()
        if is_stale:
            self._stale[_family(url)] += 1
            for name, value in parse_qsl(query) if len(self._values) < 1000 else ():
                if len(self._values[name]) < 1000:
                    self._values[name].add(f"{value} {query.count(name + '=')}")
        elif was_suspected:  # a stale page led to something new, so the allowance begins anew
            self._stale.pop(_family(url), None)

    def is_spent(self, url: str) -> bool:
        return self._stale[_family(url)] >= ALLOWANCE

    @property
    def multiplier(self) -> str:
        """The parameter that takes the most values for the same content, if there is much of that."""
        names = self._values if self._stale.total() >= ALLOWANCE else {}
        return max(sorted(names), key=lambda name: len(names[name]), default="")


def _family(url: str) -> str:
    """Its path and its parameters' names, so that filters cannot use up the allowance of ?page=.

    URLs with three parameters or more are one family, as filters pile up in countless combinations.
    """
    path, _, query = url.partition("?")
    names = sorted(part.partition("=")[0] for part in query.split("&"))
    return f"{path}?{'&'.join(names)}" if len(names) < 3 else path


def _destinations(targets: Iterable[str], own: Collection[str]) -> Iterator[str]:
    """Their paths, and the members of a list such as /product?id=1, /product?id=2."""
    lists: defaultdict[str, set[str]] = defaultdict(set)
    for target in targets:
        path, _, query = target.partition("?")
        yield path
        for name, _, value in (part.partition("=") for part in query.split("&") if part):
            if name not in own and "%" not in value:  # an escaped value is mostly the page's own address
                lists[f"{path}?{name}="].add(value)
    yield from (start + value for start, values in lists.items() if len(values) > 1 for value in values)


def _has_session_id(own: list[tuple[str, str]], targets: Iterable[str]) -> bool:
    """Whether several links carry a new value in place of a long one of the page's own."""
    names = {name for name, value in own if len(value) >= _SESSION_ID}
    queries = (parse_qsl(target.partition("?")[2]) for target in targets) if names else ()
    carried = Counter(pair[0] for query in queries for pair in query if pair[0] in names and pair not in own)
    return max(carried.values(), default=0) > 2
