"""Reads a failed download into a cause."""

from scrapy import exceptions
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError, IgnoreRequest

from webcrawl.extract.text import one_line
from webcrawl.frontier import Failure, Fault
from webcrawl.items import Cause, Outcome, Reason


class LastingError(Exception):
    """A failure that another try would only repeat, from a host that is alive."""


class CertificateError(LastingError):
    pass


class IncompleteChainError(CertificateError):
    """A browser would fetch or remember the missing certificate."""

    def __init__(self) -> None:
        super().__init__(
            "certificate not valid: an intermediate certificate is missing, or its authority is unknown"
        )


class SlowBodyError(LastingError, DownloadTimeoutError):
    pass


class StaleConnectionError(DownloadFailedError):
    """The connection that we kept was no longer fit for use, so the request deserves another."""


class LocalError(DownloadFailedError):
    """Our own network, resolver or proxy has failed, which says nothing about the site."""


class PrivateAddressError(IgnoreRequest):
    def __init__(self) -> None:
        super().__init__("private address")


class CatchAllError(IgnoreRequest):
    """A build has no such file, and its host would show a stand-in."""


# The first class that fits decides.
_KINDS: tuple[tuple[type[Exception], Outcome, Reason, Fault | None], ...] = (
    (PrivateAddressError, "excluded", Reason.PRIVATE_ADDRESS, None),
    (CatchAllError, "excluded", Reason.CATCH_ALL, None),
    (IgnoreRequest, "excluded", Reason.IGNORED, None),
    (exceptions.DownloadCancelledError, "too_large", Reason.NONE, None),
    (SlowBodyError, "network_error", Reason.SLOW_BODY, Fault.PAGE),
    (IncompleteChainError, "network_error", Reason.INCOMPLETE_CHAIN, None),
    (CertificateError, "network_error", Reason.CERTIFICATE, Fault.SILENT),
    (LastingError, "network_error", Reason.UNREADABLE, None),
    (LocalError, "network_error", Reason.OUR_SIDE, Fault.LOCAL),
    (StaleConnectionError, "network_error", Reason.STALE_CONNECTION, Fault.SILENT),
    (DownloadTimeoutError, "network_error", Reason.TIMEOUT, Fault.SILENT),
    (exceptions.CannotResolveHostError, "network_error", Reason.NO_SUCH_HOST, Fault.SILENT),
    (exceptions.DownloadConnectionRefusedError, "network_error", Reason.REFUSED, Fault.SILENT),
    (exceptions.ResponseDataLossError, "network_error", Reason.CONNECTION_LOST, Fault.SILENT),
    (DownloadFailedError, "network_error", Reason.CONNECTION_LOST, Fault.SILENT),
    (exceptions.NotSupported, "excluded", Reason.IGNORED, None),
    (exceptions.StopDownload, "excluded", Reason.IGNORED, None),
)


def read_failure(error: BaseException) -> Failure:
    """Only the errors of downloading are the site's. Any other means that code went wrong, such as a middleware."""
    for kind, outcome, reason, fault in _KINDS:
        if isinstance(error, kind):
            unsaid = "ignored by a middleware" if reason == Reason.IGNORED else type(error).__name__
            return Failure(Cause(outcome, one_line(str(error))[:200] or unsaid, reason), fault)
    return Failure(Cause("excluded", f"requesting it raised {type(error).__name__}", Reason.RAISED))
