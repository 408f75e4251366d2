"""What an index has to do to get from one run's corpus to another's."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec

from webcrawl.analysis.chunks import Chunk
from webcrawl.analysis.corpus import Document

_Row = TypeVar("_Row", Document, Chunk)
_OF_THE_VISIT = ("fetched_at", "score")


class DocumentUpdate(Document, kw_only=True, gc=False):
    change: str


class ChunkUpdate(Chunk, kw_only=True, gc=False):
    change: str


def updates(
    old: Callable[[], Iterable[_Row]], new: Iterable[_Row], *, is_whole: bool
) -> Iterator[DocumentUpdate | ChunkUpdate]:
    """A row that was removed has its old content. Unless the new run `is_whole`, none counts as removed."""
    digests = {_key(row): _digest(row) for row in old()}
    for row in new:
        if (before := digests.pop(_key(row), None)) != _digest(row):
            yield _update(row, "changed" if before else "added")
    if is_whole:
        yield from (_update(row, "removed") for row in old() if _key(row) in digests)


def _key(row: Document | Chunk) -> str:
    return row.id if isinstance(row, Chunk) else row.url


def _digest(row: Document | Chunk) -> bytes:
    said = [value for name, value in msgspec.structs.asdict(row).items() if name not in _OF_THE_VISIT]
    return hashlib.sha256(msgspec.msgpack.encode(said)).digest()[:16]


def _update(row: Document | Chunk, change: str) -> DocumentUpdate | ChunkUpdate:
    kind = ChunkUpdate if isinstance(row, Chunk) else DocumentUpdate
    return kind(**msgspec.structs.asdict(row), change=change)
