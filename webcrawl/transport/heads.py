"""Browsers skip a header line that is ill-formed, where aiohttp would lose the page."""

import re

MAX_HEAD = 256 << 10  # as Chromium
CHUNKED = -1

_NAME = rb"[\w!#$%&'*+.^`|~-]+"
_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP/([\d.]+) +(\d\d\d)", re.IGNORECASE)
_LINE = re.compile(rb"(%s)[ \t]*:(.*)" % _NAME, re.DOTALL)
_FINE = re.compile(rb"HTTP/1\.[01] [245]\d\d [ -~]*\r\n(?:%s:[ -~]*\r\n)*\r\n" % _NAME)
_FRAMING = re.compile(rb"\n(?:content-length: *(\d+\r)?|transfer-encoding:)")


def mend_head(data: bytes) -> tuple[bytes, bytes, int | None] | None:
    """Return a well-formed head, what follows it, and the size of the body if the head states it, or CHUNKED.

    None if more must come first. What is not HTTP is left as it is.
    """
    if fine := _FINE.match(data):
        lengths = _FRAMING.findall(head := fine[0].lower())
        if not lengths or (len(lengths) == 1 and (lengths[0] or b"\ntransfer-encoding: chunked\r" in head)):
            return fine[0], data[fine.end() :], _body_size(head, lengths)
    data = data.lstrip(b"\r\n")
    end = _END.search(data, 0, MAX_HEAD)
    if end is None:
        return None if len(data) < MAX_HEAD and b"HTTP/".startswith(data[:5].upper()) else (data, b"", None)
    status = _STATUS.match(data)
    if status is None:
        return data, b"", None
    if status[2].startswith(b"1"):  # such as 103 Early Hints: the real head follows
        return (
            mend_head(data[end.end() :])
            if data.count(b"HTTP/1", 0, MAX_HEAD) < 100
            else (b"refused", b"", None)
        )
    fields = _fields(data[: end.start()].translate(None, b"\0\r").split(b"\n")[1:])
    status_line = b"HTTP/1.%d %s -" % (status[1] != b"1.0", status[2])
    head = b"\r\n".join([status_line, *map(b": ".join, fields), b"", b""])
    return head, data[end.end() :], _body_size(head, _FRAMING.findall(head.lower()))


def _body_size(head: bytes, lengths: list[bytes]) -> int | None:
    if head[9:12] in (b"204", b"304"):
        return 0
    if not lengths:
        return None
    return int(lengths[0][:19]) if lengths[0] else CHUNKED


def _fields(lines: list[bytes]) -> list[tuple[bytes, bytes]]:
    fields: list[tuple[bytes, bytes]] = []
    for line in lines:
        if fields and line.startswith((b" ", b"\t")):
            fields[-1] = fields[-1][0], fields[-1][1] + b" " + line.strip()
        elif match := _LINE.match(line):
            fields.append((match[1].title(), match[2].strip()))
    values = (value.partition(b",")[0].strip() for name, value in fields if name == b"Content-Length")
    framing = [(b"Content-Length", value) for value in values if value.isdigit()][:1]  # of "N, N" too
    if any(name == b"Transfer-Encoding" and b"chunked" in value.lower() for name, value in fields):
        framing = [(b"Transfer-Encoding", b"chunked")]  # which wins: RFC 9112, 6.3
    return [field for field in fields if field[0] not in (b"Content-Length", b"Transfer-Encoding")] + framing
