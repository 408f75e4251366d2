"""What rankers, filters and end conditions have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from webcrawl.errors import CrawlError, PolicyError
from webcrawl.options import Options


class Policy:
    @classmethod
    def from_options(cls, options: Options) -> Self:
        """Override this to read the crawl's options."""
        return cls()

    @property
    def name(self) -> str:
        return type(self).__name__

    @contextmanager
    def blamed(self, subject: str = "") -> Iterator[None]:
        try:
            yield
        except CrawlError:
            raise
        except Exception as error:
            raise self.blame(error, subject) from None

    def blame(self, error: Exception, subject: str = "") -> PolicyError:
        where = f" on {subject}" if subject else ""
        return PolicyError(
            f"{type(self).__module__}.{self.name} raised {type(error).__name__}: {error}{where}. "
            "Mend the class, and the same command continues the run."
        )
