"""What the download handler tells an archive."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from scrapy import Request

# Why a body is not whole, in the words of WARC-Truncated.
Truncation = Literal["", "length", "time", "disconnect", "unspecified"]


class Transfer(msgspec.Struct, kw_only=True):
    """A request and its answer as they were on the wire, secrets included."""

    request: Request
    request_headers: Sequence[tuple[bytes, bytes]]
    protocol: str
    status: int
    reason: str
    headers: Sequence[tuple[bytes, bytes]]
    body: bytes  # still in its Content-Encoding, but no longer in chunks
    truncated: Truncation
    address: str  # of the server, or of the proxy
