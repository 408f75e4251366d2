"""What a backend of `source=` is."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from scrapy import Request
from scrapy.http import Response

from webcrawl.store.builds import Build

FILE = "source_file"  # in a request's meta: the file that has answered, within its build folder


class Source(ABC):
    """Answers the site's requests in its server's place."""

    build: Build | None = None

    @abstractmethod
    async def answer(self, request: Request) -> Response:
        """The response has the request's URL. IgnoreRequest leaves a URL unchecked, with its message as the reason."""

    def other_pages(self, met: Collection[str]) -> list[str]:
        """The URLs of what it holds or names and none of `met` leads to, if it can tell."""
        return []

    async def close(self) -> None:  # noqa: B027 (most have nothing to close)
        pass
