"""When a page says that it was written or changed."""

import re
from datetime import UTC, date, datetime

from turbohtml import Document

_DATED = (
    "meta[property$=_time],meta[name*=date i],meta[itemprop^=date],meta[name=last-modified i],time[datetime]"
)
_IN_JSON_LD = re.compile(rb'"date(?:Modified|Published)"\s*:\s*"([^"]{4,40})"')
_DAY = re.compile(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?!\d)")


def iso_day(value: str) -> str:
    """The day that a timestamp starts with, in its own time zone, as 2024-05-31; or an empty string."""
    match = _DAY.match(value)
    try:
        # Year 1 is what some publishing systems write for a date that was never set.
        return date(*map(int, match.groups())).isoformat() if match and match[1] > "0001" else ""
    except ValueError:
        return ""


def iso_date(value: str) -> float | None:
    """A W3C datetime: 2024, 2024-05, 2024-05-31 or a full timestamp."""
    value = value.strip()
    try:
        moment = datetime.fromisoformat(value + "-01-01"[len(value) - 4 :] if len(value) in (4, 7) else value)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def page_date(tree: Document, body: bytes, now: float) -> float | None:
    written = [element.attr("content") or element.attr("datetime") or "" for element in tree.select(_DATED)]
    if b'"date' in body:
        written += [value.decode("latin-1") for value in _IN_JSON_LD.findall(body)]
    return max((moment for moment in map(iso_date, written) if moment and moment <= now), default=None)
