"""The Scrapy settings that a crawl applies itself, checked and typed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
    has_own_depth: bool  # the user has set it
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
    user_agent: str
    default_headers: Mapping[str, str | None]
    has_http_auth: bool
    http_password: str = field(repr=False)
    keeps_cookies: bool
    uses_proxies: bool
    is_cached: bool
    jobdir: Path | None
    full_responses: bool
    feeds_edges: bool
