"""Keeps secrets out of the URLs that are stored and shown."""

import hashlib
import re
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import unquote_plus

from webcrawl.signatures.secrets import MASK, is_random, is_secret, without_secrets

_PARAMETER = re.compile(r"(?<=[?&;])([^=?&;#]*)=([^&;#\s>]{16,})")  # a shorter value is hardly a key
_ANY_PARAMETER = re.compile(r"(?<=[?&;#])([^=?&;#]*)=([^&;#]+)")
_LOGIN = re.compile(r"^(\s*(?:[a-z][\w+.-]*:[/\\]*|[/\\]{2,}))[^/\\?#]*@", re.IGNORECASE)


def masked(url: str, words: Collection[str]) -> str:
    """Mask these words, and long values that are named like a secret. A short hash keeps two such URLs apart."""

    def mask(found: re.Match[str]) -> str:
        is_harmless = found[2].startswith(MASK) or not is_random(found[2])
        return (
            f"{found[1]}={_mask(found[2])}"
            if is_secret(unquote_plus(found[1]), found[2]) and not is_harmless
            else found[0]
        )

    for word in words:
        if word in url:
            # A password such as "admin" or "2024" may well be a name in a path.
            is_plain = len(word) < 12 and (word.isalpha() or word.isdigit())
            at = url.find("?") if is_plain else url.find("/", 8)
            url = url if at < 0 else url[: at + 1] + without_secrets(url[at + 1 :], [word])
    return _PARAMETER.sub(mask, url) if "?" in url else url


def _mask(value: str) -> str:
    return MASK + hashlib.sha256(value.encode()).hexdigest()[:4]


@lru_cache(maxsize=1024)
def masked_href(href: str) -> str:
    """Mask a link as a page wrote it. It is only shown and never requested, so short values are masked too."""

    def mask(found: re.Match[str]) -> str:
        return f"{found[1]}={MASK}" if is_secret(unquote_plus(found[1]), found[2]) else found[0]

    return _ANY_PARAMETER.sub(mask, _LOGIN.sub(rf"\1{MASK}@", href))
