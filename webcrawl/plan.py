"""Everything that follows from the options and settings, checked before anything is touched."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from scrapy.settings import BaseSettings

from webcrawl.errors import UsageError
from webcrawl.extract.reading import Reading
from webcrawl.options import DECLARED, Options
from webcrawl.options.limits import read_limits
from webcrawl.options.sample import read_sample
from webcrawl.options.secrets import read_secrets
from webcrawl.options.starts import read_starts, requested, typed_url
from webcrawl.policies.choice import choose_ends, choose_filters, choose_rank
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.resolve import resolve

# A run may continue under other values of these.
_NOT_DECISIVE = ("resume", "start_file", "sample", "cookies")
_DECISIVE_SETTINGS = ("URLLENGTH_LIMIT", "REDIRECT_MAX_TIMES", "DOWNLOAD_MAXSIZE")


@dataclass(frozen=True, kw_only=True)
class Habits:
    """What the user's own code adds to the spider."""

    name: str
    start_urls: Sequence[str] = ()
    has_rules: bool = False
    has_callbacks: bool = False
    has_start: bool = False
    has_pipelines: bool = False
    has_components: bool = False  # of any kind: middlewares, pipelines, extensions

    @property
    def is_plain(self) -> bool:
        return not (self.has_rules or self.has_callbacks or self.has_components)


class Plan:
    def __init__(self, options: Options, settings: BaseSettings, habits: Habits) -> None:
        self.options = options
        self.habits = habits
        self.limits = read_limits(settings)
        self.starts = read_starts(options, habits.start_urls)
        self.secrets = read_secrets(options, self.starts, settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self.canonical = Canonicalizer(drop=options.drop_params, keep=options.keep_params)
        self.start_urls = list(dict.fromkeys(map(self.canonical, self.starts.urls)))
        self.start_set = frozenset(self.start_urls)
        self.sitemap = self._sitemap_url()
        self.rank = choose_rank(options)
        self.filters = choose_filters(options) if options.corpus else []
        self.ends = choose_ends(options)
        self.jobdir = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
        self._settings = {name: settings.getint(name) for name in _DECISIVE_SETTINGS}
        # These may change when a run is resumed, but the workers of one must agree on them.
        self.manners = {
            "DOWNLOAD_DELAY": self.limits.manners.delay,
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.limits.manners.concurrency,
            "USER_AGENT": settings["USER_AGENT"],
        }
        if self.secrets.are_present and settings.getbool("HTTPCACHE_ENABLED"):
            raise UsageError("the HTTP cache would write the login to disk. Leave HTTPCACHE_ENABLED off.")
        self._sample = read_sample(options.sample) if options.sample else ""
        self.reading = Reading(
            assets=options.assets,
            fragments=options.fragments,
            text=options.corpus or self.rank.reads_text,
            context=self.rank.reads_text,
            variant=self._variant(),
        )
        if options.store and habits.has_callbacks:
            raise UsageError(
                "a shared store cannot hold the items of a spider's own callbacks. Leave out store."
            )

    @property
    def fetches_in_full(self) -> bool:
        """Whether a stored page cannot stand in for its response."""
        return self.options.render or self.habits.has_rules or self.habits.has_callbacks

    @cached_property
    def signature(self) -> dict[str, Any]:
        """Whatever decides what is crawled, as it is kept with the run."""
        names = (name for name, option in DECLARED.items() if not option.secret and name not in _NOT_DECISIVE)
        signature = {name: getattr(self.options, name) for name in names} | self._settings
        signature |= {
            "start_urls": self.start_urls,
            "sitemap": self.sitemap or self.options.sitemap.lower(),
            "sample_text": self._sample,
            "login_user": bool(self.options.login_user) and _digest(self.options.login_user),
            "logged_in": self.secrets.are_present,
            "spider": self.habits.name,
            "DEPTH_LIMIT": self.limits.depth,
            "ROBOTSTXT_OBEY": self.limits.obey_robots,
        }
        return dict(msgspec.json.decode(msgspec.json.encode(signature, enc_hook=_pattern_text)))

    def _sitemap_url(self) -> str:
        typed = self.options.sitemap
        if typed.lower() in ("", "auto"):
            return ""
        is_path = typed.startswith("/") or re.fullmatch(r"[^/]+\.(?:xml|txt|gz)", typed)
        if not is_path and not re.search("[./:]", typed):
            raise UsageError(f"sitemap={typed}: type auto, or the sitemap's URL.")
        return (is_path and resolve(typed, self.starts.urls[0])) or requested(typed_url("sitemap", typed))

    def _variant(self) -> str:
        o = self.options
        rules = self.habits.has_rules and self.habits.name
        parts = (o.drop_params, o.keep_params, o.render, rules, o.login_user, self.secrets.are_present)
        return _digest(repr(parts)) if any(parts) else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _pattern_text(pattern: re.Pattern[str]) -> str:
    return pattern.pattern
