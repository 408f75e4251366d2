"""What reading needs of a response. Scrapy's own responses fit, so this package does without Scrapy."""

from typing import Protocol

from w3lib.encoding import html_to_unicode


class Response(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def status(self) -> int: ...
    @property
    def headers(self) -> dict[bytes, list[bytes]]: ...
    @property
    def body(self) -> bytes: ...
    @property
    def flags(self) -> list[str]: ...


def text_of(response: Response) -> str:
    """Return an empty string for a response that is no text, and so has no `encoding`."""
    encoding = getattr(response, "encoding", None)
    return html_to_unicode(f"charset={encoding}", response.body)[1] if encoding else ""
