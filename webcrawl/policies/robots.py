"""What an origin's robots.txt permits (RFC 9309)."""

import re
from collections.abc import Iterator
from functools import cached_property

import msgspec
from protego import Protego

from webcrawl.items import Cause, Reason

MAX_BYTES = 512 << 10  # section 2.5 asks for at least 500 KiB
LIFETIME = 24 * 3600  # section 2.4


FORBIDDEN = Cause("robots", "forbidden by robots.txt", Reason.FORBIDDEN)
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|di[sa]{1,4}l{1,2}[oa]w)|site-?maps?"
    r"|crawl[- ]delay|request[- ]rate)(?:\s*:|\s)\s*(?P<value>[^#]*)",
    re.IGNORECASE,
)


class RobotsFile(msgspec.Struct, array_like=True):
    """What is stored with the run, so that a resumed run or another worker need not ask again."""

    status: int = 0
    body: bytes = b""
    url: str = ""  # that gave it, after any redirects
    refusal: Cause | None = None


def only_directives(body: bytes) -> bytes:
    return b"\n".join(line for line in body.splitlines() if _LINE.match(line.decode("utf-8-sig", "replace")))


def _for_protego(body: bytes, token: str) -> Iterator[str]:
    """Protego takes any agent that begins as ours does for us, and lets an unknown line end a group (2.2.4)."""
    lines = re.split(r"\r\n?|\n", body[:MAX_BYTES].decode("utf-8-sig", "replace"))
    if len(body) > MAX_BYTES:
        lines.pop()  # half of "Disallow: /private" would forbid everything
    for match in filter(None, map(_LINE.match, lines)):
        if match["agent"]:
            name = _product(match["value"])
            yield f"User-agent: {name if name in ('*', token) else '-'}"
        else:
            yield _keep_escapes(match[0]) if match["rule"] else match[0]


def _product(agent: str) -> str:
    """Section 2.2.1: the token of `webcrawl/0.1.0` is `webcrawl`."""
    name = re.search(r"[\w-]+", re.sub(r"^\*\s.*", "", agent))
    return name[0].lower() if name else "*" if agent.startswith("*") else ""


def _keep_escapes(text: str) -> str:
    """Protego would take an escaped ?, & or = for the delimiter itself (2.2.2)."""
    return re.sub("%(3[FfDd]|26)", lambda match: f"%25{match[1].upper()}", text) if "%" in text else text


class Rules:
    def __init__(self, body: bytes = b"", token: str = "", *, refusal: Cause | None = None) -> None:
        """With a `refusal`, robots.txt could not be had and nothing may be fetched."""
        self.blanket = refusal
        self._token = _product(token)
        self._parser = Protego.parse("\n".join(_for_protego(body, self._token))) if body else None

    def refusal(self, url: str) -> Cause | None:
        if self._parser and not self._parser.can_fetch(_keep_escapes(url.partition("#")[0]), self._token):
            return FORBIDDEN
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
