"""Undoes a response's Content-Encoding, as leniently as a browser does."""

import re
import zlib

import brotli
import zstandard

from webcrawl.transport.failures import LastingError

_GZIP = b"\x1f\x8b"
_SLICE = 512  # bytes of Zstandard, which give at most 16 MB
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def decode(body: bytes, content_encoding: str, limit: int, *, may_be_part: bool = False) -> bytes:
    """Little more than `limit` bytes of the result, whatever it would grow to."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        if not body or len(body) > limit:
            break
        try:
            body = _undo(coding, body, limit + 1, may_be_part)
        except MemoryError:
            raise
        except Exception:  # each library has errors of its own
            raise LastingError(f"the body is not compressed as it says ({coding[:20]})") from None
    return body


def _undo(coding: str, data: bytes, most: int, may_be_part: bool) -> bytes:
    if coding in ("gzip", "x-gzip"):
        body, data = _inflate(data, 16 + zlib.MAX_WBITS, most, may_be_part)
        while data.startswith(_GZIP) and len(body) < most:  # anything else that follows is ignored
            more, data = _inflate(data, 16 + zlib.MAX_WBITS, most - len(body), may_be_part)
            body += more
        return body
    if coding == "deflate":  # some servers leave out zlib's header
        return _inflate(data, zlib.MAX_WBITS if data[0] & 0xF == 8 else -zlib.MAX_WBITS, most, may_be_part)[0]
    if coding in ("br", "zstd"):
        body, has_ended = (_unbrotli if coding == "br" else _unzstd)(data, most)
        if not (has_ended or (body and (may_be_part or len(body) >= most))):
            raise ValueError
        return body
    if coding != "identity" and _BINARY.search(data, 0, 512):  # otherwise it is a mistake, such as "utf-8"
        raise ValueError
    return data


def _inflate(data: bytes, window: int, most: int, may_be_part: bool) -> tuple[bytes, bytes]:
    stream = zlib.decompressobj(window)
    body = stream.decompress(data, most)
    # Some servers leave off the checksum at the end, and browsers do not mind.
    is_enough = may_be_part or len(body) >= most or b"</html" in body[-500:].lower()
    if not (stream.eof or (body and is_enough)):
        raise ValueError
    return body, stream.unused_data


def _unbrotli(data: bytes, most: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=min(most, 1 << 40)), stream.is_finished()


def _unzstd(data: bytes, most: int) -> tuple[bytes, bool]:
    """The library cannot limit its output, so it is given little at a time. A body may have several frames."""
    frames, body = zstandard.ZstdDecompressor(), bytearray()
    stream = frames.decompressobj()
    for start in range(0, len(data), _SLICE):
        part = data[start : start + _SLICE]
        while part and len(body) < most:
            stream = frames.decompressobj() if stream.eof else stream
            body += stream.decompress(part)
            part = stream.unused_data
    return bytes(body), stream.eof
