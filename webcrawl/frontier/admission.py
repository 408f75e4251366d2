"""Judges a page's links: which are followed, at what depth and score, and why the others are not."""

import math
from collections.abc import Iterable

from webcrawl.entries import CHECK, FIRST, LAST, SITEMAP, START, TOO_DEEP, UNREACHED, Entry
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.items import SITEMAP_KINDS, Link, Outcome, Page
from webcrawl.plan import Plan
from webcrawl.policies.ranks import Candidate
from webcrawl.urls import traps
from webcrawl.urls.hazards import hazard
from webcrawl.urls.scope import Scope

_MAX_SEEN = 120_000
_UNSEEN = UNREACHED + 1


class Admission:
    """The store has the last word on what is new. `_seen` only spares it the links that every page repeats."""

    def __init__(self, plan: Plan, landings: Iterable[str]) -> None:
        self._plan = plan
        self._options = plan.options
        self._depth_limit = plan.limits.depth or CHECK - 1
        self._seen: dict[str, int] = {}  # URL: the lowest reach that it was offered at
        self._scores: dict[str, float] = {}  # of those that wait, if a better link can raise them
        self.landings = set(landings)
        self.scope = Scope(plan.options.scope, [*plan.start_urls, *self.landings])
        self.new_landings: list[str] = []
        self.scope_grew = False
        self.watch = traps.TrapWatch()

    def starts(self) -> list[Entry]:
        return [self._root(url, START) for url in self._plan.starts.urls]

    def sitemap(self, url: str) -> Entry:
        return self._root(url, SITEMAP)

    def _root(self, spelling: str, reach: int) -> Entry:
        url = self._plan.canonical(spelling)
        return Entry(url, reach, score=FIRST, spelling="" if spelling == url else spelling)

    def adopted(self, spelling: str, depth: int, rule: int) -> list[Entry]:
        """The offer for a URL that a spider asks for itself, unless it is known already."""
        url = self._plan.canonical(spelling)
        reach = depth if depth <= self._depth_limit else TOO_DEEP
        if self._seen.get(url, _UNSEEN) <= reach:
            return []
        link = Link(url, spelling="" if spelling == url else spelling, rule=rule)
        offer = self._judge(Entry(url, 0), link, reach, "")
        offer.score = -depth
        self._seen[url] = offer.reach
        return [offer]

    def land(self, url: str) -> None:
        self.landings.add(url)
        if self.scope.add(url):
            self.scope_grew = True
            self.forget()

    def has_seen(self, url: str) -> bool:
        return self._seen.get(url, _UNSEEN) < CHECK

    def taken(self, url: str) -> None:
        self._scores.pop(url, None)

    def forget(self) -> None:
        self._seen.clear()
        self._scores.clear()

    def offers(self, source: Entry, page: Page, *, is_lookalike: bool = False) -> list[Entry]:
        if source.reach == START and page.outcome == "ok" and page.url not in self.landings:
            self.land(page.url)
            self.new_landings.append(page.url)
        if len(self._seen) > _MAX_SEEN:
            self.forget()
        if page.reading == "sitemap" and source.reach != SITEMAP:  # until a sitemap or robots.txt names it
            return []
        held = self._why_held(source, page)
        click = UNREACHED if held else source.depth + 1 if source.depth < self._depth_limit else TOO_DEEP
        seen, scores = self._seen, self._scores
        copies_itself: bool | None = None
        offers = []
        for link in page.links:
            url = link.url
            reach = click if link.kind == "link" and link.rule is not None else _reach(source, link, click)
            known = seen.get(url, _UNSEEN)
            if known <= reach:
                if scores and url in scores and reach < CHECK:
                    score = self._score(source, page, link, reach)
                    if score > scores[url]:
                        scores[url] = score
                        offers.append(
                            Entry(url, reach, score=score, spelling=link.spelling, rule=link.rule or 0)
                        )
                continue
            offer = self._judge(source, link, reach, held)
            if offer.outcome == "pending" and self._options.traps and offer.reach >= 0:
                if copies_itself is None:
                    copies_itself = traps.copies_itself(page.url, (other.url for other in page.links))
                _suspect(offer, source, link, is_lookalike=is_lookalike, copies_itself=copies_itself)
            if offer.outcome == "pending":
                offer.score = self._score(source, page, link, offer.reach)
                if self._plan.rank.reads_links:
                    scores[url] = max(offer.score, scores.get(url, LAST))
            # No nearer link changes these verdicts.
            is_final = not self.scope.covers(url) or offer.detail.startswith(("deny", "looks like"))
            seen[url] = min(0 if is_final and reach < UNREACHED else offer.reach, known)
            if offer.reach < known:
                offers.append(offer)
        return offers

    def _why_held(self, source: Entry, page: Page) -> str:
        if source.reach >= CHECK or source.reach == SITEMAP:
            return "linked only from a file that was checked"
        return "linked only from a nofollow page" if page.nofollow and self._plan.limits.obey_robots else ""

    def _judge(self, source: Entry, link: Link, reach: int, held: str) -> Entry:
        url, options, limits = link.url, self._options, self._plan.limits
        is_redirect = link.kind == "redirect"
        is_internal = self.scope.covers(url)
        if not is_internal and reach >= 0:
            if not options.external or reach == UNREACHED or link.kind == "listed":
                return _left_out(url, "off_site", "")
            reach = CHECK
        if options.deny and options.deny.search(url):
            return _left_out(url, "excluded", "deny")
        if limits.url_length and len(url) > limits.url_length:
            return _left_out(url, "too_large", "URLLENGTH_LIMIT")
        if is_internal and self._plan.secrets.are_present and (danger := hazard(url, link.text)):
            return _left_out(url, "excluded", danger)
        if options.allow and reach >= 0 and reach != CHECK and not options.allow.search(url):
            return _left_out(url, "excluded", "allow")
        if reach == UNREACHED:
            return _left_out(url, "excluded", "no rule follows it" if link.rule is None else held)
        if reach == TOO_DEEP:
            return Entry(url, TOO_DEEP, "too_deep", spelling=link.spelling)
        hops = source.hops + 1 if is_redirect or link.kind == "sitemap" else 0
        if hops > limits.redirects:
            return _left_out(url, "trap", traps.REDIRECT_CHAIN)
        rule = source.rule if is_redirect else link.rule or 0
        return Entry(url, reach, spelling=link.spelling, rule=rule, hops=hops)

    def _score(self, source: Entry, page: Page, link: Link, reach: int) -> float:
        if reach < 0 or reach == CHECK:
            return FIRST if reach < 0 else LAST
        if link.kind == "redirect":
            return source.score
        rank = self._plan.rank
        try:
            score = float(
                rank.score(Candidate(link.url, reach, link.text, link.context, page, link.modified))
            )
            if math.isnan(score):
                raise ValueError("the score is not a number")
        except Exception as error:
            raise rank.blame(error, link.url) from None
        return min(max(score, LAST / 2), FIRST / 2)


def _reach(source: Entry, link: Link, click: int) -> int:
    if link.kind == "redirect":
        # Many sites send an unknown URL, such as /sitemap.xml, to a page.
        return source.reach if source.reach != SITEMAP or looks_like_sitemap(link.url) else UNREACHED
    if link.kind in SITEMAP_KINDS:
        return 0 if link.kind == "listed" else SITEMAP
    if link.rule is None or click == UNREACHED:
        return UNREACHED
    return CHECK if link.kind == "asset" else click


def _left_out(url: str, outcome: Outcome, detail: str) -> Entry:
    return Entry(url, UNREACHED, outcome, detail)


def _suspect(offer: Entry, source: Entry, link: Link, *, is_lookalike: bool, copies_itself: bool) -> None:
    url = offer.url
    repeats = traps.path_repeats(url)
    offer.streak = traps.query_streak(source.url, url, source.streak) if "?" in url else 0
    is_in_maze = copies_itself or source.suspicion == traps.REPEATING_PATH
    if repeats > traps.MAX_REPEATS or offer.streak > traps.MAX_GROWTH:
        offer.reach, offer.outcome = UNREACHED, "trap"
        offer.detail = traps.REPEATING_PATH if repeats > traps.MAX_REPEATS else traps.GROWING_QUERY
    elif link.kind == "redirect":
        offer.suspicion = source.suspicion
    elif is_lookalike and traps.is_dated(url):
        offer.suspicion = traps.CALENDAR
    elif offer.streak > source.streak and offer.streak >= traps.GROWTH_SUSPECTED:
        offer.suspicion = traps.GROWING_QUERY
    elif (is_in_maze and url.startswith(traps.folder_of(source.url))) or (
        repeats > 1 and 0 < traps.path_repeats(source.url) < repeats
    ):
        offer.suspicion = traps.REPEATING_PATH
