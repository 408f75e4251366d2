"""Makes WARC 1.1 records of each transfer."""

from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any

from scrapy.http import Response
from warcio import StatusAndHeaders, WARCWriter

from webcrawl import __version__
from webcrawl.extract.headers import validators
from webcrawl.plan import Plan
from webcrawl.store.captures import Capture, Captures
from webcrawl.transport.transfer import Transfer
from webcrawl.urls.hosts import after_origin
from webcrawl.urls.resolve import as_requested
from webcrawl.warc.files import WarcFiles
from webcrawl.warc.privacy import Privacy

_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def compute_headers_buffer(self, header_filter: object = None) -> None:
        """warcio would percent-encode a whole header for one byte beyond ASCII, which breaks a Location."""
        self.headers_buff = self.to_bytes(encoding="latin-1")


class ArchiveWriter:
    def __init__(self, plan: Plan, captures: Captures, folder: Path, run: int, max_size: int) -> None:
        self._plan = plan
        self._captures = captures
        self._privacy = Privacy(plan.secrets)
        self._warcio = WARCWriter(None, gzip=False, warc_version="1.1")
        self.files = WarcFiles(folder, run, max_size, self._info)
        captures.files = self.files.names

    def write(self, transfer: Transfer) -> None:
        target, is_get = as_requested(transfer.request.url), transfer.request.method == "GET"
        url, is_ok = self._plan.canonical(target), 200 <= transfer.status < 300
        record = self._response(target, transfer)
        field = record.rec_headers.get_header
        is_whole = is_get and not transfer.truncated
        may_repeat = is_whole and (transfer.status == 304 or (is_ok and transfer.body))
        original = self._captures.get(url, is_ok=True) if may_repeat else None
        if original and is_ok and original.digest != field("WARC-Payload-Digest"):
            original = None
        records = self._revisit(record, original, is_confirmed=not is_ok) if original else [record]
        self.files.append(*map(self._bytes, [*records, self._request(target, transfer, records[0])]))
        if is_whole and transfer.status != 304:
            etag, modified = validators(Response(target, headers=transfer.headers)) if is_ok else ("", "")
            ids = field("WARC-Record-ID"), target, field("WARC-Date"), field("WARC-Payload-Digest")
            capture = original or Capture(self.files.name, *ids, "", "")
            self._captures.put(url, capture._replace(etag=etag, last_modified=modified), is_ok=is_ok)

    def _response(self, target: str, transfer: Transfer) -> Any:
        # The body is no longer in chunks, and a reader would be misled by the header that says so.
        headers = [
            (f"X-Crawler-{name}" if name.lower() == "transfer-encoding" else name, value)
            for name, value in self._privacy.public(transfer.headers)
        ]
        is_told = transfer.reason.isascii() and transfer.reason.strip("-")
        reason = transfer.reason if is_told else responses.get(transfer.status, "-")
        fields = {"WARC-IP-Address": transfer.address, "WARC-Truncated": transfer.truncated}
        head = _Head(f"{transfer.status} {reason}", headers, transfer.protocol)
        return self._record("response", target, head, transfer.body, fields)

    def _revisit(self, response: Any, original: Capture, *, is_confirmed: bool) -> list[Any]:
        """pywb would replay the head of a 304 as a blank page, so that goes into a metadata record."""
        target, head = response.rec_headers.get_header("WARC-Target-URI"), response.http_headers
        revisit = self._warcio.create_revisit_record(
            *(target, original.digest, original.target, original.date),
            http_headers=None if is_confirmed else head,
            warc_headers_dict={"WARC-Refers-To": original.record},
        )
        if not is_confirmed:
            return [revisit]
        revisit.rec_headers.replace_header("WARC-Profile", _NOT_MODIFIED)
        said = _Head("", [("status", head.statusline), *head.headers]).to_bytes()
        return [revisit, self._record("metadata", target, None, said, _beside(revisit))]

    def _request(self, target: str, transfer: Transfer, response: Any) -> Any:
        request, fields = transfer.request, _beside(response)
        line = f"{request.method} {after_origin(target)} HTTP/1.1"
        head = _Head(line, self._privacy.public(transfer.request_headers), is_http_request=True)
        if self._privacy.has_secret(request.body):
            return self._record("request", target, head, b"", fields | {"WARC-Truncated": "unspecified"})
        return self._record("request", target, head, request.body, fields)

    def _record(self, kind: str, target: str, head: _Head | None, body: bytes, fields: dict[str, Any]) -> Any:
        given = {name: value for name, value in fields.items() if value}
        return self._warcio.create_warc_record(
            target, kind, BytesIO(body), len(body), warc_headers_dict=given, http_headers=head
        )

    def _info(self, name: str) -> bytes:
        fields = {
            "software": f"webcrawl/{__version__}",
            "format": "WARC File Format 1.1",
            "isPartOf": self._plan.starts.name,
            "robots": "obey" if self._plan.limits.obey_robots else "ignore",
            "http-header-user-agent": self._plan.politeness["USER_AGENT"],
        }
        return self._bytes(self._warcio.create_warcinfo_record(name, fields))

    @staticmethod
    def _bytes(record: Any) -> bytes:
        WARCWriter(buffer := BytesIO(), gzip=False).write_record(record)
        return buffer.getvalue()


def _beside(record: Any) -> dict[str, str]:
    """The fields that tie another record to this one."""
    field = record.rec_headers.get_header
    return {"WARC-Date": field("WARC-Date"), "WARC-Concurrent-To": field("WARC-Record-ID")}
