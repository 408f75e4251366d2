"""Answers every request from WARC files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from warcio import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader

from webcrawl.errors import UsageError
from webcrawl.extract.document import declared_type
from webcrawl.plan import Plan
from webcrawl.sources.source import Source
from webcrawl.transport.body import BodyReader, response_of
from webcrawl.warc.index import ArchiveIndex, RecordPlace


class ArchiveSource(Source):
    def __init__(self, crawler: Crawler, plan: Plan, files: Sequence[Path]) -> None:
        self._reader = BodyReader(crawler, plan)
        self._index = ArchiveIndex(files, plan.canonical)
        if not self._index:
            raise UsageError(f"-a source={plan.options.source}: it holds no HTTP response. Name a WARC file.")

    async def answer(self, request: Request) -> Response:
        found = self._index.find(request.url) if request.method == "GET" else None
        if not found:
            raise IgnoreRequest("not in the archive")
        head, place = found
        with _opened(place) as record:
            headers = _headers(record)
            is_chunked = b"chunked" in (headers.get("Transfer-Encoding") or b"").lower()
            stream = ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream
            if head != place:
                with _opened(head) as revisit:
                    headers = _headers(revisit)
            headers.pop("Retry-After", None)  # that wait is long over
            kind = declared_type((headers.get("Content-Type") or b"").decode("latin-1"))
            body = self._reader.read_stored(
                request, head.status, headers, kind, stream, is_part=place.is_truncated
            )
        return response_of(request, head.status, headers, kind, body)


@contextmanager
def _opened(place: RecordPlace) -> Iterator[Any]:
    try:
        with place.file.open("rb") as file:
            file.seek(place.offset)
            yield next(ArchiveIterator(file))
    except OSError as error:  # which says nothing about the site
        raise IgnoreRequest(f"cannot read {place.file.name}: {error.strerror}") from None


def _headers(record: Any) -> Headers:
    headers = Headers()
    for name, value in record.http_headers.headers:
        headers.appendlist(name.title(), value)
    return headers
