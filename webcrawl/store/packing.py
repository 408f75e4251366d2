"""A version's parts as bytes: MessagePack and, if that is long, Zstandard."""

import threading
from collections.abc import Callable, Container
from functools import cache
from typing import Any, TypeVar

import msgspec
import zstandard

from webcrawl.items import Link

_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"  # no packed list or map starts so
_WORTH_COMPRESSING = 500  # bytes
_SHORT = 2000  # for such a part, the entropy coder's tables cost much time and save little room

_Part = TypeVar("_Part", bound=msgspec.Struct)


class _Contexts(threading.local):
    """The standard library makes a context for each frame, which takes as long as decompressing it."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.compress_short = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


class _Target(msgspec.Struct, gc=False):
    url: str


class _OrdinaryLink(_Target, forbid_unknown_fields=True, gc=False):
    """A click that is followed. Any other link has a field that this lacks."""

    text: msgspec.Raw = msgspec.Raw()
    position: msgspec.Raw = msgspec.Raw()


_contexts = _Contexts()
encode = msgspec.msgpack.Encoder().encode
decode_fields = msgspec.msgpack.Decoder(dict[str, Any]).decode
_split_links = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_decode_ordinary = msgspec.msgpack.Decoder(list[_OrdinaryLink]).decode


def compressed(packed: bytes) -> bytes:
    if len(packed) <= _WORTH_COMPRESSING:
        return packed
    return _contexts.compress(packed) if len(packed) > _SHORT else _contexts.compress_short(packed)


def expanded(stored: bytes) -> bytes:
    return _contexts.decompress(stored) if stored.startswith(_ZSTD_FRAME) else stored


def decode_links(packed: bytes, kind: type[_Part]) -> list[_Part]:
    """`kind` is Link, or a struct with a few of its fields, which is quicker."""
    return _decoder_of_list(kind)(packed) if packed else []


def links_to(packed: bytes, urls: Container[str]) -> list[Link]:
    pairs = zip(decode_links(packed, _Target), _split_links(packed), strict=True) if packed else ()
    return decode_links(encode([link for target, link in pairs if target.url in urls]), Link)


@cache
def _decoder_of_list(kind: Any) -> Callable[[bytes], list[Any]]:
    return msgspec.msgpack.Decoder(list[kind]).decode


def plain_targets(packed: bytes) -> list[str] | None:
    """Where they lead, if all are ordinary links that are followed. It is the quickest."""
    try:
        return [link.url for link in _decode_ordinary(packed)]
    except msgspec.ValidationError:
        return None
