"""Reads a failed download into an outcome."""

from dataclasses import dataclass

from scrapy.exceptions import DownloadCancelledError, DownloadTimeoutError, IgnoreRequest

from webcrawl.extract.text import one_line
from webcrawl.items import Outcome


class LastingError(Exception):
    """A failure that another try would only repeat, from a host that is alive."""


class SlowBodyError(LastingError, DownloadTimeoutError):
    pass


class PrivateAddressError(IgnoreRequest):
    def __init__(self) -> None:
        super().__init__("private address")


@dataclass(frozen=True)
class Cause:
    outcome: Outcome
    detail: str
    may_pass: bool = False  # the host did not answer, and may yet
    is_timeout: bool = False

    def tries_left(self, failures: int) -> bool:
        """A timeout costs so much that it gets one more try, whatever RETRY_TIMES allows."""
        return self.may_pass and not (self.is_timeout and failures)


def read_failure(error: BaseException | None) -> Cause:
    detail = one_line(str(error))[:200]
    if isinstance(error, IgnoreRequest):
        return Cause("excluded", detail or "ignored by a middleware")
    if isinstance(error, DownloadCancelledError):
        return Cause("too_large", detail)
    return Cause(
        "network_error",
        detail or type(error).__name__,
        may_pass=not isinstance(error, LastingError),
        is_timeout=isinstance(error, DownloadTimeoutError),
    )
