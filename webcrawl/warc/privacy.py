"""Keeps cookies and credentials out of an archive, which is made to be handed on."""

import re
from collections.abc import Iterable

from webcrawl.options.secrets import Secrets, is_credential

_SHORTEST = 6  # a shorter secret, such as the 1 of "X-Preview: 1", is in many headers by chance
# A page's script may send a token that the crawl was never told, in a header with any name.
_TOKEN_NAME = re.compile("jwt|[cx]srf")
_TOKEN_VALUE = re.compile(rb"^(?i:bearer) |\beyJ[\w-]+\.eyJ")  # the second is how a JWT begins
_PUBLIC = (
    "host",
    "location",  # it is a URL, which the next record would show anyway
    "content-type",
    "content-length",
    "content-encoding",
    "user-agent",
    "accept",
    "access-control-",
)


class Privacy:
    def __init__(self, secrets: Secrets) -> None:
        self._granted = {name.lower() for headers in secrets.headers.values() for name in headers}
        self._words = [word.encode() for word in secrets.words if len(word) >= _SHORTEST]

    def public(self, headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
        """In Latin-1, which keeps every byte."""
        return [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in headers
            if not self._is_private(name.decode("latin-1").lower(), value)
        ]

    def has_secret(self, data: bytes) -> bool:
        return any(word in data for word in self._words)

    def _is_private(self, name: str, value: bytes) -> bool:
        if name.startswith(_PUBLIC):
            return False
        if _TOKEN_NAME.search(name) or _TOKEN_VALUE.search(value):
            return True
        return is_credential(name.removeprefix("proxy-")) or name in self._granted or self.has_secret(value)
