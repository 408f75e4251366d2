"""Notes where a page has written a link, and how."""

import re
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import unquote_plus

from turbohtml import Element

from webcrawl.extract.text import one_line, without_controls
from webcrawl.items import Occurrence, Position
from webcrawl.signatures.secrets import MASK, is_secret

_LOGIN = re.compile(r"^(\s*(?:[a-z][\w+.-]*:[/\\]*|[/\\]{2,}))[^/\\?#]*@", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&;#])([^=?&;#]*)=([^&;#]+)")


def occurrence_of(
    element: Element, href: str, text: str, position: Position, secrets: frozenset[str]
) -> Occurrence:
    rel = element.attr("rel")
    return Occurrence(
        as_written(href, secrets),
        without_secrets(text, secrets) if secrets else text,
        element.source_line,
        position,
        one_line(rel).lower() if rel else "",
    )


def as_written(href: str, secrets: frozenset[str]) -> str:
    if secrets or "=" in href or "@" in href:
        href = _masked(href, secrets)
    return href if href.isprintable() else without_controls(href)


@lru_cache(maxsize=1024)
def _masked(href: str, secrets: frozenset[str]) -> str:
    def mask(found: re.Match[str]) -> str:
        return f"{found[1]}={MASK}" if is_secret(unquote_plus(found[1]), found[2]) else found[0]

    return without_secrets(_PARAMETER.sub(mask, _LOGIN.sub(rf"\1{MASK}@", href)), secrets)


def without_secrets(text: str, secrets: Collection[str]) -> str:
    """A page may repeat the crawl's own password or token."""
    for word in sorted(secrets, key=len, reverse=True):
        text = text.replace(word, MASK)
    return text
