"""Reads Scrapy's settings, and checks those that it would answer with a traceback or silently ignore."""

import codecs
import logging
import math
import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from webcrawl import defaults
from webcrawl.errors import UsageError
from webcrawl.options import DECLARED
from webcrawl.options.limits import Limits, Politeness
from webcrawl.system import open_files_allowed

logger = logging.getLogger(__name__)

_Check = Callable[[BaseSettings, str], object]

_SECONDS: tuple[_Check, str] = (lambda s, name: 0 <= s.getfloat(name) < math.inf, "a number, 0 or more")
_BY_TYPE: dict[type, tuple[_Check, str]] = {
    bool: (lambda s, name: [s.getbool(name)], "True or False"),
    int: (lambda s, name: s.getint(name) >= 0 or "PRIORITY" in name, "a whole number, 0 or more"),
    float: _SECONDS,
}
_BY_NAME: dict[str, tuple[_Check, str]] = {
    "LOG_LEVEL": (lambda s, name: logging.Handler(s[name]), "DEBUG, INFO, WARNING, ERROR or CRITICAL"),
    "LOG_FILE": (lambda s, name: [logging.FileHandler(s[name])], "a file that can be written"),
    "RETRY_HTTP_CODES": (lambda s, name: [list(map(int, s.getlist(name)))], "statuses such as 500,503"),
    "FEED_EXPORT_ENCODING": (lambda s, name: codecs.lookup(s[name]), "an encoding such as utf-8"),
    **dict.fromkeys(("DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "DNS_TIMEOUT", "OUTAGE_TIMEOUT"), _SECONDS),
    **dict.fromkeys(
        ("CONCURRENT_REQUESTS_PER_DOMAIN", "WORKER_TIMEOUT", "WARC_FILE_SIZE"),
        (lambda s, name: s.getint(name) > 0, "a whole number, 1 or more"),
    ),
    **dict.fromkeys(("TELNETCONSOLE_ENABLED", "FULL_RESPONSES", "FEED_EDGES"), _BY_TYPE[bool]),
    "DOWNLOAD_SLOTS": (
        lambda s, name: all(value >= 0 for slot in s.getdict(name).values() for value in slot.values()),
        'JSON such as {"example.com": {"delay": 5}}',
    ),
}
# Scrapy's settings that a crawl does not follow, each with the value that says what it does anyway, if one does.
_NO_EFFECT: dict[str, object] = {
    "REDIRECT_ENABLED": True,
    "METAREFRESH_ENABLED": True,
    "COMPRESSION_ENABLED": True,
    "DNSCACHE_ENABLED": True,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DEPTH_PRIORITY": 0,
    "ROBOTSTXT_PARSER": default_settings.ROBOTSTXT_PARSER,
}
_NEVER = re.compile(
    "SCHEDULER.*|DOWNLOADER|DUPEFILTER_.*|METAREFRESH_.*|DEPTH_STATS_VERBOSE|AUTOTHROTTLE_(DEBUG|.*_DELAY)|.*DNS.*"
    "|.*_PRIORITY_ADJUST|CONCURRENT_REQUESTS_PER_IP|DOWNLOAD_WARNSIZE|.*HTTP2.*|FTP_.*|FEED_URI|FEED_FORMAT"
    "|DOWNLOADER_CLIENT(CONTEXTFACTORY|_TLS_METHOD|_TLS_VERBOSE_LOGGING)|RETRY_EXCEPTIONS|RETRY_GIVE_UP_LOG_LEVEL"
    "|REFERRER_POLIC.*|HTTPPROXY_AUTH_ENCODING|CONNECTION_KEEPALIVE_TIMEOUT|CONCURRENT_CONNECTIONS_PER_HANDLER"
    "|COMPRESSION_MAX_ENCODINGS|EVENT_LOOP_LAG_THRESHOLD|JOBDIR_SYNC_EVERY"
)
# Settings that act on a spider's own callbacks and requests alone.
_FOR_CALLBACKS = {"HTTPERROR_ALLOWED_CODES": None, "HTTPERROR_ALLOW_ALL": False, "REFERER_ENABLED": False}
_KNOWN = set(filter(str.isupper, (*dir(default_settings), *dir(defaults), "CONCURRENT_REQUESTS_PER_IP")))


def check_effect(settings: BaseSettings, *, has_callbacks: bool) -> None:
    """What was typed with -s is refused. What a project sets may be meant for its other spiders."""
    idle, harmless = [], _NO_EFFECT | ({} if has_callbacks else _FOR_CALLBACKS)
    for name in settings:
        priority = settings.getpriority(name) or 0
        is_typed = priority >= SETTINGS_PRIORITIES["cmdline"]
        if name not in _KNOWN:
            close = get_close_matches(name.upper(), _KNOWN, n=1, cutoff=0.85) if is_typed else []
            if close and not name.startswith(f"{close[0]}_"):
                raise UsageError(f"there is no setting {name}. Did you mean {close[0]}?")
        elif priority > SETTINGS_PRIORITIES["command"] and (name in harmless or _NEVER.fullmatch(name)):
            value = harmless.get(name)
            if str(settings[name]).lower() in (
                str(value).lower(),
                isinstance(value, int) and str(int(value)),
            ):
                continue
            if is_typed:
                raise UsageError(f"{name} has no effect on this spider. Leave it out.")
            idle.append(name)
    if idle:
        logger.warning("These settings have no effect on this spider: %s.", ", ".join(idle))


def check_settings(settings: BaseSettings) -> None:
    for name in settings:
        if name in DECLARED:
            raise UsageError(f"{name} is an option, not a setting. Type -a {name}=...")
        default: Any = getattr(default_settings, name, None)
        check, wanted = _BY_NAME.get(name) or _BY_TYPE.get(type(default)) or (None, "")
        try:
            if check and settings[name] not in (None, default) and not check(settings, name):
                raise ValueError
        except (ValueError, TypeError, LookupError, AttributeError, OSError):
            flag = "-s " if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"] else ""
            raise UsageError(f"{flag}{name}={settings[name]}: type {wanted}.") from None


def read_limits(settings: BaseSettings) -> Limits:
    """`check_settings` has seen to it that each value is of its kind."""
    is_throttled, concurrency = settings.getbool("AUTOTHROTTLE_ENABLED"), "CONCURRENT_REQUESTS_PER_DOMAIN"
    has_own_depth = is_set_by_user(settings, "DEPTH_LIMIT")
    return Limits(
        depth=settings.getint("DEPTH_LIMIT") if has_own_depth else defaults.DEPTH_LIMIT,
        has_own_depth=has_own_depth,
        slots=min(settings.getint("CONCURRENT_REQUESTS") or 1 << 20, open_files_allowed() // 3),
        url_length=settings.getint("URLLENGTH_LIMIT"),
        redirects=settings.getint("REDIRECT_MAX_TIMES"),
        body_size=settings.getint("DOWNLOAD_MAXSIZE"),
        timeout=settings.getfloat("DOWNLOAD_TIMEOUT"),
        retries=settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0,
        own_retries=is_set_by_user(settings, "RETRY_TIMES") or is_set_by_user(settings, "RETRY_ENABLED"),
        lease=settings.getint("WORKER_TIMEOUT"),
        outage=settings.getfloat("OUTAGE_TIMEOUT"),
        retry_statuses=_retried(settings),
        obey_robots=settings.getbool("ROBOTSTXT_OBEY"),
        robots_token=settings["ROBOTSTXT_USER_AGENT"] or "webcrawl",
        sends_referer=settings.getbool("REFERER_ENABLED"),
        politeness=Politeness(
            delay=settings.getfloat("DOWNLOAD_DELAY") if is_set_by_user(settings, "DOWNLOAD_DELAY") else None,
            concurrency=settings.getint(concurrency) if is_set_by_user(settings, concurrency) else None,
            slots=settings.getdict("DOWNLOAD_SLOTS"),
            throttle=settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY") if is_throttled else 0,
        ),
        user_agent=settings["USER_AGENT"],
        default_headers=settings.getdict("DEFAULT_REQUEST_HEADERS"),
        has_http_auth=bool(settings["HTTPAUTH_USER"]),
        http_password=settings["HTTPAUTH_PASS"] or "",
        keeps_cookies=is_set_by_user(settings, "COOKIES_ENABLED"),
        uses_proxies=settings.getbool("HTTPPROXY_ENABLED"),
        is_cached=settings.getbool("HTTPCACHE_ENABLED"),
        jobdir=Path(settings["JOBDIR"]) if settings["JOBDIR"] else None,
        full_responses=settings.getbool("FULL_RESPONSES"),
        feeds_edges=settings.getbool("FEED_EDGES"),
    )


def is_set_by_user(settings: BaseSettings, name: str) -> bool:
    """The project's settings.py leaves out what asks this, so a value there is the user's too."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]


def _retried(settings: BaseSettings) -> frozenset[int]:
    """With 429, the other statuses that mean the same."""
    statuses = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))
    return statuses | {430, 509} if 429 in statuses else statuses
