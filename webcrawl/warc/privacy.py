"""Keeps cookies and credentials out of an archive, which is made to be handed on."""

from collections.abc import Iterable

from webcrawl.options.secrets import Secrets
from webcrawl.signatures.secrets import holds_secret, is_secret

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
        self._words = secrets.words

    def public(self, headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
        """In Latin-1, which keeps every byte."""
        return [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in headers
            if not self._is_private(name.decode("latin-1").lower(), value)
        ]

    def has_secret(self, data: bytes) -> bool:
        return holds_secret(data, self._words)

    def _is_private(self, name: str, value: bytes) -> bool:
        if name.startswith(_PUBLIC):
            return False
        return (
            is_secret(name, value.decode("latin-1"), is_header=True)
            or name in self._granted
            or self.has_secret(value)
        )
