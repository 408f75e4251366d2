"""Says what is a secret. Logs, archives, stored requests, stored headers and webcrawl.toml all ask here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, quote_plus

from webcrawl.signatures import any_of

MASK = "***"
_NAME = re.compile(any_of("secrets", "anywhere"), re.IGNORECASE)
_HEADER_NAME = re.compile(any_of("secrets", "anywhere", "in_headers"), re.IGNORECASE)
_TOKEN = re.compile(r"^(?i:bearer) |\beyJ[\w-]+\.eyJ")  # the second is how a JWT begins
_URL_WITH_LOGIN = re.compile(r"\w+://[^/?#\s]*@")
_SHORTEST = 4  # a shorter word, such as the 1 of "X-Preview: 1", stands in any text by chance
_WORDS = re.compile(r"[A-Z]?[a-z]{2,15}(?:[-_./ ](?:[A-Z]?[a-z]{1,15}|[0-9]{1,4}))*")
_SHORTEST_ID = 12
_LONG_KEY = 16  # characters, from which the value of `key` is no longer taken for a sort key


def is_secret(name: str, value: str = "", *, is_header: bool = False) -> bool:
    """Return whether a named value is a secret, by its name or by its form."""
    if (_HEADER_NAME if is_header else _NAME).search(name):
        return True
    is_key = name.lower() == "key" and len(value) >= _LONG_KEY and " " not in value and "/" not in value
    return is_key or bool(_TOKEN.search(value) or _URL_WITH_LOGIN.match(value))


def spellings(secret: str) -> set[str]:
    """Return the words by which a known secret is found in a text."""
    return {secret, quote(secret), quote_plus(secret)} if len(secret.strip()) >= _SHORTEST else set()


def is_random(value: str) -> bool:
    """Return whether a value may be a key or a session's id. A language, a time zone or a slug is none."""
    return len(value) >= _SHORTEST_ID and not _WORDS.fullmatch(value)


def holds_secret(data: bytes, words: Iterable[str]) -> bool:
    return any(word.encode() in data for word in words)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = _pattern_of(secret).sub(MASK, text)
    return text


def maybe_in(data: bytes, secrets: Iterable[str]) -> list[str]:
    """Return those that `without_secrets` might find there. It is far quicker, as it looks for only a part of each."""
    lower = data.lower()
    return [secret for secret in secrets if _longest_part(secret) in lower]


@lru_cache(maxsize=1024)
def _longest_part(secret: str) -> bytes:
    return max(re.split(rb"[^a-z0-9]", secret.encode().lower()), key=len)


@lru_cache(maxsize=1024)
def _pattern_of(secret: str) -> re.Pattern[str]:
    """Markdown and HTML escape its signs, and a page's white space is collapsed."""
    pattern = "".join(
        sign if sign.isalnum() else r"\s*" if sign.isspace() else rf"(?:&#?\w+;|\\?{re.escape(sign)})"
        for sign in re.sub(r"\s+", " ", secret)
    )
    if len(secret) >= _SHORTEST_ID:
        return re.compile(pattern, re.IGNORECASE)  # as in a heading's id
    # A short one counts only as a whole word: "test" is not in "latest".
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})){pattern}(?![A-Za-z0-9])")
