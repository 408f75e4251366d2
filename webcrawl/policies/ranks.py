"""Rankers decide what is fetched next: the highest score goes first."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from webcrawl.items import Page
from webcrawl.policies.base import Policy
from webcrawl.urls.hosts import after_origin, name_of, origin_of


@dataclass(slots=True)
class Candidate:
    """One link to a URL. A URL keeps the best score of all the links to it."""

    url: str
    depth: int
    text: str  # of the link
    context: str  # the words around the link
    source: Page
    modified: float | None = None  # a sitemap's lastmod, as a Unix time


class URLRank(Policy):
    #: Whether the score depends on the link as well as on the URL and its depth.
    reads_links = True
    #: Whether it needs `context`, and the `text`, `language`, `headers` and `modified` of `source`.
    reads_text = True

    def score(self, candidate: Candidate) -> float:
        raise NotImplementedError


class _ByURL(URLRank):
    reads_links = reads_text = False


class BreadthFirstURLRank(_ByURL):
    def score(self, candidate: Candidate) -> float:
        return -candidate.depth


class DepthFirstURLRank(_ByURL):
    def score(self, candidate: Candidate) -> float:
        return candidate.depth


class SimplicityURLRank(_ByURL):
    """1 for https://example.com/, 1/2 for /a, 1/4 for /a/b?c=d."""

    def score(self, candidate: Candidate) -> float:
        path, _, query = after_origin(candidate.url).partition("?")
        return 1 / (1 + sum(map(bool, path.split("/") + query.split("&"))))


class HumanReadableURLRank(_ByURL):
    """Letters divided by length."""

    def score(self, candidate: Candidate) -> float:
        return sum(map(str.isalpha, candidate.url)) / len(candidate.url)


_SOCIAL = re.compile(
    r"(?:^|\.)(?:(?:facebook|twitter|x|instagram|linkedin|youtube|tiktok|pinterest|reddit|tumblr|snapchat|vk"
    r"|weibo|discord|whatsapp)\.com|threads\.(?:net|com)|bsky\.app|mastodon\.\w+|youtu\.be|t\.me|discord\.gg)$"
)


def _is_social(url: str) -> bool:
    return _SOCIAL.search(name_of(url)) is not None


class SocialMediaURLRank(URLRank):
    """1 for a link to social media, plus up to 1/2 for the number of such links on its page."""

    reads_text = False

    def __init__(self) -> None:
        self._source: Page | None = None
        self._carried = 0

    def score(self, candidate: Candidate) -> float:
        if candidate.source is not self._source:
            self._source = candidate.source
            self._carried = sum(_is_social(link.url) for link in candidate.source.links)
        return _is_social(candidate.url) + self._carried / (self._carried + 1) / 2


_URL_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/_.]?([01]\d)(?:[-/_.]?([0-3]\d))?(?!\d)|(?=/))")


class FreshURLRank(URLRank):
    """1 for today, 1/2 for a month ago, 0 for no date. The linking page's date counts half."""

    def score(self, candidate: Candidate) -> float:
        own = candidate.modified or _date_in(candidate.url)
        return _recency(own) if own else _recency(candidate.source.modified) / 2


def _date_in(url: str) -> float | None:
    for year, month, day in _URL_DATE.findall(url, len(origin_of(url))):
        try:
            return datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return None


def _recency(moment: float | None) -> float:
    days = None if moment is None else (time.time() - moment) / 86400
    # A date well ahead is a calendar or a mistake, not news.
    return 0.0 if days is None or days < -2 else 1 / (1 + max(days, 0) / 30)
