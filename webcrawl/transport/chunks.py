"""Reframes a chunked body as strictly as aiohttp wants it. Browsers accept bare line feeds and stray output."""

import re

_SIZE = re.compile(rb"([0-9a-fA-F]{1,15})[ \t]*(?:;.*)?", re.DOTALL)
_LONGEST_LINE = 16 << 10  # as Chromium


class Chunks:
    def __init__(self) -> None:
        self._line = b""  # the start of one that has not ended yet
        self._left = 0  # of the current chunk's data
        self._is_in_trailer = False
        self.is_over = False
        self.has_stray_output = False

    def reframe(self, data: bytes) -> bytes:
        """What cannot be understood is passed on as it is, for the parser to refuse."""
        data, self._line, at, parts = self._line + data, b"", 0, []
        while at < len(data) and not self.is_over:
            if self._left:
                parts.append(part := data[at : at + self._left])
                at, self._left = at + len(part), self._left - len(part)
                if not self._left:
                    parts.append(b"\r\n")
            elif (end := data.find(b"\n", at)) >= 0:
                parts.append(self._take_line(data[at:end].removesuffix(b"\r")))
                at = end + 1
            else:
                self._line, at = data[at:], len(data)
        if len(self._line) > _LONGEST_LINE:
            return b"".join([*parts, b"too long\r\n"])
        self.has_stray_output |= at < len(data)
        return b"".join(parts)

    def _take_line(self, line: bytes) -> bytes:
        if self._is_in_trailer:
            self.is_over = not line
            return b"0\r\n\r\n" if self.is_over else b""
        if not (size := _SIZE.fullmatch(line)):
            return b"not a size\r\n" if line else b""  # an empty line ends a chunk's data
        self._left = int(size[1], 16)
        self._is_in_trailer = not self._left
        return b"%x\r\n" % self._left if self._left else b""
