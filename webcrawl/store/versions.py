"""What pages said. Runs that find a page unchanged share one version of it."""

import hashlib
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from webcrawl.items import Link, Page, filled_fields
from webcrawl.store.ahead import ReadAhead
from webcrawl.store.database import Database
from webcrawl.store.entries import Entry

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"  # no packed list or map starts so
_WORTH_COMPRESSING = 500  # bytes
_READ_AHEAD = 200
_compressor = zstd.ZstdCompressor(level=1)
_encode = msgspec.msgpack.Encoder().encode
_decode_fields = msgspec.msgpack.Decoder(dict[str, Any]).decode

# The bulky fields are kept apart, so that reading a graph does not read the texts.
_CONTENT = ("text", "markdown", "headers")
_OF_THE_VISIT = ("url", "etag", "last_modified", "verdict", "requests", "phrases", "seconds", "is_confirmed")
_facts_of = filled_fields(omit=("links", *_OF_THE_VISIT, *_CONTENT))


class _Target(msgspec.Struct, gc=False):
    url: str


class _OrdinaryLink(_Target, forbid_unknown_fields=True, gc=False):
    """A click that is followed. Any other link has a field that this lacks."""

    text: msgspec.Raw = msgspec.Raw()
    position: msgspec.Raw = msgspec.Raw()


class _LinkOfFormat1(Link, array_like=True, gc=False):
    """A row of all its fields."""


_decode_link = msgspec.msgpack.Decoder(Link).decode
_decode_links = msgspec.msgpack.Decoder(list[Link]).decode
_decode_rows = msgspec.msgpack.Decoder(list[_LinkOfFormat1]).decode
_decode_targets = msgspec.msgpack.Decoder(list[_Target]).decode
_decode_ordinary = msgspec.msgpack.Decoder(list[_OrdinaryLink]).decode
_split_links = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode


class Version(msgspec.Struct, gc=False):
    digest: bytes
    facts: bytes
    links: bytes
    content: bytes | None


def pack(page: Page) -> Version:
    facts = _encode(_facts_of(page))
    links = _encode(page.links)
    content = _encode({n: getattr(page, n) for n in _CONTENT}) if page.text or page.headers else None
    # The headers are left out of the digest: Date alone would make every fetch a new version.
    texts = page.text.encode() + page.markdown.encode()
    digest = hashlib.sha256(facts + links + texts).digest()[:16]
    return Version(digest, _compressed(facts), _compressed(links), content and _compressed(content))


def _compressed(packed: bytes) -> bytes:
    return (
        _compressor.compress(packed, _compressor.FLUSH_FRAME) if len(packed) > _WORTH_COMPRESSING else packed
    )


def expanded(stored: bytes) -> bytes:
    return zstd.ZstdDecompressor().decompress(stored) if stored.startswith(_ZSTD_FRAME) else stored


def plain_targets(packed: bytes) -> list[str] | None:
    """Where they lead, if all are ordinary links that are followed. It is quicker than `unpack_links`."""
    try:
        return [link.url for link in _decode_ordinary(packed)]
    except msgspec.ValidationError:
        return None


def unpack_links_to(links: bytes, urls: Container[str]) -> list[Link]:
    packed = expanded(links)
    try:
        pairs = zip(_decode_targets(packed), _split_links(packed), strict=True)
    except msgspec.ValidationError:
        return [link for link in unpack_links(packed) if link.url in urls]
    return [_decode_link(link) for target, link in pairs if target.url in urls]


def unpack_links(links: bytes | None) -> list[Link]:
    if not links:
        return []
    try:
        return _decode_links(packed := expanded(links))
    except msgspec.ValidationError:
        return [Link(*msgspec.structs.astuple(row)) for row in _decode_rows(packed)]


def unpack(url: str, facts: bytes, links: bytes | None = None, content: bytes | None = None) -> Page:
    texts = _decode_fields(expanded(content)) if content else {}
    return Page(url, links=unpack_links(links), **_decode_fields(expanded(facts)), **texts)


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._parts = ReadAhead(
            db, "SELECT facts, links, content FROM versions WHERE id = ?", 3 * _READ_AHEAD
        )
        self.expect = self._parts.expect

    def page(self, url: str, version: int) -> Page:
        return unpack(url, *self._parts.get(version)[0])

    def pages(self, wanted: list[tuple[Entry, int]]) -> Iterator[tuple[Entry, Page]]:
        """Of these entries and their versions, read ahead."""
        for number, (entry, version) in enumerate(wanted):
            for _, coming in wanted[number : number + _READ_AHEAD] if number % _READ_AHEAD == 0 else ():
                self.expect(coming)
            yield entry, self.page(entry.url, version)

    def facts(self, url: str, version: int) -> Page:
        """Without its links and text."""
        return unpack(url, self._parts.get(version)[0][0])

    def digests(self, ids: Iterable[int]) -> dict[int, bytes]:
        sql, wanted = "SELECT id, digest FROM versions WHERE id IN LIST", list(ids)
        return dict(self._db.query(sql, wanted)) if wanted else {}

    def add(self, versions: Sequence[Version]) -> Sequence[int]:
        ids = self._db.new_ids("versions", len(versions))
        self._db.many(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
            [(id_, v.digest, v.facts, v.links, v.content) for id_, v in zip(ids, versions, strict=True)],
        )
        return ids
