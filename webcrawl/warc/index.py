"""Finds the newest answer for each URL in a set of WARC files."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from warcio import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from webcrawl.errors import UsageError
from webcrawl.policies.politeness import RATE_LIMITS
from webcrawl.urls.resolve import as_requested, resolve

logger = logging.getLogger(__name__)


class RecordPlace(NamedTuple):
    """Where a response or a revisit record lies."""

    file: Path
    offset: int
    date: str
    status: int  # 0 in a revisit without a head
    digest: str
    is_truncated: bool
    is_revisit: bool


class ArchiveIndex:
    def __init__(self, files: Iterable[Path], canonical: Callable[[str], str]) -> None:
        self._canonical = canonical
        self._newest: dict[str, RecordPlace] = {}
        self._pages: dict[str, RecordPlace] = {}  # the newest 2xx response, which a 304 confirms
        self._bodies: dict[str, RecordPlace] = {}  # by digest
        self._archived_as: dict[str, str] = {}  # canonical form: a URL that is archived
        for file in files:
            for url, place in _answers(file):
                self._add(url, place)

    def __bool__(self) -> bool:
        return bool(self._newest)

    def find(self, url: str) -> tuple[RecordPlace, RecordPlace] | None:
        """The records with its head and with its body."""
        url = as_requested(url)
        if url not in self._newest:
            canonical = self._canonical(url)
            url = canonical if canonical in self._newest else self._archived_as.get(canonical, "")
        head = self._newest.get(url)
        if not (head and head.is_revisit):
            return head and (head, head)
        body = self._pages.get(url)
        if head.digest and not (body and body.digest == head.digest):
            body = self._bodies.get(head.digest) or (body if head.status == 304 else None)
        return body and (body if head.status in (0, 304) else head, body)

    def _add(self, url: str, place: RecordPlace) -> None:
        _keep_newer(self._newest, url, place)
        if not place.is_revisit:
            _keep_newer(self._bodies, place.digest, place)
            if place.status < 300:
                _keep_newer(self._pages, url, place)
        canonical = self._canonical(url)
        # One form of a URL often redirects to another, and the page is at the last.
        if canonical != url and (canonical not in self._archived_as or place.status // 100 != 3):
            self._archived_as[canonical] = url


def _keep_newer(places: dict[str, RecordPlace], key: str, place: RecordPlace) -> None:
    if key not in places or _worth(place) >= _worth(places[key]):
        places[key] = place


def _worth(place: RecordPlace) -> tuple[bool, bool, str]:
    """An answer beats a newer passing failure, and a whole body beats a part of a newer one."""
    return place.status < 500 and place.status not in RATE_LIMITS, not place.is_truncated, place.date


def _answers(file: Path) -> Iterator[tuple[str, RecordPlace]]:
    """To GET requests. Either record of a pair may come first, and either may name the other."""
    found: list[tuple[set[str], str, RecordPlace]] = []
    not_get: set[str] = set()
    try:
        with file.open("rb") as stream:
            for record in (records := ArchiveIterator(stream)):
                field = record.rec_headers.get_header
                ids = {field("WARC-Record-ID"), field("WARC-Concurrent-To")} - {None}
                if (
                    record.rec_type == "request"
                    and record.http_headers
                    and record.http_headers.protocol != "GET"
                ):
                    not_get |= ids
                elif record.rec_type in ("response", "revisit"):
                    url = resolve(field("WARC-Target-URI", ""), "file:///")
                    if url and (place := _place(file, record, records.get_record_offset())):
                        found.append((ids, as_requested(url), place))
                records.read_to_end()
                if record.length is None or record.raw_stream.tell() < record.length:
                    raise ArchiveLoadFailed("its last record is cut off")
    except OSError as error:
        raise UsageError(f"source: cannot read {file}: {error.strerror or error}.") from None
    except (ArchiveLoadFailed, AttributeError) as error:  # the second is warcio's for a head that is cut off
        if "non-chunked gzip" in str(error):
            raise UsageError(f"source: {file} is compressed as a whole. Unpack it with gunzip.") from None
        logger.warning("%s is damaged, or no WARC file. Answers read from it: %d.", file, len(found))
    return ((url, place) for ids, url, place in found if not_get.isdisjoint(ids))


def _place(file: Path, record: Any, offset: int) -> RecordPlace | None:
    """Call it when the record has been read to its end. None if it cannot stand for its URL."""
    field, is_revisit = record.rec_headers.get_header, record.rec_type == "revisit"
    code = record.http_headers.get_statuscode() if record.http_headers else ""
    status = int(code) if code.isdecimal() and len(code) == 3 else 0
    is_torn = record.length is None or record.raw_stream.tell() < record.length
    if is_torn or status == 206 or (not is_revisit and (status < 200 or status == 304)):
        return None
    date, digest = field("WARC-Date", "").removesuffix("Z"), field("WARC-Payload-Digest", "")
    # Some crawlers mark every revisit as truncated.
    is_truncated = not is_revisit and bool(field("WARC-Truncated") or field("WARC-Segment-Number"))
    return RecordPlace(file, offset, date, status, digest, is_truncated, is_revisit)
