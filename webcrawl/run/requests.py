"""Packs a spider's own requests for the store, as Scrapy's JOBDIR does, but never with a credential."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request, Spider

from webcrawl.options.secrets import is_credential
from webcrawl.store.values import UnstorableError, pack_value, unpack_value

_SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase)|(?:\b|_)(?:pass|pwd?)\b|secret|api.?key|(?:^|(?:access|auth|api|refresh).?)token$|credential",
    re.IGNORECASE,
)
_JSON_NAME = re.compile(r'"([^"]{1,40})"\s*:')
_PLAIN = ("url", "method", "body", "encoding", "priority", "dont_filter", "flags", "cb_kwargs")


def pack_request(request: Request, spider: Spider, secrets: Collection[str]) -> bytes:
    if not type(request).__module__.startswith("scrapy."):
        raise UnstorableError(f"a {type(request).__name__}")
    fields = {name: getattr(request, name) for name in _PLAIN}
    fields |= {"meta": request.meta, "headers": list(dict.items(request.headers))}
    for name in ("callback", "errback"):
        method: Any = getattr(request, name)
        if method and getattr(spider, getattr(method, "__name__", ""), None) != method:
            raise UnstorableError(f"a {name} that is no method of the spider")
        fields[name] = method and method.__name__
    packed = pack_value(fields)
    if _has_credential(request) or holds_secret(packed, secrets):
        raise UnstorableError("a credential")
    return packed


def unpack_request(packed: bytes, spider: Spider) -> Request:
    """Raises AttributeError if the spider has lost its callback since."""
    fields = unpack_value(packed)
    for name in ("callback", "errback"):
        fields[name] = fields[name] and getattr(spider, fields[name])
    return Request(**fields)


def holds_secret(packed: bytes, secrets: Collection[str]) -> bool:
    return any(secret.encode() in packed for secret in secrets if len(secret) > 3)


def _has_credential(request: Request) -> bool:
    url, body = urlsplit(request.url), request.body[:100_000].decode(errors="replace")
    names = [name for name, _ in parse_qsl(f"{url.query}&{body}")] + _JSON_NAME.findall(body)
    return bool(
        request.cookies
        or "@" in url.netloc + str(request.meta.get("proxy"))
        or any(is_credential(name.decode().removeprefix("Proxy-")) for name in request.headers)
        or any(_SECRET_NAME.search(str(name)) for name in (*names, *request.meta, *request.cb_kwargs))
    )
