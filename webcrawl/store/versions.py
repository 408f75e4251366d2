"""What pages said. Runs that find a page unchanged share one version of it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from webcrawl.items import Cause, Page, filled_fields
from webcrawl.store.ahead import ReadAhead
from webcrawl.store.database import Database
from webcrawl.store.entries import Entry
from webcrawl.store.packing import compressed, decode_fields, decode_links, encode, expanded

_READ_AHEAD = 200

# The bulky fields are kept apart, so that reading a graph does not read the texts.
_CONTENT = ("text", "markdown", "content", "surroundings", "code", "headers", "headings")
_OF_THE_VISIT = ("url", "etag", "last_modified", "verdict", "requests", "phrases", "seconds", "is_confirmed")
_facts_of = filled_fields(omit=("links", *_OF_THE_VISIT, *_CONTENT))


class Version(msgspec.Struct, gc=False):
    """A page as bytes. They are not compressed yet: in a later run, most are in the store already."""

    digest: bytes
    facts: bytes
    links: bytes
    content: bytes | None
    link_count: int


def pack(page: Page) -> Version:
    facts = encode(_facts_of(page))
    links = encode(page.links)
    filled = {name: value for name in _CONTENT if (value := getattr(page, name))}
    content = encode(filled) if filled else None
    # The headers are left out of the digest: Date alone would make every fetch a new version.
    texts = encode([page.text, page.markdown, page.content, page.surroundings, page.code, page.headings])
    digest = hashlib.sha256(facts + links + texts).digest()[:16]
    return Version(digest, facts, links, content, len(page.links))


def unpack(url: str, facts: bytes, links: bytes = b"", content: bytes | None = None) -> Page:
    texts = decode_fields(expanded(content)) if content else {}
    return Page(url, links=decode_links(links), **decode_fields(expanded(facts)), **texts)


def pages_where(db: Database, run: int, condition: str, *values: object) -> Iterator[tuple[int, Page]]:
    """Yield the URL's id and the page, without links and text, of each of a run's visits `v` that meets this."""
    for id_, url, *cause, facts in db.query(
        "SELECT u.id, u.url, v.outcome, v.detail, v.reason, p.facts FROM visits v JOIN urls u ON u.id = v.url"
        f" LEFT JOIN versions p ON p.id = v.version WHERE v.run = ? AND {condition} ORDER BY v.url",
        *(run, *values),
    ):
        yield id_, unpack(url, facts) if facts else Cause(*cause).page(url)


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
        """Yield each entry with the page of its version, reading ahead."""
        for number, (entry, version) in enumerate(wanted):
            if number % _READ_AHEAD == 0:
                for _, coming in wanted[number : number + _READ_AHEAD]:
                    self.expect(coming)
            yield entry, self.page(entry.url, version)

    def several(self, wanted: list[tuple[str, int]], *, with_links: bool, with_text: bool) -> Iterator[Page]:
        """Return the pages of these URLs and versions, from one query."""
        columns = f"id, facts, {'links' if with_links else 'NULL'}, {'content' if with_text else 'NULL'}"
        rows = self._db.query(
            f"SELECT {columns} FROM versions WHERE id IN LIST", [version for _, version in wanted]
        )
        parts = {id_: rest for id_, *rest in rows}
        return (unpack(url, *parts[version]) for url, version in wanted)

    def facts(self, url: str, version: int) -> Page:
        """Return the page without its links and text."""
        return unpack(url, self._parts.get(version)[0][0])

    def digests(self, ids: Iterable[int]) -> dict[int, bytes]:
        sql, wanted = "SELECT id, digest FROM versions WHERE id IN LIST", list(ids)
        return dict(self._db.query(sql, wanted)) if wanted else {}

    def add(self, versions: Sequence[Version]) -> Sequence[int]:
        ids = self._db.new_ids("versions", len(versions))
        self._db.many(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
            [
                (id_, v.digest, compressed(v.facts), compressed(v.links), v.content and compressed(v.content))
                for id_, v in zip(ids, versions, strict=True)
            ],
        )
        return ids
