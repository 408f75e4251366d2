"""The start URLs, and the name that a crawl takes from them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from ada_url import URL

from webcrawl.errors import UsageError
from webcrawl.options import Options
from webcrawl.options.moves import Move, read_moves
from webcrawl.options.start_file import read_start_file
from webcrawl.system import is_legal_name
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import as_requested, from_address_bar
from webcrawl.urls.routes import route_of


@dataclass(frozen=True)
class Starts:
    urls: list[str]  # as they are requested
    name: str
    logins: dict[str, tuple[str, str]] = field(repr=False)  # origin: user and password, from user:pass@
    moves: list[Move]


def read_starts(options: Options, declared: Sequence[str] = ()) -> Starts:
    """`declared` are a subclass's `start_urls`, which count when no option gives any."""
    addresses = [typed_url("the start URL", options.start_url)] if options.start_url else []
    if options.start_file:
        addresses += read_start_file(options.start_file)
    moves = read_moves(options.moves, addresses[0].href if addresses else "") if options.moves else []
    # Beside moves, a start URL only says which site the paths are on, and may bring its login.
    moved = list(dict.fromkeys(url for move in moves for url in (move.old, move.new)))
    addresses = addresses or [typed_url("start_urls", url) for url in declared]
    if not (addresses or moved):
        raise UsageError("say where to start: -a start_url=https://example.com/ or -a start_file=FILE.")
    urls = [requested(address) + (route_of(address.href) if options.render else "") for address in addresses]
    logins = {
        origin_of(url): (unquote(address.username), unquote(address.password))
        for url, address in zip(urls, addresses, strict=True)
        if address.username or address.password
    }
    listing = options.moves or options.start_file
    return Starts(moved or urls, _slug(listing.name) if listing else crawl_name(urls[0]), logins, moves)


def typed_url(option: str, typed: str) -> URL:
    try:
        return from_address_bar(typed)
    except ValueError as error:
        raise UsageError(f"{option}: {error}. Type an address such as https://example.com/.") from None


def requested(address: URL) -> str:
    return as_requested(address.href)


def crawl_name(url: str) -> str:
    rest = Canonicalizer()(url).partition("://")[2]
    if rest.index("/") == len(rest) - 1 and len(rest) < 50:
        return _slug(rest)
    # Different paths may share a slug.
    return f"{_slug(rest)[:44]}-{hashlib.sha256(rest.encode()).hexdigest()[:6]}"


def _slug(text: str) -> str:
    slug = re.sub(r"[^\w.-]+", "-", text).strip("-.") or "crawl"
    return slug if is_legal_name(slug) else f"_{slug}"
