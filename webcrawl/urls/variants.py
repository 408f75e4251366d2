"""Notices query variants that bring nothing new: filters that pile up, or a session id in every link."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qsl

from webcrawl.urls.traps import phrase_key

ALLOWANCE = 20  # stale variants of one path
_MAX_REMEMBERED = 300_000


class VariantWatch:
    def __init__(self) -> None:
        self._known: set[int] = set()  # hashes of the paths that variants link to, and of what they say
        self._stale: Counter[str] = Counter()  # by path
        self._values: defaultdict[str, set[str]] = defaultdict(set)  # of each parameter, in stale variants

    def is_stale(self, url: str, phrases: Iterable[str], targets: Iterable[str]) -> bool:
        """A page that only repeats its own query, as in "Filtered by red, oak", says nothing new."""
        path, _, query = url.partition("?")
        echoes = sorted(
            {value for _, value in parse_qsl(query) if len(value) > 1 and not value.isdecimal()}, key=len
        )
        keys = {hash((path, phrase_key(phrase, echoes[::-1]))) for phrase in phrases}
        keys.update(hash(target.partition("?")[0]) for target in targets)
        is_stale = keys <= self._known
        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        self._known |= keys
        return is_stale

    def count(self, url: str, *, is_stale: bool, was_suspected: bool) -> None:
        path, _, query = url.partition("?")
        if len(self._stale) > _MAX_REMEMBERED:
            self._stale.clear()
        if is_stale:
            self._stale[path] += 1
            for name, value in parse_qsl(query) if len(self._values) < 1000 else ():
                if len(self._values[name]) < 1000:
                    self._values[name].add(f"{value} {query.count(name + '=')}")
        elif was_suspected:  # wrongly, so the allowance begins anew
            self._stale.pop(path, None)

    def is_spent(self, url: str) -> bool:
        return self._stale[url.partition("?")[0]] >= ALLOWANCE

    @property
    def multiplier(self) -> str:
        """The parameter that takes the most values for the same content, if there is much of that."""
        names = self._values if self._stale.total() >= ALLOWANCE else {}
        return max(sorted(names), key=lambda name: len(names[name]), default="")
