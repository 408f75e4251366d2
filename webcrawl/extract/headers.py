"""Reads the headers of a response."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote_from_bytes

from scrapy.http import Response

from webcrawl.urls.resolve import resolve

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_SENDABLE = re.compile(r"[ -~]{1,500}")
_PRINTABLE = bytes(range(0x20, 0x7F))


def header(response: Response, name: bytes) -> str:
    """`name` is in Title-Case, as Scrapy keeps it."""
    values: list[bytes] | None = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else ""


def redirect_target(response: Response) -> str | None:
    """The URL as it would be requested, with any fragment."""
    location = header(response, b"Location")
    if response.status not in REDIRECTS or not location:
        return None
    # Browsers escape a header's bytes as they are, whatever their charset.
    return resolve(quote_from_bytes(location.encode("latin-1"), _PRINTABLE), response.url)


def sets_cookie(response: Response) -> bool:
    return dict.__contains__(response.headers, b"Set-Cookie")


def http_date(value: str) -> float | None:
    try:
        parts = parsedate_tz(value)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError):
        return None


def retry_after(response: Response) -> float:
    """Seconds to wait (RFC 9110, 10.2.3). A date counts from the server's clock, which may be off."""
    value = header(response, b"Retry-After")
    whole, _, fraction = value.strip().partition(".")
    if whole.isdecimal():
        return float(whole[:12]) + bool(fraction.strip("0"))
    until = http_date(value)
    return max(until - (http_date(header(response, b"Date")) or time.time()), 0.0) if until else 0.0


def validators(response: Response) -> tuple[str, str]:
    """ETag and Last-Modified, if they can be sent back."""
    etag, modified = (header(response, name) for name in (b"Etag", b"Last-Modified"))
    return etag * bool(_SENDABLE.fullmatch(etag)), modified * bool(_SENDABLE.fullmatch(modified))
