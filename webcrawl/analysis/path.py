"""Finds a shortest click path between two URLs."""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise

import msgspec

from webcrawl.analysis.tables.depths import Paths
from webcrawl.analysis.tables.graph import CLICKS
from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import UsageError
from webcrawl.store.runs import Runs
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.resolve import from_address_bar, resolve, without_credentials
from webcrawl.urls.routes import without_anchor, without_fragment


class Step(msgspec.Struct, gc=False):
    clicks: int  # so far
    url: str
    kind: str | None = None  # of the edge that led here
    text: str | None = None


def shortest_path(tables: Tables, start: str, goal: str) -> list[Step]:
    """Return nothing if there is none. Any link that a visitor can click counts, and a redirect costs no click."""
    first, last = _node_named(tables, start), _node_named(tables, goal)
    counts, targets = array("I", [0]) * tables.value("SELECT count(*) FROM nodes"), array("I")
    clicks = f"SELECT source, list(target) FROM edges WHERE kind IN {CLICKS} AND {{}} GROUP BY source ORDER BY source"
    for source, its_targets in tables.edge_rows(clicks):
        counts[source] = len(its_targets)
        targets.extend(its_targets)
    starts = array("Q", accumulate(counts, initial=0))
    paths = Paths(
        len(counts), [first], tables.pairs("SELECT id, forward FROM nodes WHERE forward IS NOT NULL")
    )
    paths.spread(lambda node: targets[starts[node] : starts[node + 1]])
    if not (nodes := paths.path_to(last)):
        return []
    urls = tables.pairs("SELECT id, url FROM nodes WHERE id IN (SELECT unnest(?))", nodes)
    links = (
        "SELECT source, target, kind, text FROM edges WHERE (source, target) IN (SELECT unnest(?), unnest(?))"
    )
    labels = {(source, target): label for source, target, *label in tables.rows(links, nodes[:-1], nodes[1:])}
    steps = (
        Step(paths.depths[to], urls[to], *labels.get((at, to), ["redirect", ""]))
        for at, to in pairwise(nodes)
    )
    return [Step(0, urls[first]), *steps]


def _node_named(tables: Tables, typed: str) -> int:
    options = tables.run.options
    canonical = Canonicalizer(
        drop=options.get("drop_params") or (),
        keep=options.get("keep_params") or (),
        routes=bool(options.get("render")),
    )
    cut = without_anchor if options.get("render") else without_fragment
    urls = [canonical(cut(url)) for url in _readings(tables, typed)]
    found = tables.pairs("SELECT url, id FROM nodes WHERE url IN (SELECT unnest(?::VARCHAR[]))", urls)
    for url in urls:
        if url in found:
            return int(found[url])
    shown = without_credentials(urls[0]) if urls else typed.rpartition("@")[2]
    raise UsageError(
        f"run {tables.run.id} did not meet {shown}. `export pages -:txt` lists the URLs that it did."
    )


def _readings(tables: Tables, typed: str) -> Iterator[str]:
    """Yield the URLs that a path or an address may stand for. A start URL may have redirected to another host."""
    for base in [
        *Runs(tables.db).start_pages(tables.run.id)()[:100],
        *tables.run.options["start_urls"][:100],
    ]:
        if url := resolve(typed, base):
            yield url
    with suppress(ValueError):
        address = from_address_bar(typed).href
        yield from (address, "http:" + address.removeprefix("https:")) if "://" not in typed else (address,)
