"""Rules that recognise endless sites.

A rule only casts suspicion on a link. Suspects are still fetched until their family has used up an
allowance, so a real site that happens to have a trap's shape is not cut at its first odd URL.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import unquote

from webcrawl.urls.hosts import after_origin, host_of

REPEATING_PATH = "repeating_path"
GROWING_QUERY = "growing_query"
CALENDAR = "calendar"
QUERY_VARIANTS = "query_variants"
REDIRECT_CHAIN = "redirect_chain"

SUSPECTS_ALLOWED = 600  # for each host and rule
LOOKALIKES_ALLOWED = 250  # in a row, for each URL pattern
MAX_REPEATS = 12
MAX_GROWTH = 30
GROWTH_SUSPECTED = 3
_MAX_REMEMBERED = 50_000

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAYS = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_DATE = re.compile(
    rf"(?<!\d)(?:[12]\d{{3}}[-/._](?:w?\d\d?|{_MONTHS})(?![a-z\d])"  # 2024/05, 2024-w07, 2024/may
    rf"|(?:(?:\d\d?[-/._])?\d\d?|{_MONTHS})[-/._][12]\d{{3}}(?!\d)"  # 31.05.2024, may-2024
    r"|[12]\d{3}[01]\d[0-3]\d(?!\d))"  # 20240531
    r"|(?:\b(?:y|yr|ym|m|ts|t|cal)|year|jahr|ann[eo]e?|month|week|day|date|time|calendar|events?|agenda|archives?)[=/-]-?\d{4}",
    re.IGNORECASE,
)
_DATE_WORDS = re.compile(rf"(?<![a-z])(?:{_MONTHS}|{_DAYS}|st|nd|rd|th)(?![a-z])|\d+", re.IGNORECASE)
# Whole dates, week numbers, the time of day and "generated in 0.48 seconds".
_NOISE = re.compile(
    r"\d+[-/.]\d+[-/.]\d+|week\s*\d+|\d+:\d\d(?::\d\d)?|[\d.]+ ?(?:ms|s|secs?|seconds)\b", re.I
)
_CLOCK_OR_ID = re.compile(r"\b(?:\d+:\d\d:\d\d|[\d.]+ ?(?:ms|s|secs?|seconds)|[\da-f]{16,})\b|[\W_]")
_FOUR_DIGITS = re.compile(r"\d\d\d\d")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}")


def path_repeats(url: str) -> int:
    """How many segments repeat an earlier one. Numbers get some slack, for /2011/11/11/."""
    segments = url.partition("?")[0].split("/")[3:]
    if len(set(segments)) == len(segments):
        return 0
    counts = Counter(segments)
    return sum(max(n - (3 if name.isdigit() else 1), 0) for name, n in counts.items())


def folder_of(url: str) -> str:
    return url[: url.partition("?")[0].rfind("/") + 1]


def copies_itself(source: str, targets: Iterable[str]) -> bool:
    """Whether relative links lead into two folders that the page already lies in: /a/b/ to a/ and b/."""
    folder = folder_of(source)
    own = tuple({f"{folder}{name}/" for name in folder.split("/")[3:-1] if not name.isdigit()})
    below = [url for url in targets if url.startswith(own)] if len(own) > 1 else ()
    return len({url[: url.index("/", len(folder))] for url in below}) > 1


def query_streak(source: str, target: str, streak: int) -> int:
    """One more than `streak` if the query grew along this link: ?a=1 to ?a=1&a=1, or /a?x to /b?next=/a?x."""
    source_path, _, before = source.partition("?")
    target_path, _, after = target.partition("?")
    if not before:
        return 0
    before, after = _query_shape(before), _query_shape(after)
    grew = len(after) > len(before) and all(part in after for part in re.split("[&=]", before))
    if source_path != target_path:
        return streak + 1 if grew and source_path.rstrip("/").rpartition("/")[2] in after else 0
    return 0 if len(after) < len(before) else streak + grew


def _query_shape(query: str) -> str:
    # A URL passed as a parameter gains a layer of escapes at each step, and a counter gains digits.
    return re.sub(r"\d{1,12}", "0", unquote(re.sub("%(?:25)+", "%", query)))


def is_dated(url: str) -> bool:
    start = url.find("/", 8)
    return _FOUR_DIGITS.search(url, start) is not None and _DATE.search(unquote(url[start:])) is not None


def date_pattern(url: str) -> str:
    return _DATE_WORDS.sub("0", unquote(url))


def likeness(url: str, text: str, targets: Iterable[str], pictures: Iterable[str]) -> str:
    """Equal for pages whose words, links and pictures are the same apart from dates."""
    numbers = [int(part[:12]) for part in re.findall(r"\d+", unquote(after_origin(url)))]
    numbers += [part for n in numbers if n > 100_000 for part in (n % 100, n // 100 % 100)]
    years = [int(year) for year in _YEAR.findall(unquote(url))]
    # The page's own day and month, and those of the pages before and after it.
    nearby = {n + step for n in numbers for step in (-1, 0, 1)} | {1, 12, 28, 29, 30, 31}

    def undate(match: re.Match[str]) -> str:
        word = match[0]
        if not word.isdecimal() or (len(word) <= 2 and int(word) in nearby):
            return " "
        is_year = len(word) in (4, 6, 8) and any(abs(int(word[:4]) - year) < 30 for year in years)
        return " " if is_year or (len(word) in (9, 10, 13) and word in url) else f" {word} "

    words = set(re.findall(r"\w+", _DATE_WORDS.sub(undate, _NOISE.sub(" ", text))))
    days = {word for word in words if len(word) <= 2 and word.isdecimal()}
    if len(days) >= 15:  # a month's grid
        words -= days
    words.update(date_pattern(target) if is_dated(target) else target for target in targets)
    words.update(picture.partition("?")[0] for picture in pictures)
    return hashlib.sha1(" ".join(sorted(words)).encode()).hexdigest()[:16]


def phrase_key(phrase: str, echoes: Iterable[str]) -> str:
    """A phrase without the clock, the request's id, and the words of the query that it repeats."""
    for echo in echoes:
        phrase = phrase.replace(echo, "")
    return _CLOCK_OR_ID.sub("", phrase[:500]) + phrase[500:]


def words_of(phrases: Iterable[str]) -> frozenset[str]:
    """Return their words, without the clock and the request's id."""
    return frozenset(_CLOCK_OR_ID.split(" ".join(phrase[:500] for phrase in phrases))) - {""}


class TrapWatch:
    """Counts suspects, and says when a family of them has had its allowance."""

    def __init__(self) -> None:
        self._suspects: Counter[tuple[str, str]] = Counter()
        self._lookalikes: Counter[str] = Counter()
        self._likenesses: set[str] = set()

    def restore(self, fetched: Iterable[Sequence[Any]]) -> None:
        """From the URL, the rule and the likeness of each suspect that an earlier process fetched."""
        for url, rule, page_likeness in fetched:
            self.count_suspect(url, rule)
            if page_likeness:
                self.count_dated(url, page_likeness)

    def count_suspect(self, url: str, rule: str) -> None:
        self._suspects[host_of(url), rule] += 1

    def count_dated(self, url: str, page_likeness: str) -> bool:
        """Returns whether the page looks like an earlier one."""
        if page_likeness in self._likenesses:
            self._lookalikes[date_pattern(url)] += 1
            return True
        if len(self._likenesses) >= _MAX_REMEMBERED:
            self._likenesses.clear()
        self._likenesses.add(page_likeness)
        self._lookalikes.pop(date_pattern(url), None)
        return False

    def is_spent(self, url: str, rule: str) -> bool:
        if rule == CALENDAR:
            return self._lookalikes[date_pattern(url)] >= LOOKALIKES_ALLOWED
        return self._suspects[host_of(url), rule] >= SUSPECTS_ALLOWED
