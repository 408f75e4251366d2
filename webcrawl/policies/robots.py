"""What an origin's robots.txt permits (RFC 9309)."""

from dataclasses import dataclass
from functools import cached_property

from protego import Protego

from webcrawl.items import Outcome

MAX_BYTES = 512 << 10  # section 2.5 asks for at least 500 KiB
LIFETIME = 24 * 3600  # section 2.4


@dataclass(frozen=True)
class Refusal:
    outcome: Outcome
    detail: str


_FORBIDDEN = Refusal("robots", "forbidden by robots.txt")


class Rules:
    def __init__(self, body: bytes = b"", token: str = "", *, refusal: Refusal | None = None) -> None:
        """With a `refusal`, robots.txt could not be had and nothing may be fetched."""
        self.blanket = refusal
        self._token = token
        self._parser = Protego.parse(body.decode("utf-8-sig", "replace")) if body else None

    def refusal(self, url: str) -> Refusal | None:
        if self._parser and not self._parser.can_fetch(url, self._token):
            return _FORBIDDEN
        return self.blanket

    @cached_property
    def delay(self) -> float:
        if not self._parser:
            return 0.0
        rate = self._parser.request_rate(self._token)
        return max(
            self._parser.crawl_delay(self._token) or 0.0, rate.seconds / rate.requests if rate else 0.0
        )

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parser.sitemaps) if self._parser else []
