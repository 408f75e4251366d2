"""What rankers, filters and end conditions have in common."""

from typing import Self

from webcrawl.errors import PolicyError
from webcrawl.options import Options


class Policy:
    @classmethod
    def from_options(cls, options: Options) -> Self:
        """Override this to read the crawl's options."""
        return cls()

    @property
    def name(self) -> str:
        return type(self).__name__

    def blame(self, error: Exception, subject: str = "") -> PolicyError:
        where = f" on {subject}" if subject else ""
        return PolicyError(
            f"{type(self).__module__}.{self.name} raised {type(error).__name__}: {error}{where}. "
            "Mend the class, and the same command continues the run."
        )
