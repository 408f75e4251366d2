"""Packs a spider's own requests for the store, as Scrapy's JOBDIR does, but never with a credential."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from itemadapter import ItemAdapter
from scrapy import FormRequest, Request, Spider
from scrapy.http import JsonRequest

from webcrawl.errors import CrawlError
from webcrawl.signatures.secrets import holds_secret, is_secret
from webcrawl.store.values import UnstorableError, pack_value, unpack_value

_CHANGING_NAME = re.compile(r"token|[cx]srf|nonce|^__", re.IGNORECASE)  # as ASP.NET's __VIEWSTATE
_JSON_NAME = re.compile(r'"([^"]{1,40})"\s*:')
_JSON_PAIR = re.compile(r'"([^"]{1,40})"\s*:\s*("(?:[^"\\]|\\.)*"|[^{}"]*)')
_PART_NAME = re.compile(r'form-data; name="([^"]{1,40})"', re.IGNORECASE)
_CLASSES = {cls.__name__: cls for cls in (Request, FormRequest, JsonRequest)}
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
    packed = pack_value(fields | {"class": type(request).__name__}, exact=True)
    if _has_credential(request) or holds_secret(packed, secrets):
        raise UnstorableError("a credential")
    return packed


def unpack_request(packed: bytes, spider: Spider) -> Request:
    fields = unpack_value(packed)
    for name in ("callback", "errback"):
        if fields[name] and not hasattr(spider, fields[name]):
            raise CrawlError(
                f"a stored request needs the spider's method {fields[name]}, which is gone."
                " Put it back, or start anew with -a resume=no."
            )
        fields[name] = fields[name] and getattr(spider, fields[name])
    return _CLASSES.get(fields.pop("class", ""), Request)(**fields)


def lasting_name(request: Request) -> str:
    """Equal for a request that another process makes again. A form's tokens differ then, and are left out."""
    body = request.body.decode("latin-1")
    if body.startswith(("{", "[")):
        pairs = _JSON_PAIR.findall(body) or [("", body)]
    else:
        pairs = parse_qsl(body, keep_blank_values=True)
    # So are secrets, which could be guessed from a hash of the name.
    kept = [pair for pair in pairs if not (_CHANGING_NAME.search(pair[0]) or is_secret(pair[0]))]
    return f"{request.method} {request.url} {kept}"


def _has_credential(request: Request) -> bool:
    url, body = urlsplit(request.url), request.body[:100_000].decode(errors="replace")
    named = [("", request.url), *parse_qsl(f"{url.query}&{body}")]
    named += [(name, "") for name in _JSON_NAME.findall(body) + _PART_NAME.findall(body)]
    for name, value in _pairs([request.meta, request.cb_kwargs]):
        named.append((name, value if isinstance(value, str) else ""))
    return bool(
        request.cookies
        or "@" in str(request.meta.get("proxy"))
        or any(is_secret(name.decode(), is_header=True) for name in request.headers)
        or any(is_secret(name, value) for name, value in named)
    )


def _pairs(value: Any) -> Iterator[tuple[str, Any]]:
    """Each name with its value, at any depth."""
    if isinstance(value, list | tuple):
        for inner in value:
            yield from _pairs(inner)
    elif ItemAdapter.is_item(value):
        for name, inner in ItemAdapter(value).items():
            yield str(name), inner
            yield from _pairs(inner)
