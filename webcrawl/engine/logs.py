"""Keeps secrets, and the bulk of a Page, out of the log."""

import logging
import re
from contextlib import suppress
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter

from webcrawl.extract.text import harmless
from webcrawl.items import Page
from webcrawl.signatures.secrets import MASK, without_secrets
from webcrawl.urls.masking import masked

_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/\s@]*:[^/\s]*(?=@)")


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
        is_shown = self._is_verbose and not isinstance(item, Page)
        return super().scraped(item, response, spider) if is_shown else None


class _Redaction:
    """A factory of log records. A process has one, which hides the secrets of all its crawls."""

    def __init__(self) -> None:
        self._make_record = logging.getLogRecordFactory()
        self.secrets: list[set[str]] = []  # each crawl's own, which it keeps up to date

    def _hidden(self, text: str) -> str:
        found = [secret for secrets in self.secrets for secret in tuple(secrets) if secret in text]
        return without_secrets(_USER_AND_PASSWORD.sub(MASK, text), found)

    def __call__(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self._make_record(*args, **kwargs)
        if record.exc_info:
            record.exc_text = self._hidden(logging.Formatter().formatException(record.exc_info))
        with suppress(Exception):  # a message that cannot be formatted is the handler's to report
            if (safe := harmless(self._hidden(masked(message := record.getMessage(), ())))) != message:
                record.msg, record.args = safe, ()
        return record


def redact(secrets: set[str]) -> None:
    """Hide whatever this set holds from now on, whichever logger and handler a record passes."""
    factory = logging.getLogRecordFactory()
    redaction = factory if isinstance(factory, _Redaction) else _Redaction()
    redaction.secrets.append(secrets)
    logging.setLogRecordFactory(redaction)
