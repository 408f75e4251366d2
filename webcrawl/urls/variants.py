"""Notices query variants that bring nothing new: filters that pile up, or a session id in every link."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from webcrawl.urls.hosts import after_origin
from webcrawl.urls.queries import pairs_of
from webcrawl.urls.traps import phrase_key, words_of

ALLOWANCE = 20  # stale variants of one family
_MAX_REMEMBERED = 300_000
_EXPORT = re.compile(
    r"^[^?]*\.(?!php|aspx?|s?html?|jsp|cgi|pl|do|cfm)[a-z]{2,6}(?=\?)|(?<=[?&;])_?(?:format|export|output)=\w+"
)
_SESSION_ID = 16  # characters, or more


class VariantWatch:
    def __init__(self) -> None:
        self._known: set[int] = set()  # hashes of what each family's pages say and link to
        self._stale: Counter[str] = Counter()  # by family
        self._without: dict[int, int] = {}  # hashes: each URL without each parameter, and what it said
        # For each parameter, how often a URL that differed from an earlier one in it alone read alike, or not.
        self._alike: Counter[str] = Counter()
        self._unlike: Counter[str] = Counter()

    def is_stale(self, url: str, phrases: Collection[str], targets: Collection[str]) -> bool:
        """A page that only repeats its own query, as in "Filtered by red, oak", says nothing new."""
        family, own = _family(url), pairs_of(url)
        echoes = sorted({value for _, value in own if len(value) > 1 and not value.isdecimal()}, key=len)
        words = words_of(phrases) - words_of(echoes)
        if _has_session_id(own, targets):  # then a view counter is no news either
            phrases = [re.sub(r"\d+", "", phrase_key(phrase, ())) for phrase in phrases]
            words = frozenset(filter(str.isalpha, words))
        self._compare(url, hash(words))
        said = [phrase_key(phrase, echoes[::-1]) for phrase in phrases]
        keys = {hash((family, key)) for key in (*said, *_destinations(targets, dict(own)))}
        is_stale = keys <= self._known
        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        self._known |= keys
        return is_stale

    def count(self, url: str, *, is_stale: bool, was_suspected: bool) -> None:
        if len(self._stale) > _MAX_REMEMBERED:
            self._stale.clear()
        if is_stale:
            self._stale[_family(url)] += 1
        elif was_suspected:  # a stale page led to something new, so the allowance begins anew
            self._stale.pop(_family(url), None)

    def is_spent(self, url: str) -> bool:
        return self._stale[_family(url)] >= ALLOWANCE

    def _compare(self, url: str, said: int) -> None:
        """Count for each parameter whether the page has the words of one whose URL differs in that parameter alone."""
        path, pairs = url.partition("?")[0], pairs_of(url)
        if len(self._without) > _MAX_REMEMBERED:
            self._without.clear()
        for name in list(dict(pairs))[:20]:
            key = hash((path, name, *(pair for pair in pairs if pair[0] != name)))
            if key in self._without:
                (self._alike if self._without[key] == said else self._unlike)[name] += 1
            self._without[key] = said

    @property
    def is_multiplying(self) -> bool:
        return self._stale.total() >= ALLOWANCE

    @property
    def multiplier(self) -> str:
        """The parameter that most often changed nothing. One that has chosen the content is never named."""
        idle = [name for name, count in self._alike.most_common() if count >= max(5, 10 * self._unlike[name])]
        return idle[0] if idle and self.is_multiplying else ""


def is_export_of(url: str, page_url: str) -> bool:
    """Each view of a table may have its own /table.csv?sort=name. But /report.pdf?id=7 is a file of its own."""
    if "?" not in page_url or not _EXPORT.search(url) or not url.startswith(page_url.partition("?")[0]):
        return False
    return any(not name.lower().endswith("id") for name, _ in set(pairs_of(page_url)) & set(pairs_of(url)))


def _family(url: str) -> str:
    """Name a URL by its path and its parameters' names, so that filters cannot use up the allowance of ?page=.

    URLs with three parameters or more are one family, as filters pile up in countless combinations.
    """
    path, _, query = url.partition("?")
    if export := _EXPORT.search(url):
        return f"{path} {export[0]}"
    names = sorted(part.partition("=")[0] for part in re.split("[&;]", query))
    return f"{path}?{'&'.join(names)}" if len(names) < 3 else path


def _destinations(targets: Iterable[str], own: Collection[str]) -> Iterator[str]:
    """Yield the targets' paths, and the members of a list such as /product?id=1, /product?id=2."""
    lists: defaultdict[str, set[str]] = defaultdict(set)
    for target in targets:
        path, _, query = target.partition("?")
        yield path
        for name, _, value in (part.partition("=") for part in re.split("[&;]", query) if part):
            if name not in own and "%" not in value:  # an escaped value is mostly the page's own address
                lists[f"{path}?{name}="].add(value)
    yield from (start + value for start, values in lists.items() if len(values) > 1 for value in values)


def _has_session_id(own: list[tuple[str, str]], targets: Iterable[str]) -> bool:
    """Whether several links carry a new value in place of a long one of the page's own."""
    names = {name for name, value in own if len(value) >= _SESSION_ID}
    queries = (pairs_of(target) for target in targets) if names else ()
    carried = Counter(pair[0] for query in queries for pair in query if pair[0] in names and pair not in own)
    return max(carried.values(), default=0) > 2


def crowding_pattern(waiting: Sequence[str], fetched: Sequence[str]) -> tuple[str, int] | None:
    """Return the regex that fits most of the waiting URLs and few of the others, and how many of those it fits."""
    among_waiting, among_fetched = (
        Counter(chain.from_iterable(map(_patterns, urls))) for urls in (waiting, fetched)
    )
    spared = {pattern: 1 - among_fetched[pattern] / max(len(fetched), 1) for pattern in among_waiting}
    best = max(sorted(spared), key=lambda pattern: among_waiting[pattern] * spared[pattern], default="")
    return (
        (best, among_waiting[best])
        if best and spared[best] > 0.1 and 2 * among_waiting[best] > len(waiting)
        else None
    )


def _patterns(url: str) -> set[str]:
    path, _, query = after_origin(url).partition("?")
    parts = [part for part in re.split("[&;]", query) if "=" in part]
    patterns = {f"[?&;]{re.escape(part.partition('=')[0])}=" for part in parts}
    patterns |= {f"[?&;]{re.escape(part)}([&;]|$)" for part in parts}
    patterns |= {f"/{re.escape(name)}/" for name in path.split("/")[1:-1] if name}
    return patterns | ({f"{re.escape(path)}\\?"} if query and path != "/" else set())
