"""Keeps secrets, and the bulk of a Page, out of the log."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from scrapy import Spider
from scrapy.logformatter import LogFormatter, LogFormatterResult

from webcrawl.items import Page

_USER_AND_PASSWORD = r"(?<=://)[^/\s@]*:[^/\s]*(?=@)"


class BriefLogFormatter(LogFormatter):
    def scraped(self, item: Any, response: Any, spider: Spider) -> LogFormatterResult:
        if not isinstance(item, Page):
            return super().scraped(item, response, spider)
        args = (item.url, item.outcome, len(item.links))
        return {"level": logging.DEBUG, "msg": "Read %s: %s, %d links", "args": args}


def redact(secrets: Iterable[str]) -> None:
    """From now on, whichever logger and handler a record passes."""
    hidden = re.compile(
        "|".join([_USER_AND_PASSWORD, *map(re.escape, sorted(secrets, key=len, reverse=True))])
    )
    make_record = logging.getLogRecordFactory()

    class RedactedRecord(logging.LogRecord):
        def getMessage(self) -> str:
            if self.exc_info and not self.exc_text:
                self.exc_text = hidden.sub("***", logging.Formatter().formatException(self.exc_info))
            return hidden.sub("***", super().getMessage())

    def redacted(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        record.__class__ = RedactedRecord
        return record

    logging.setLogRecordFactory(redacted)
