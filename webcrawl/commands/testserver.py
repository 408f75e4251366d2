"""`scrapy testserver`: serves the test site, then reports how it was crawled."""

import argparse
import errno
import re
import signal
import sys
from contextlib import suppress

from scrapy.commands import ScrapyCommand

from webcrawl.commands.base import Described, plain_errors, refuse_plainly
from webcrawl.errors import CrawlError, UsageError

_DEFAULTS = ["localhost", "8000", "3"]


class Command(Described, ScrapyCommand):
    """Serve a site for checking a crawler, and report its visits.

    The site is endless, and is served on ADDRESS (localhost) and PORT (8000; 0 picks a free one). It stops TIMEOUT
    seconds (3; 0 is never) after the first request, on Ctrl-C, or at a URL that ends in 'shutdown'.
    """

    usage = "[ADDRESS [PORT [TIMEOUT]]]"
    requires_crawler_process = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        refuse_plainly(parser)
        super().add_options(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from webcrawl.testsite import SiteServer

        with plain_errors():
            address, port, timeout = _read(args)
            try:
                server = SiteServer(address, port)
            except (OSError, UnicodeError) as error:
                raise CrawlError(_cannot_listen(address, port, error)) from None
            # A shell starts background jobs with SIGINT ignored.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                print(f"Serving the test site at {server.url}", file=sys.stderr, flush=True)
                server.serve(timeout)
            print(server.site.report())


def _read(args: list[str]) -> tuple[str, int, float]:
    example = "as in: testserver localhost 8000 3"
    if len(args) > len(_DEFAULTS):
        raise UsageError(f"too many arguments. Type at most ADDRESS, PORT and TIMEOUT, {example}")
    address, port, timeout = args + _DEFAULTS[len(args) :]
    if address.isdecimal():
        raise UsageError(f"the address comes before the port. Type: testserver localhost {address}")
    if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise UsageError(f"PORT is {port!r}. Type a number from 0 to 65535, {example}")
    if not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", timeout):
        raise UsageError(f"TIMEOUT is {timeout!r}. Type a number of seconds, or 0 for never, {example}")
    return address.strip("[]"), int(port), float(timeout)


def _cannot_listen(address: str, port: int, error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
        return f"port {port} is in use. Choose another, or 0 for any free one: testserver {address} 0"
    cause = error.strerror if isinstance(error, OSError) else "not a host name"
    return f"cannot listen on {address} port {port}: {cause}. Try: testserver localhost 8000"
