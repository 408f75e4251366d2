"""What pages said. Runs that find a page unchanged share one version of it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

import msgspec

from webcrawl.items import Link, Page
from webcrawl.store.database import Database

_encode = msgspec.msgpack.Encoder().encode
decode_links = msgspec.msgpack.Decoder(list[Link]).decode
_decode_fields = msgspec.msgpack.Decoder(dict[str, Any]).decode

# The bulky fields are kept apart, so that reading a graph does not read the texts.
_CONTENT = ("text", "markdown", "headers")
_OF_THE_VISIT = ("url", "etag", "last_modified", "verdict", "requests", "phrases", "seconds", "is_confirmed")
_FACTS = tuple(f.name for f in fields(Page) if f.name not in ("links", *_OF_THE_VISIT, *_CONTENT))
_get_facts = attrgetter(*_FACTS)
_BLANK = _get_facts(Page(""))


class Version(msgspec.Struct, gc=False):
    digest: bytes
    facts: bytes
    links: bytes
    content: bytes | None


def pack(page: Page) -> Version:
    facts = _encode(
        {n: v for n, v, blank in zip(_FACTS, _get_facts(page), _BLANK, strict=True) if v != blank}
    )
    links = _encode(page.links)
    content = _encode({n: getattr(page, n) for n in _CONTENT}) if page.text or page.headers else None
    # The headers are left out of the digest: Date alone would make every fetch a new version.
    texts = page.text.encode() + page.markdown.encode()
    return Version(hashlib.sha256(facts + links + texts).digest()[:16], facts, links, content)


def unpack(url: str, facts: bytes, links: bytes | None = None, content: bytes | None = None) -> Page:
    return Page(
        url,
        links=decode_links(links) if links else [],
        **_decode_fields(facts),
        **(_decode_fields(content) if content else {}),
    )


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def page(self, url: str, version: int) -> Page:
        return unpack(
            url, *self._db.query("SELECT facts, links, content FROM versions WHERE id = ?", version)[0]
        )

    def facts(self, url: str, version: int) -> Page:
        """Without its links and text."""
        return unpack(url, self._db.value("SELECT facts FROM versions WHERE id = ?", version))

    def digests(self, ids: Iterable[int]) -> dict[int, bytes]:
        sql, wanted = "SELECT id, digest FROM versions WHERE id IN LIST", list(ids)
        return dict(self._db.query(sql, wanted)) if wanted else {}

    def add(self, versions: Sequence[Version]) -> range:
        first = self._db.next_id("versions")
        self._db.many(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
            [(id_, v.digest, v.facts, v.links, v.content) for id_, v in enumerate(versions, first)],
        )
        return range(first, first + len(versions))
