"""Keeps secrets, and the bulk of a Page, out of the log."""

import logging
import re
from collections.abc import Iterable
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter

from webcrawl.items import Page

_USER_AND_PASSWORD = r"(?<=://)[^/\s@]*:[^/\s]*(?=@)"


class BriefLogFormatter(LogFormatter):
    """Returns None, which Scrapy takes for "log nothing", where a record would be made only to be dropped."""

    _is_verbose = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter._is_verbose = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if self._is_verbose else None

    def dropped(self, item: Any, exception: BaseException, response: Any, spider: Spider) -> Any:
        is_routine = isinstance(item, Page) and getattr(exception, "log_level", None) == "DEBUG"
        return None if is_routine else super().dropped(item, exception, response, spider)

    def scraped(self, item: Any, response: Any, spider: Spider) -> Any:
        return None if isinstance(item, Page) else super().scraped(item, response, spider)


def redact(secrets: Iterable[str]) -> None:
    """From now on, whichever logger and handler a record passes."""
    hidden = re.compile("|".join([_USER_AND_PASSWORD, *map(re.escape, sorted(secrets, key=len)[::-1])]))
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
