"""What a page says, in a form that is equal for the notices that one outage puts in place of many pages."""

import hashlib
import re

from webcrawl.items import Page
from webcrawl.urls.hosts import after_origin

_has_digit = re.compile(r"\d").search
_MARKED_ADDRESS = re.compile(r"\0(?:\?\S*)?")
_LONG_ID = 8  # characters
_NOTICE = 1500  # characters. A longer text is only hashed, which is far quicker.
_SENTENCE = 12  # characters; with fewer around its numbers, as in "Page 12", the numbers are what it says
_DIGITS = b"0123456789"


def fingerprint(page: Page, content: str) -> str:
    """Leave out the page's own heading, title and address, queue numbers and request ids. Empty for a list of links."""
    if len(content) > _NOTICE:
        return _digest(content.replace(page.h1, "", 1).encode().translate(None, _DIGITS))
    # The address may stand there with another query than its canonical form has.
    path = after_origin(page.url).partition("?")[0]
    marked = content.replace(path, "\0") if len(path) > 1 else content.replace("/?", "\0?")
    own = _MARKED_ADDRESS.sub("", marked)
    for link in page.links:
        own = own.replace(link.text, "", 1)
    body = own.replace(page.h1, "", 1).replace(page.title, "", 1)
    said = _without_numbers(body, 1)
    if len(said) < _SENTENCE:
        if not (said := _without_numbers(own, _LONG_ID)):
            return "" if page.title or page.links else "blank"
        said += page.title
    return _digest(said.encode())


def _without_numbers(text: str, shortest: int) -> str:
    """Leave out white space, and the words of at least this length that have a digit."""
    return "".join(
        [word for word in text.split() if word.isalpha() or len(word) < shortest or not _has_digit(word)]
    )


def fingerprint_of_error(body: bytes) -> str:
    """Tells a site's own error page from that of a server in front of it. Addresses in it are left out."""
    words = body[:_NOTICE].split()
    return _digest(b"".join(word for word in words if word.isalpha()))


def _digest(said: bytes) -> str:
    return hashlib.sha1(said).hexdigest()[:10]
