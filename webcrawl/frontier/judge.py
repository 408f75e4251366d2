"""Says whether one link is followed, and if not, why."""

import re

from webcrawl.frontier.caution import UsersCaution, why_it_acts
from webcrawl.frontier.distance import hops_of
from webcrawl.items import CSS_TYPE, SVG_TYPE, Cause, Link, Page, Reason
from webcrawl.plan import Plan
from webcrawl.store.entries import (
    CHECK,
    SITEMAP,
    TOO_DEEP,
    UNREACHED,
    Entry,
    Route,
    Via,
)
from webcrawl.urls import traps
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.scope import Scope

_SINGLE_SIGN_ON = re.compile(r"[?&](?:SAMLRequest|redirect_uri)=")  # such a form may ask for the name alone
_ARCHIVE = re.compile(r"\.(?:zip|tar|t?gz|bz2|xz|zst|7z|bundle)$")  # which a server may pack for each request

_OFF_SITE = Cause("off_site", "")
_TOO_FAR = Cause("excluded", "max_hops", Reason.HOPS)
_DENIED = Cause("excluded", "deny", Reason.DENY)
_NOT_ALLOWED = Cause("excluded", "allow", Reason.ALLOW)
_TOO_LONG = Cause("too_large", "URLLENGTH_LIMIT", Reason.URL_LENGTH)
_NOFOLLOW_QUERY = Cause("excluded", "rel=nofollow, with a query", Reason.NOFOLLOW_QUERY)
_NOFOLLOW_ARCHIVE = Cause("excluded", "an archive that is marked nofollow", Reason.NOFOLLOW_ARCHIVE)
_NOFOLLOW_PAGE = Cause("excluded", "linked only from a nofollow page", Reason.NOFOLLOW_PAGE)
_CHECKED_FILE = Cause("excluded", "linked only from a file that was checked", Reason.CHECKED_FILE)
SIGN_IN = Cause("excluded", "linked only from another host's sign-in form", Reason.SIGN_IN_ELSEWHERE)
_NO_RULE = Cause("excluded", "no rule follows it", Reason.NO_RULE)
_REDIRECT_CHAIN = Cause("trap", traps.REDIRECT_CHAIN, Reason.REDIRECT_CHAIN)


class LinkJudge:
    def __init__(self, plan: Plan, scope: Scope) -> None:
        self._plan, self._options, self._scope = plan, plan.options, scope
        self._caution: UsersCaution | None = None  # for the page whose links are being judged

    def why_held(self, source: Entry, page: Page) -> Cause | None:
        """Return why none of the page's links is followed, if that is so."""
        # Only an SVG that a page embeds: no limit on depth or pages would end a chain of them.
        has_targets = page.content_type == CSS_TYPE or (page.content_type == SVG_TYPE and not source.hops)
        has_targets |= self._plan.is_in_folder(page.url) and self._options.exhaustive
        if source.route > CHECK or (source.route == CHECK and not has_targets):
            return _CHECKED_FILE
        is_elsewhere = source.route.via == Via.START and self._plan.is_elsewhere(page.url)
        # A front page may have a login box.
        is_form = is_elsewhere and page.is_sign_in and page.url != origin_of(page.url) + "/"
        if is_elsewhere and (is_form or _SINGLE_SIGN_ON.search(page.url)) and page.outcome == "ok":
            return SIGN_IN
        is_held = page.nofollow and self._plan.obeys_nofollow and not self._options.exhaustive
        return _NOFOLLOW_PAGE if is_held else None

    def entry_for(
        self, source: Entry, page: Page, link: Link, route: Route, held: Cause | None, distance: int = 0
    ) -> Entry:
        """`held` is what `why_held` says of the page."""
        caution = self._caution_for(page)
        url, options, limits = link.url, self._options, self._plan.limits
        is_redirect = link.kind == "redirect"
        is_covered = self._scope.covers(url)
        is_internal = is_covered and not (distance and self.is_too_far(distance))
        if not is_internal and route > SITEMAP:
            if not options.external or route == UNREACHED or link.kind == "listed":
                return left_out(url, _TOO_FAR if is_covered else _OFF_SITE)
            route = CHECK
        if options.deny and options.deny.search(url):
            return left_out(url, _DENIED)
        if limits.url_length and len(url) > limits.url_length:
            return left_out(url, _TOO_LONG)
        is_the_way_in = is_redirect and route.via == Via.START
        cause = None if options.actions or is_the_way_in or link.kind == "asset" else why_it_acts(link)
        if is_internal and caution and (guess := caution.why_left_alone(link)):
            cause = guess if guess.reason == Reason.HAZARD or not (cause or is_the_way_in) else cause
        if cause:
            return left_out(url, cause)
        if is_internal and self._plan.obeys_nofollow:
            # An audit checks the targets of a nofollow page, but those with a query are a wiki's endless diffs.
            is_nofollow = link.nofollow or (page.nofollow and link.kind == "link" and not held)
            if is_nofollow and "?" in url:
                return left_out(url, _NOFOLLOW_QUERY)
            if (link.nofollow or page.nofollow) and _ARCHIVE.search(url):
                return left_out(url, _NOFOLLOW_ARCHIVE)
        if options.allow and route > SITEMAP and route != CHECK and not options.allow.search(url):
            return left_out(url, _NOT_ALLOWED)
        if route == UNREACHED:
            return left_out(url, held if held and link.rule is not None else _NO_RULE)
        if route == TOO_DEEP:
            return Entry(url, TOO_DEEP, "too_deep", original=link.original, distance=distance)
        hops = source.hops + 1 if is_redirect or link.kind == "sitemap" or source.route == CHECK else 0
        if hops > limits.redirects:
            return left_out(url, _REDIRECT_CHAIN)
        rule = source.rule if is_redirect else link.rule or 0
        return Entry(url, route, original=link.original, rule=rule, hops=hops, distance=distance)

    def is_too_far(self, distance: int) -> bool:
        return self._options.max_hops is not None and hops_of(distance) > self._options.max_hops

    def _caution_for(self, page: Page) -> UsersCaution | None:
        if self._plan.guesses_actions and not (self._caution and self._caution.page is page):
            self._caution = UsersCaution(page)
        return self._caution


def left_out(url: str, cause: Cause) -> Entry:
    return Entry(url, UNREACHED, cause.outcome, cause.detail, reason=cause.reason)
