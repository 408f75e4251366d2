"""Finds the pages whose content is nearly that of a shallower page."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np

from webcrawl.analysis.tables.session import Tables
from webcrawl.output.table import Table
from webcrawl.policies.sketches import BINS, Sketches, keys_of, resemblances, sketch_of

# The share of three-word runs. At the corpus's 0.8, pages that a template fills with data would count.
_NEAR = 0.9
_FEWEST_WORDS = 50
# Of the pages with one key. A key that many have comes from their template, and a copy has rarer ones too.
_MOST_COMPARED = 5


class _NearCopy(msgspec.Struct, gc=False):
    id: int
    original: int
    share: float


def near_copies(tables: Tables) -> Table:
    among = f"words >= {_FEWEST_WORDS} AND NOT names_another AND NOT says_not_found AND {tables.run.has_text}"
    ids = [id_ for (id_,) in tables.rows(f"SELECT id FROM html_pages WHERE {among} ORDER BY standing")]
    rows = {id_: row for row, id_ in enumerate(ids)}
    sketches = np.zeros((len(ids), BINS), np.uint16)
    for id_, page in tables.pages(among, "html_pages", with_links=False):
        sketches[rows[id_]] = sketch_of(page.content)
    copies = (_NearCopy(ids[row], ids[original], share) for row, original, share in _pairs(sketches))
    return Table.of(tables.duck, _NearCopy, copies)


def _pairs(sketches: Sketches) -> Iterator[tuple[int, int, float]]:
    """Compare each row with the earlier ones that are no copies themselves. Yield each copy with its original."""
    keys = keys_of(sketches)[:, ::2]  # half of them are enough for texts that are this near
    for band in keys.T:
        _, kinds, counts = np.unique(band, return_inverse=True, return_counts=True)
        band[counts[kinds] == 1] = 0  # a key that no other page has is of no use
    originals: defaultdict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(keys.any(axis=1)).tolist():
        buckets = [originals[key] for key in keys[row].tolist() if key]
        if others := sorted(set().union(*buckets)):
            shares = resemblances(sketches[row], sketches[others])
            if shares[nearest := shares.argmax()] >= _NEAR:
                yield row, others[nearest], float(shares[nearest])
                continue
        for bucket in buckets:
            if len(bucket) < _MOST_COMPARED:
                bucket.append(row)
