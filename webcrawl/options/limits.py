"""The Scrapy settings that the frontier applies itself, checked and typed."""

import resource
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

EVERY_HOST = "*"  # as a folder_host: an archive answers them all


@dataclass(frozen=True, kw_only=True)
class Politeness:
    """The user's own settings. None leaves a value to us."""

    delay: float | None = None
    concurrency: int | None = None
    slots: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    throttle: float = 0  # AutoThrottle's target concurrency; 0 is off
    local_host: str = ""  # a host that this machine answers, by source=
    folder_host: str = ""  # the same, if a folder does: it has no delay at all


@dataclass(frozen=True, kw_only=True)
class Limits:
    depth: int
    slots: int  # requests at a time in all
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
    """`check_settings` has seen to it that each value is of its kind."""
    is_throttled, concurrency = settings.getbool("AUTOTHROTTLE_ENABLED"), "CONCURRENT_REQUESTS_PER_DOMAIN"
    return Limits(
        depth=settings.getint("DEPTH_LIMIT"),
        slots=min(settings.getint("CONCURRENT_REQUESTS") or 1 << 20, open_files_allowed() // 3),
        url_length=settings.getint("URLLENGTH_LIMIT"),
        redirects=settings.getint("REDIRECT_MAX_TIMES"),
        body_size=settings.getint("DOWNLOAD_MAXSIZE"),
        timeout=settings.getfloat("DOWNLOAD_TIMEOUT"),
        retries=settings.getint("RETRY_TIMES") * settings.getbool("RETRY_ENABLED"),
        own_retries=is_set_by_user(settings, "RETRY_TIMES") or is_set_by_user(settings, "RETRY_ENABLED"),
        lease=settings.getint("WORKER_TIMEOUT"),
        outage=settings.getfloat("OUTAGE_TIMEOUT"),
        retry_statuses=frozenset(map(int, settings.getlist("RETRY_HTTP_CODES"))),
        obey_robots=settings.getbool("ROBOTSTXT_OBEY"),
        robots_token=settings["ROBOTSTXT_USER_AGENT"] or "webcrawl",
        sends_referer=settings.getbool("REFERER_ENABLED"),
        politeness=Politeness(
            delay=settings.getfloat("DOWNLOAD_DELAY") if is_set_by_user(settings, "DOWNLOAD_DELAY") else None,
            concurrency=settings.getint(concurrency) if is_set_by_user(settings, concurrency) else None,
            slots=settings.getdict("DOWNLOAD_SLOTS"),
            throttle=settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY") * is_throttled,
        ),
    )


def is_set_by_user(settings: BaseSettings, name: str) -> bool:
    """The project's settings.py leaves pacing out, so a value there is the user's too."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]


def open_files_allowed() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else 1 << 20
