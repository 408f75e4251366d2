"""Everything that follows from the options and settings, checked before anything is touched."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from webcrawl.errors import UsageError
from webcrawl.extract.canonical import canonicalize
from webcrawl.extract.reading import Reading
from webcrawl.items import Page
from webcrawl.options import DECLARED, Options
from webcrawl.options.limits import Limits
from webcrawl.options.proxies import Proxies
from webcrawl.options.sample import read_sample
from webcrawl.options.secrets import read_secrets
from webcrawl.options.source import read_source
from webcrawl.options.starts import read_starts, requested, typed_url
from webcrawl.policies.choice import choose_ends, choose_filters, choose_rank
from webcrawl.policies.ranks import BreadthFirstURLRank
from webcrawl.store.entries import LAST, NO_LIMIT, Window
from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.masking import masked
from webcrawl.urls.resolve import as_requested, resolve
from webcrawl.urls.scope import Scope

# A run may continue under other values of these.
_NOT_DECISIVE = (
    "resume",
    "fast",
    "start_file",
    "moves",
    "redirects",
    "recheck",
    "sample",
    "cookies",
    "max_loss",
    "rows",
)


class Plan:
    def __init__(
        self, options: Options, limits: Limits, spider: str = "site", start_urls: Sequence[str] = ()
    ) -> None:
        """`spider` is the spider's name, and `start_urls` are those that its class declares."""
        self.options = options
        self.limits = limits
        self._spider = spider
        self.starts = read_starts(options, start_urls)
        self.secrets = read_secrets(options, self.starts, limits.default_headers)
        self.secrets.hide(limits.http_password)
        self.source = read_source(options, self.starts, self.secrets)
        if self.source:
            self.limits = replace(self.limits, politeness=self.source.paced(self.limits.politeness))
            self.limits = replace(self.limits, retries=0) if self.source.archives else self.limits
        self.canonical = Canonicalizer(
            drop=options.drop_params, keep=options.keep_params, routes=options.render
        )
        self.unmasked: dict[str, str] = {}  # what to request for each URL in which a secret is masked
        self._canonical_link = lru_cache(maxsize=4096)(self._without_secrets)  # most links are on many pages
        self.start_urls = list(dict.fromkeys(map(self.canonical, self.starts.urls)))
        self.start_set = frozenset(self.start_urls)
        self.sitemap = self._sitemap_url()
        self.rank = choose_rank(options)
        self.filters = choose_filters(options) if options.corpus else []
        self.ends = choose_ends(options, has_own_depth=limits.has_own_depth)
        # These settings may change when a run is resumed, but the workers of one run must agree on them.
        self.politeness = {
            "DOWNLOAD_DELAY": self.limits.politeness.delay,
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.limits.politeness.concurrency,
            "USER_AGENT": limits.user_agent,
        }
        self.window = Window(
            NO_LIMIT if options.max_depth is None else options.max_depth,
            2 * LAST if options.min_score is None else options.min_score,
        )
        self.is_ranked = type(self.rank) is not BreadthFirstURLRank
        self.obeys_nofollow = self.limits.obey_robots and not options.follow_nofollow
        self.guesses_actions = self.secrets.are_present and not options.actions  # from words, too
        # Without a reason to keep them, each page is requested as by a first-time visitor.
        self.has_login = self.secrets.are_present or limits.has_http_auth
        self.keeps_cookies = self.has_login or limits.keeps_cookies
        self.proxies = Proxies(self.start_urls, is_enabled=limits.uses_proxies)
        if self.secrets.are_present and self.limits.is_cached:
            raise UsageError("the HTTP cache would write the login to disk. Leave HTTPCACHE_ENABLED off.")
        if self.source and self.limits.is_cached:
            raise UsageError(
                "the HTTP cache would take source's pages for the site's. Leave HTTPCACHE_ENABLED off."
            )
        if options.warc and self.limits.is_cached:
            raise UsageError(
                "the archive would lack what the HTTP cache answers. Leave HTTPCACHE_ENABLED off."
            )
        self._sample = read_sample(options.sample) if options.sample else ""
        self.reading = Reading(
            assets=options.assets,
            alternates=options.alternates,
            fragments=options.fragments,
            routes=options.render,
            visible_text=not self.secrets.are_present if options.text is None else options.text,
            text=options.corpus or self.rank.reads_text,
            context=self.rank.reads_text,
            documents=options.corpus,
            longest_text=options.max_length if options.corpus else 0,
            fields=options.fields,
            robots_token=self.limits.robots_token,
            variant=self._variant(),
        )
        if options.rows == "pages" and not limits.feeds_edges:
            raise UsageError("the feeds of a spider with callbacks hold its own items. Leave out rows.")

    def canonicalize(self, page: Page) -> None:
        canonicalize(page, self._canonical_link, self.secrets.words if self.has_login else None)

    def _without_secrets(self, written: str) -> str:
        url = self.canonical(written)
        if not self.has_login or url in self.start_set:
            return url
        if (safe := masked(url, self.secrets.words)) != url:
            self.unmasked[safe] = as_requested(written)
        return safe

    def is_elsewhere(self, url: str) -> bool:
        """Whether it is on none of the start URLs' hosts."""
        return url not in self.start_set and not self._start_hosts.covers(url)

    @cached_property
    def _start_hosts(self) -> Scope:
        return Scope("host", self.start_urls)

    def is_in_folder(self, url: str) -> bool:
        return bool(self.source and self.source.folder and self.source.covers(url))

    def obeys_robots(self, url: str) -> bool:
        """The robots.txt of a build is not meant for the audit of its files."""
        return self.limits.obey_robots and not (self.options.exhaustive and self.is_in_folder(url))

    def fetches_in_full(self, *, is_internal: bool) -> bool:
        """Whether a stored page cannot stand in for its response."""
        needs_response = self.options.render or self.limits.full_responses
        return self.limits.is_cached or (is_internal and needs_response)

    @cached_property
    def signature(self) -> dict[str, Any]:
        """Whatever decides what is crawled, as it is kept with the run."""
        signature = _decisive(self.options)
        signature |= {
            "sitemap": self.sitemap or self.options.sitemap.lower(),
            "source": self.source and self.source.name,
            "moves": [
                [self.canonical(old), self.canonical(new), str(self.options.moves), line]
                for old, new, line in self.starts.moves
            ],
            "sample_text": self._sample,
            "login_user": bool(self.options.login_user) and _digest(self.options.login_user),
            "logged_in": self.secrets.are_present,
            "spider": self._spider,
            "URLLENGTH_LIMIT": self.limits.url_length,
            "REDIRECT_MAX_TIMES": self.limits.redirects,
            "DOWNLOAD_MAXSIZE": self.limits.body_size,
            "DEPTH_LIMIT": self.limits.depth,
            "ROBOTSTXT_OBEY": self.limits.obey_robots,
        }
        return _as_stored(signature) | {"start_urls": self.start_urls}

    def differences_from(self, stored: Mapping[str, Any]) -> list[str]:
        """Return the names in which a run's stored options differ from `signature`. An older version knew fewer."""
        options: dict[str, Any] = _as_stored(_decisive(Options())) | {"moves": [], **stored}
        return [name for name, value in self.signature.items() if options.get(name) != value]

    def _sitemap_url(self) -> str:
        typed = self.options.sitemap
        if typed.lower() in ("", "auto"):
            return ""
        is_path = typed.startswith("/") or re.fullmatch(r"[^/]+\.(?:xml|txt|gz)", typed)
        if not is_path and not re.search("[./:]", typed):
            raise UsageError(f"-a sitemap={typed}: type auto, or the sitemap's URL.")
        return (is_path and resolve(typed, self.starts.urls[0])) or requested(typed_url("-a sitemap", typed))

    def _variant(self) -> str:
        o = self.options
        parts = (o.drop_params, o.keep_params, o.render, o.login_user, self.secrets.are_present, *o.fields)
        return _digest(repr(parts)) if any(parts) else ""


def _decisive(options: Options) -> dict[str, Any]:
    names = (name for name, option in DECLARED.items() if not option.secret and name not in _NOT_DECISIVE)
    return {name: getattr(options, name) for name in names}


def _as_stored(signature: dict[str, Any]) -> dict[str, Any]:
    return dict(msgspec.json.decode(msgspec.json.encode(signature, enc_hook=lambda pattern: pattern.pattern)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
