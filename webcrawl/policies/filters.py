"""Filters decide what enters the corpus. The first one that rejects a page is recorded with it."""

import re
from typing import Self

from webcrawl.errors import UsageError
from webcrawl.extract.languages import CODES, two_letter_code
from webcrawl.extract.pdf import PDF_TYPE, can_read_pdf
from webcrawl.items import HTML_TYPES, UNCLICKED_KINDS, Page
from webcrawl.options import Options
from webcrawl.policies.base import Policy

_MUCH_PROSE = 300  # words; so many are a text, however long a list of links follows


class PageFilter(Policy):
    def accepts(self, page: Page) -> bool:
        raise NotImplementedError

    def remember(self, page: Page) -> None:
        """Called when every filter has accepted the page."""


class _WithOptions(PageFilter):
    def __init__(self, options: Options) -> None:
        self._options = options

    @classmethod
    def from_options(cls, options: Options) -> Self:
        return cls(options)


class MetadataRegexpFilter(_WithOptions):
    def __init__(self, options: Options) -> None:
        types = [*HTML_TYPES, "text/plain", *([PDF_TYPE] if can_read_pdf() else [])]
        readable = re.compile(rf"^(?:{'|'.join(map(re.escape, types))})\b", re.IGNORECASE)
        self._tests = dict([("content-type", readable), *filter(None, [options.header])])

    def accepts(self, page: Page) -> bool:
        headers = {"content-type": page.content_type, **page.headers}
        return all(name in headers and test.search(headers[name]) for name, test in self._tests.items())


class NoIndexFilter(PageFilter):
    def accepts(self, page: Page) -> bool:
        return not page.noindex


class ReservedUseFilter(_WithOptions):
    def accepts(self, page: Page) -> bool:
        return self._options.use not in page.reserved


class _Bounded(_WithOptions):
    low = high = ""  # the options that give the bounds

    def __init__(self, options: Options) -> None:
        self._bounds = getattr(options, self.low, 0), getattr(options, self.high, float("inf"))

    def measure(self, page: Page) -> float:
        return page.unread_length or len(page.text)

    def accepts(self, page: Page) -> bool:
        return bool(self._bounds[0] <= self.measure(page) <= self._bounds[1])


class MinimumLengthFilter(_Bounded):
    low = "min_length"


class MaximumLengthFilter(_Bounded):
    high = "max_length"


class URLCountFilter(_Bounded):
    low, high = "min_links", "max_links"

    def measure(self, page: Page) -> float:
        return sum(link.kind not in UNCLICKED_KINDS for link in page.links)


class IndexPageFilter(_Bounded):
    """Rejects tables of contents and other pages that are mostly link text."""

    high = "max_link_text"

    def measure(self, page: Page) -> float:
        return page.link_text_share if page.prose_words < _MUCH_PROSE else 0


class LanguageFilter(_WithOptions):
    def __init__(self, options: Options) -> None:
        self._languages = frozenset(map(two_letter_code, options.language))
        if unknown := self._languages - set(CODES.values()):
            known = " ".join(sorted(set(CODES.values())))
            raise UsageError(f"-a language={min(unknown)}: it cannot be detected. Type some of {known}.")

    def accepts(self, page: Page) -> bool:
        return not self._languages or page.language in self._languages
