"""A version's parts as bytes: MessagePack and, if that is long, Zstandard."""

import threading
from typing import Any

import msgspec
import zstandard

from webcrawl.items import Link

_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"  # no packed list or map starts so
_WORTH_COMPRESSING = 500  # bytes
_SHORT = 2000  # for such a part, the entropy coder's tables cost much time and save little room


class _Contexts(threading.local):
    """The standard library makes a context for each frame, which takes as long as decompressing it."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.compress_short = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_contexts = _Contexts()
encode = msgspec.msgpack.Encoder().encode
decode_fields = msgspec.msgpack.Decoder(dict[str, Any]).decode
_decode_links = msgspec.msgpack.Decoder(list[Link]).decode


def compressed(packed: bytes) -> bytes:
    if len(packed) <= _WORTH_COMPRESSING:
        return packed
    return _contexts.compress(packed) if len(packed) > _SHORT else _contexts.compress_short(packed)


def expanded(stored: bytes) -> bytes:
    return _contexts.decompress(stored) if stored.startswith(_ZSTD_FRAME) else stored


def decode_links(stored: bytes) -> list[Link]:
    return _decode_links(expanded(stored)) if stored else []
