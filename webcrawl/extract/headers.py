"""Reads the headers of a response."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache
from urllib.parse import quote_from_bytes

from webcrawl.extract.response import Response
from webcrawl.urls.resolve import resolve

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_SENDABLE = re.compile(r"[ -~]{1,500}")
_STAND_INS = {byte: 0xF700 + byte for byte in range(0x80, 0x100)}
_PRINTABLE = bytes(range(0x20, 0x7F))


def values_of(response: Response, name: bytes) -> list[bytes]:
    """Scrapy keeps each header's name in the case in which it was given."""
    name = name.lower()
    for given, values in dict.items(response.headers):
        if given.lower() == name:
            return values
    return []


def header(response: Response, name: bytes) -> str:
    values = values_of(response, name)
    return values[-1].decode("latin-1") if values else ""


def redirect_target(response: Response) -> str | None:
    """The URL as it would be requested, with any fragment."""
    location = header(response, b"Location")
    if response.status not in REDIRECTS or not location:
        return None
    if "#" in response.url and "#" not in location:  # RFC 9110, 10.2.2: it inherits the fragment
        location += response.url[response.url.index("#") :]
    # Browsers escape a header's bytes as they are, whatever their charset.
    return resolve(quote_from_bytes(location.encode("latin-1"), _PRINTABLE), response.url)


def sets_cookie(response: Response) -> bool:
    return bool(values_of(response, b"Set-Cookie"))


@lru_cache(maxsize=256)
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


def robots_tag(response: Response) -> str:
    return b"\n".join(values_of(response, b"X-Robots-Tag")).decode("latin-1")


def validators(response: Response) -> tuple[str, str]:
    """ETag and Last-Modified, if they can be sent back."""
    etag, modified = header(response, b"Etag"), header(response, b"Last-Modified")
    # RFC 9110, 8.8.2.2: the page may change again within that second, or the date is just the clock's.
    if (http_date(modified) or 0) >= (http_date(header(response, b"Date")) or float("inf")):
        modified = ""
    return (etag if _SENDABLE.fullmatch(etag) else ""), (modified if _SENDABLE.fullmatch(modified) else "")


def as_text(value: bytes) -> str:
    """For libraries that take a header as UTF-8 text: bytes beyond ASCII become private-use characters."""
    return value.decode() if value.isascii() else value.decode("latin-1").translate(_STAND_INS)


def as_bytes(encoded: bytes) -> bytes:
    """Undoes `as_text` in what such a library has written."""
    if encoded.isascii():
        return encoded
    return re.sub(rb"\xef[\x9e\x9f].", lambda match: bytes([ord(match[0].decode()) & 0xFF]), encoded)
