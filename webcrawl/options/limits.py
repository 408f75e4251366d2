"""The Scrapy settings that the frontier applies itself, checked and typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webcrawl.errors import UsageError
from webcrawl.options import values

_Value = TypeVar("_Value")

# Scrapy reads these later, and answers a bad one with a traceback.
_OTHER_COUNTS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CLOSESPIDER_PAGECOUNT_NO_ITEM",
    "CLOSESPIDER_TIMEOUT_NO_ITEM",
    "CONCURRENT_REQUESTS",
    "FEED_EXPORT_BATCH_ITEM_COUNT",
)


@dataclass(frozen=True, kw_only=True)
class Politeness:
    """The user's own settings. None leaves a value to us."""

    delay: float | None = None
    concurrency: int | None = None
    slots: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    throttle: float = 0  # AutoThrottle's target concurrency; 0 is off


@dataclass(frozen=True, kw_only=True)
class Limits:
    depth: int
    url_length: int
    redirects: int
    body_size: int
    timeout: float
    outage: float
    lease: float
    retries: int
    own_retries: bool
    retry_statuses: frozenset[int]
    obey_robots: bool
    robots_token: str
    sends_referer: bool
    politeness: Politeness


def read_limits(settings: BaseSettings) -> Limits:
    def read(name: str, reader: Callable[[str], _Value]) -> _Value:
        try:
            return reader(str(settings[name]).strip())
        except ValueError as error:
            raise UsageError(f"{name}={settings[name]}: {error}.") from None

    def users_own(name: str, reader: Callable[[str], _Value]) -> _Value | None:
        return read(name, reader) if is_set_by_user(settings, name) else None

    for name in _OTHER_COUNTS:
        read(name, _whole)
    read("CLOSESPIDER_TIMEOUT", _seconds)
    throttled = read("AUTOTHROTTLE_ENABLED", _flag)
    return Limits(
        depth=read("DEPTH_LIMIT", _whole),
        url_length=read("URLLENGTH_LIMIT", _whole),
        redirects=read("REDIRECT_MAX_TIMES", _whole),
        body_size=read("DOWNLOAD_MAXSIZE", _whole),
        timeout=read("DOWNLOAD_TIMEOUT", _seconds),
        retries=read("RETRY_TIMES", _whole) if read("RETRY_ENABLED", _flag) else 0,
        own_retries=is_set_by_user(settings, "RETRY_TIMES") or is_set_by_user(settings, "RETRY_ENABLED"),
        lease=read("WORKER_TIMEOUT", _positive),
        outage=read("OUTAGE_TIMEOUT", _seconds),
        retry_statuses=frozenset(map(int, settings.getlist("RETRY_HTTP_CODES"))),
        obey_robots=read("ROBOTSTXT_OBEY", _flag),
        robots_token=settings["ROBOTSTXT_USER_AGENT"] or "webcrawl",
        sends_referer=read("REFERER_ENABLED", _flag),
        politeness=Politeness(
            delay=users_own("DOWNLOAD_DELAY", _seconds),
            concurrency=users_own("CONCURRENT_REQUESTS_PER_DOMAIN", _positive),
            slots=settings.getdict("DOWNLOAD_SLOTS"),
            throttle=read("AUTOTHROTTLE_TARGET_CONCURRENCY", _seconds) if throttled else 0,
        ),
    )


def is_set_by_user(settings: BaseSettings, name: str) -> bool:
    """The project's settings.py leaves pacing out, so a value there is the user's too."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]


def _whole(value: str) -> int:
    return values.count(value.replace(",", "?"))  # Scrapy's own int() takes no thousands separator


def _positive(value: str) -> int:
    if not _whole(value):
        raise ValueError("type a whole number, 1 or more")
    return int(value)


def _seconds(value: str) -> float:
    if values.number(value) < 0:
        raise ValueError("type a number of seconds, 0 or more")
    return float(value)


def _flag(value: str) -> bool:
    if value not in ("0", "1", "True", "False", "true", "false"):
        raise ValueError("type True or False")
    return values.yes_or_no(value)
