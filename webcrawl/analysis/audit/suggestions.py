"""What a faulty link probably meant. Where two guesses are as good, it makes none."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from webcrawl.analysis.tables.session import Tables
from webcrawl.policies.verdicts import GONE
from webcrawl.urls.hosts import origin_of, path_of

_PAGE_ENDING = re.compile(r"(?:^|/)(?:_?index|readme)\.(?:html?|md)$|\.(?:html?|mdx?|rst|php)$|/$")
_VERY_NEAR, _NEAR = 88, 75  # of 100, by rapidfuzz's ratio
_MOST_COMPARED = 20_000_000  # pairs of names; beyond that only equal names are suggested

_AFTER_REDIRECTS = """
    UPDATE found SET suggestion = final_url || regexp_extract(coalesce(href, ''), '#.+')
    WHERE problem IN ('redirect', 'redirect_chain') AND final_url IN (SELECT url FROM nodes WHERE verdict = 'works')
"""
_FRAGMENTS = """
    SELECT final_url, anchors, forwards_to, urls FROM (
        SELECT final_url, list(DISTINCT url) AS urls FROM found WHERE problem = 'broken_fragment' GROUP BY 1
    ) JOIN nodes ON nodes.url = final_url
"""
# Each id that is asked for and that just one of the site's pages has.
_MOVED_IDS = """
    SELECT name, min(url) FROM (SELECT url, unnest(anchors) AS name FROM originals)
    WHERE name IN (SELECT regexp_extract(url, '#(.*)', 1) FROM found WHERE problem = 'broken_fragment')
    GROUP BY name HAVING count(*) = 1
"""
_DEAD = f"""
    SELECT url FROM nodes WHERE internal AND status IN {GONE}
    AND url IN (SELECT url FROM found WHERE problem = 'broken_link')
"""


class _Suggestion(msgspec.Struct, gc=False):
    url: str
    suggestion: str


def add_suggestions(tables: Tables) -> None:
    tables.execute(_AFTER_REDIRECTS)
    if suggestions := [*_for_fragments(tables), *_for_dead_links(tables)]:
        tables.keep("suggestions", _Suggestion, suggestions)
        tables.execute(
            "UPDATE found SET suggestion = new.suggestion FROM suggestions AS new WHERE new.url = found.url"
        )


def _for_fragments(tables: Tables) -> Iterator[_Suggestion]:
    pages = list(tables.rows(_FRAGMENTS))
    moved = tables.pairs(_MOVED_IDS) if pages else {}
    for page, anchors, forwards_to, urls in pages:
        for url in urls:
            fragment = url.partition("#")[2]
            near = _nearest(unquote(fragment), anchors, _VERY_NEAR if fragment in moved else _NEAR)
            if forwards_to:
                yield _Suggestion(url, f"{forwards_to}#{fragment}")
            elif near or fragment in moved:
                yield _Suggestion(url, f"{page}#{near}" if near else f"{moved[fragment]}#{fragment}")


def _for_dead_links(tables: Tables) -> Iterator[_Suggestion]:
    """The same name in another case, ending or folder, or else a name in its folder that is nearly the same."""
    if not (dead := [url for (url,) in tables.rows(_DEAD)]):
        return
    by_name: defaultdict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    by_folder: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for url in _existing(tables):
        parts = _parts(url)
        by_name[parts[-1]].setdefault(parts, url)
        by_folder[parts[:-1]].setdefault(parts[-1], url)
    for url in dead:
        parts = _parts(url)
        namesakes, neighbours = by_name.get(parts[-1], {}), by_folder.get(parts[:-1], {})
        if meant := namesakes.get(parts) or _closest_namesake(parts, namesakes):
            yield _Suggestion(url, meant)
        elif len(dead) * len(neighbours) < _MOST_COMPARED and (
            near := _nearest(parts[-1], neighbours, _NEAR + 5)
        ):
            yield _Suggestion(url, neighbours[near])


def _existing(tables: Tables) -> Iterator[str]:
    """A file whose every link is wrong is not in the run, but a build has it."""
    live = (
        "SELECT url FROM nodes WHERE internal AND outcome = 'ok' AND NOT is_stub AND NOT contains(url, '?')"
    )
    yield from (url for (url,) in tables.rows(f"{live} ORDER BY names_another, length(url), id"))
    if build := tables.build:
        for folder, _, names in os.walk(build.folder):
            inner = f"{Path(folder).relative_to(build.folder).as_posix()}/".removeprefix("./")
            yield from (build.address + quote(os.fsencode(inner + name)) for name in sorted(names))


def _parts(url: str) -> tuple[str, ...]:
    """Equal for /Guide/setup.md, /guide/setup/ and /guide/setup.html."""
    path = _PAGE_ENDING.sub("", path_of(url).lower().replace("\\", "/"))
    return origin_of(url).partition("://")[2].removeprefix("www."), *filter(None, path.split("/"))


def _closest_namesake(parts: tuple[str, ...], namesakes: dict[tuple[str, ...], str]) -> str | None:
    if len(namesakes) > 1000:
        return None
    ranked = sorted(((len(set(parts) & set(other)), url) for other, url in namesakes.items()), reverse=True)
    return ranked[0][1] if ranked and (len(ranked) == 1 or ranked[0][0] > ranked[1][0]) else None


def _nearest(name: str, others: Collection[str], least: int) -> str | None:
    """Names that differ in a number, as page-2 and page-3, are no slip of the pen."""
    from rapidfuzz import fuzz, process

    best = process.extract(
        name, list(others), scorer=fuzz.ratio, processor=str.lower, limit=3, score_cutoff=least
    )
    best = [one for one in best if re.findall(r"\d+", one[0]) == re.findall(r"\d+", name)]
    return best[0][0] if best and (len(best) == 1 or best[0][1] > best[1][1]) else None
