"""Turns a page's links into entries, for the URLs that are new or that it reaches by a better route."""

import math
from collections.abc import Iterable
from operator import attrgetter

from msgspec.structs import replace

from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.frontier.caution import MethodWatch
from webcrawl.frontier.distance import distance_of
from webcrawl.frontier.judge import SIGN_IN, LinkJudge, left_out
from webcrawl.frontier.scores import score_of
from webcrawl.items import SITEMAP_KINDS, Cause, Link, Page, Reason
from webcrawl.plan import Plan
from webcrawl.store.entries import (
    CHECK,
    FIRST,
    LAST,
    LISTED,
    REQUEST,
    SITEMAP,
    TOO_DEEP,
    UNREACHED,
    Entry,
    Route,
    Via,
)
from webcrawl.urls import traps
from webcrawl.urls.aliases import ALIAS, Homes, with_origin
from webcrawl.urls.hosts import host_of, origin_of
from webcrawl.urls.scope import Scope
from webcrawl.urls.variants import VariantWatch, is_export_of

GUESSED = -1  # in place of a rule: the entry is a sitemap that nothing names
_OF_QUERIES = (traps.QUERY_VARIANTS, traps.GROWING_QUERY)
_NO_PAGE = Page("")
_MAX_SEEN = 120_000
_url_of = attrgetter("url")
_UNSEEN = Route(Via.UNREACHED, 1)


class Discovery:
    """The store has the last word on what is new. `_seen` only spares it the links that every page repeats."""

    def __init__(self, plan: Plan, start_pages: Iterable[str]) -> None:
        self._plan = plan
        self._options = plan.options
        self._depth_limit = plan.limits.depth or math.inf
        self._seen: dict[str, Route] = {}  # the best route by which each URL was discovered
        self._distances: dict[str, int] = {}  # the least of each, with max_hops
        self._scores: dict[str, float] = {}  # of those that wait, if a better link can raise them
        self.start_pages = set(start_pages)  # where the start URLs ended up, after any redirects
        self.hosts_with_start_page = set(map(host_of, self.start_pages))
        self._new_start_pages: list[str] = []
        self._homes = Homes(sorted(self.start_pages))
        self.scope = Scope(plan.options.scope, plan.start_urls, self.start_pages)
        self._scope_grew = not self.start_pages <= plan.start_set
        self.traps = traps.TrapWatch()
        self.variants = VariantWatch()
        self._methods = MethodWatch()
        self._judge = LinkJudge(plan, self.scope)

    def root(self, original: str, route: Route, rule: int = 0) -> Entry:
        url = self._plan.canonical(original)
        return Entry(url, route, score=FIRST, rule=rule, original="" if original == url else original)

    def adopt(self, wanted: Entry) -> list[Entry]:
        """The entry for what a spider asks for itself. A URL for its rules passes the checks that a link does."""
        if wanted.route == REQUEST:
            return [wanted]
        if wanted.route == CHECK:  # nothing links to it, and its own links are not followed
            return [
                self._judge.entry_for(Entry(wanted.url, UNREACHED), _NO_PAGE, Link(wanted.url), CHECK, None)
            ]
        url, route = self._plan.canonical(wanted.url), self._route_at(wanted.route.depth)
        if self._seen.get(url, _UNSEEN) <= route:
            return []
        link = Link(url, original="" if wanted.url == url else wanted.url, rule=wanted.rule)
        entry = self._judge.entry_for(Entry(url, LISTED), _NO_PAGE, link, route, None)
        entry.score, entry.request, self._seen[url] = -wanted.route.depth, wanted.request, entry.route
        return [entry]

    def take_new_start_pages(self) -> list[str]:
        """Return the start pages that are not in the store yet."""
        new, self._new_start_pages = self._new_start_pages, []
        return new

    def take_scope_growth(self) -> bool:
        """Return whether a start page has widened the scope since this was last asked."""
        grew, self._scope_grew = self._scope_grew, False
        return grew

    def add_start_page(self, url: str) -> None:
        self.start_pages.add(url)
        self._homes.add(url)
        self.hosts_with_start_page.add(host_of(url))
        if self.scope.add(url):
            self._scope_grew = True
            self.forget()

    def leads_on(self, page: Page) -> bool:
        """Whether it links to a path of the site that is new."""
        seen, own = self._seen, page.url.partition("?")[0] + "?"
        for link in page.links:
            url = link.url
            if (
                url not in seen
                and url != page.url
                and url not in self.start_pages
                and link.kind != "asset"
                and self.scope.covers(url)
                and not url.startswith(own)
            ):
                return True
        return False

    def take(self, url: str) -> None:
        """The URL stops waiting."""
        self._scores.pop(url, None)

    def last_check(self, entry: Entry) -> Cause | None:
        """Whether its family of suspects has used up its allowance while it waited."""
        if refusal := self._methods.why_not(entry.url):
            return refusal
        if entry.suspicion in _OF_QUERIES and self.variants.is_spent(entry.url):
            return Cause("trap", entry.suspicion, Reason.TRAP)
        if entry.suspicion and entry.suspicion != traps.QUERY_VARIANTS:
            if self.traps.is_spent(entry.url, entry.suspicion):
                return Cause("trap", entry.suspicion, Reason.TRAP)
            self.traps.count_suspect(entry.url, entry.suspicion)
        return None

    def observe(self, source: Entry, page: Page) -> list[Entry]:
        """Discover from a page that has just been answered, and count it for the trap rules."""
        self._methods.observe(page)
        if page.outcome == "ok" and "?" in page.url and source.route < CHECK and page.reading != "sitemap":
            if not page.has_html:  # a file that is not read brings no link
                page.is_stale_variant = not page.links and page.words is None
            elif not page.is_confirmed:
                page.is_stale_variant = self.variants.is_stale(page.url, page.phrases, page.targets)
            self.variants.count(
                page.url, is_stale=page.is_stale_variant, was_suspected=bool(source.suspicion)
            )
        is_lookalike = bool(page.likeness) and self.traps.count_dated(page.url, page.likeness)
        return self.discover(source, page, is_lookalike=is_lookalike)

    def forget(self) -> None:
        self._seen.clear()
        self._distances.clear()
        self._scores.clear()

    def take_back(self, url: str) -> None:
        """The page was observed, but will not be committed."""
        self.forget()
        if url in self._new_start_pages:
            self._new_start_pages.remove(url)
            self.start_pages.discard(url)

    def start_over(self) -> None:
        """Forget all that is not committed."""
        self.forget()
        self.start_pages.difference_update(self.take_new_start_pages())

    def discover(self, source: Entry, page: Page, *, is_lookalike: bool = False) -> list[Entry]:
        held = self._judge.why_held(source, page)
        is_start = source.route.via == Via.START and page.outcome == "ok" and held is not SIGN_IN
        if is_start and page.url not in self.start_pages:
            self.add_start_page(page.url)
            self._new_start_pages.append(page.url)
        if len(self._seen) > _MAX_SEEN:
            self.forget()
        if page.reading == "sitemap" and source.route != SITEMAP:  # until a sitemap or robots.txt names it
            return []
        # The links of a file that was checked, such as a diagram in an <object>, are only checked too.
        is_only_checked = source.route == CHECK or (page.nofollow and self._plan.obeys_nofollow)
        onward = CHECK if is_only_checked else self._route_at(source.route.depth + 1)
        click = UNREACHED if held else onward
        seen, scores = self._seen, self._scores
        copies_itself: bool | None = None
        counts_hops = self._options.max_hops is not None
        if source.alias and page.outcome == "http_error":  # the alias is a site of its own after all
            return [source.as_alias(with_origin(page.url, source.alias))]
        links, aliases = self._under_own_name(page)
        entries = [left_out(url, ALIAS) for url in aliases.values()]
        for link in links:
            url = link.url
            route = click if link.kind == "link" and link.rule is not None else _route(source, link, click)
            if is_start and url == page.forwards_to and source.route.depth < self._plan.limits.redirects:
                # A start page's instant refresh widens the scope as a redirect does, but costs a click.
                route = Route(Via.START, source.route.depth + 1)
            known, distance, is_nearer = seen.get(url, _UNSEEN), 0, False
            if counts_hops and route.via != Via.START:
                distance = distance_of(link, source, page, self.scope.start_hosts)
                is_nearer = route < UNREACHED and distance < self._distances.get(url, math.inf)
            if known <= route and not is_nearer:
                if scores and url in scores and route < CHECK and not self._judge.is_too_far(distance):
                    score = score_of(self._plan.rank, source, page, link, route)
                    if score > scores[url]:
                        scores[url] = score
                        rule = link.rule or 0
                        entries.append(
                            Entry(url, route, "pending", "", score, link.original, rule, distance=distance)
                        )
                continue
            entry = self._judge.entry_for(source, page, link, route, held, distance)
            if is_nearer and entry.route < UNREACHED:
                self._distances[url] = distance
            if entry.outcome == "pending" and self._options.traps and entry.route > SITEMAP:
                if copies_itself is None:
                    copies_itself = traps.copies_itself(page.url, map(_url_of, page.links))
                _suspect(entry, source, page, link, is_lookalike=is_lookalike, copies_itself=copies_itself)
            if entry.outcome == "pending":
                entry.score = score_of(self._plan.rank, source, page, link, entry.route)
                if self._plan.rank.reads_links:
                    scores[url] = max(entry.score, scores.get(url, LAST))
            if url in aliases:
                entry.alias = origin_of(page.url)
            if page.requests and entry.route <= TOO_DEEP:
                entry.request = page.requests.get(url)
            # No nearer link changes these verdicts.
            is_final = not self.scope.covers(url) or entry.reason in (Reason.DENY, Reason.HAZARD)
            seen[url] = min(LISTED if is_final and route < UNREACHED else entry.route, known)
            if entry.route < known or is_nearer:
                entries.append(entry)
        return entries

    def _under_own_name(self, page: Page) -> tuple[list[Link], dict[str, str]]:
        """Return the links to follow, and for each that was renamed the URL that the page gives.

        One link to the site's www or http alias would lead through all its pages again, by their relative links.
        """
        if not page.has_html or not (home := self._homes.instead_of(page.url)):
            return page.links, {}
        links, aliases = [], {}
        for link in page.links:
            is_relative = not any("//" in one.href[:8] for one in link.occurrences)
            if is_relative and origin_of(link.url) == origin_of(page.url):
                aliases[url := with_origin(link.url, home)] = link.url
                link = replace(link, url=url, original=link.original and with_origin(link.original, home))
            links.append(link)
        return links, aliases

    def _route_at(self, depth: int) -> Route:
        return Route(Via.LINK, depth) if depth <= self._depth_limit else TOO_DEEP


def _route(source: Entry, link: Link, click: Route) -> Route:
    if link.kind == "redirect":
        # Many sites send an unknown URL, such as a /sitemap.xml that we guessed, to a page.
        is_page = source.rule == GUESSED or link.url == origin_of(link.url) + "/"
        is_astray = source.route == SITEMAP and is_page and not looks_like_sitemap(link.url)
        return UNREACHED if is_astray else source.route
    if link.kind in SITEMAP_KINDS:
        return LISTED if link.kind == "listed" else SITEMAP
    if link.rule is None or click == UNREACHED:
        return UNREACHED
    if link.kind == "alternate":  # beyond the depth limit it is still checked
        return min(click, CHECK)
    return CHECK if link.kind == "asset" else click


def _suspect(
    entry: Entry, source: Entry, page: Page, link: Link, *, is_lookalike: bool, copies_itself: bool
) -> None:
    url = entry.url
    repeats = traps.path_repeats(url)
    entry.streak = traps.query_streak(source.url, url, source.streak) if "?" in url else 0
    is_in_maze = copies_itself or source.suspicion == traps.REPEATING_PATH
    if repeats > traps.MAX_REPEATS or entry.streak > traps.MAX_GROWTH:
        rule = traps.REPEATING_PATH if repeats > traps.MAX_REPEATS else traps.GROWING_QUERY
        entry.route = UNREACHED
        entry.leave_out(Cause("trap", rule, Reason.TRAP))
    elif link.kind == "redirect":
        entry.suspicion = source.suspicion
    elif is_lookalike and traps.is_dated(url):
        entry.suspicion = traps.CALENDAR
    elif entry.streak > source.streak and entry.streak >= traps.GROWTH_SUSPECTED:
        entry.suspicion = traps.GROWING_QUERY
    elif (is_in_maze and url.startswith(traps.folder_of(source.url))) or (
        repeats > 1 and 0 < traps.path_repeats(source.url) < repeats
    ):
        entry.suspicion = traps.REPEATING_PATH
    if "?" in url and not entry.suspicion and (page.is_stale_variant or is_export_of(url, page.url)):
        entry.suspicion = traps.QUERY_VARIANTS
