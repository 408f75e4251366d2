"""Reads a failed download into an outcome."""

from dataclasses import dataclass

from scrapy.exceptions import DownloadCancelledError, DownloadFailedError, DownloadTimeoutError, IgnoreRequest

from webcrawl.extract.text import one_line
from webcrawl.frontier import Fault
from webcrawl.items import PRIVATE_ADDRESS, Outcome


class LastingError(Exception):
    """A failure that another try would only repeat, from a host that is alive."""


class SlowBodyError(LastingError, DownloadTimeoutError):
    pass


class StaleConnectionError(DownloadFailedError):
    """The server had closed the connection that we kept, so the request deserves another."""


class LocalError(DownloadFailedError):
    """Our own network, resolver or proxy has failed, which says nothing about the site."""


class PrivateAddressError(IgnoreRequest):
    def __init__(self) -> None:
        super().__init__(PRIVATE_ADDRESS)


@dataclass(frozen=True)
class Cause:
    outcome: Outcome
    detail: str
    fault: Fault | None = None  # None if another try would only repeat it


def is_bug(error: BaseException | None) -> bool:
    """Whether code went wrong, such as a user's middleware, and not the network."""
    return type(error).__module__ == "builtins" and not isinstance(error, OSError)


def read_failure(error: BaseException | None) -> Cause:
    detail = one_line(str(error))[:200]
    if is_bug(error):
        return Cause("excluded", f"requesting it raised {type(error).__name__}")
    if isinstance(error, IgnoreRequest):
        return Cause("excluded", detail or "ignored by a middleware")
    if isinstance(error, DownloadCancelledError):
        return Cause("too_large", detail)
    faults: dict[object, Fault | None] = {
        SlowBodyError: Fault.PAGE,
        LastingError: None,
        LocalError: Fault.LOCAL,
    }
    fault = faults.get(type(error), Fault.SILENT)
    return Cause("network_error", detail or type(error).__name__, fault)
