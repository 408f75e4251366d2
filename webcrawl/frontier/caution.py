"""Judges whether a request for a link might change something, by the link and by the page that it is on."""

import re
from collections import Counter
from functools import cached_property

from webcrawl.items import Cause, Link, Page, Reason
from webcrawl.signatures import any_of
from webcrawl.urls.actions import (
    A_TOKEN,
    action_in,
    has_bare_token,
    is_in_collection,
    snake_case,
    users_action_in,
)
from webcrawl.urls.hazards import hazard, is_a_command
from webcrawl.urls.hosts import after_origin, origin_of, path_of
from webcrawl.urls.queries import pairs_of, shape_of

_PREFERENCE = any_of("actions", "preferences")
_TURNS_THE_PAGE = (
    r"(?i)\W*(?:(?:next|prev(?:ious)?|older|newer|(?:load |show )?more|page"
    r"|weiter|nächste|zurück|mehr|suivante?|précédente?|siguiente|anterior)\b.*|\d*)\W*"
)
_NAMES_A_LANGUAGE = r"[a-z]{2,3}(?:[-_]\w+)*"  # as de-CH does, and python does not
_STICKY = 3  # paths that a page links to with the same parameter, which its site then carries along
_REFUSALS = 3


def why_it_acts(link: Link) -> Cause | None:
    """Return why the link would change something for any visitor, if it would."""
    written = link.original or link.url  # the canonical form may have dropped a parameter
    return _acts(link.acts or action_in(written, is_redirect=link.kind == "redirect"))


def _acts(sign: str) -> Cause | None:
    return Cause("excluded", f"it acts: {sign}", Reason.ACTS) if sign else None


class UsersCaution:
    """Judges the links of one page for a crawl with credentials."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def why_left_alone(self, link: Link) -> Cause | None:
        if (danger := hazard(link.url, link.text)) and not self._is_a_title(link):
            return Cause("excluded", f"looks like {danger}", Reason.HAZARD)
        if link.kind == "asset":
            return None
        if link.kind != "redirect" and has_bare_token(link.url) and not self._turns_the_page(link):
            return _acts(A_TOKEN)
        return _acts(
            users_action_in(link.url) or ("it sets a preference" if self._sets_preference(link) else "")
        )

    def _is_a_title(self, link: Link) -> bool:
        """In a list of like addresses, "Remove old logo" names an issue. It may stand in the address too."""
        slug = "[-_+ ]".join(map(re.escape, words := re.findall(r"\w+", link.text.lower())))
        neighbours = self._harmless[_kin(link.url)]
        if len(words) < 2:
            return False
        # A button's address may differ from its neighbours' in a parameter's digit.
        if is_a_command(link.text):
            is_numbered = "?" not in link.url and "0" in _kin(link.url) and neighbours > 1
            return is_numbered and hazard(link.url, link.text) == "deleting" and not hazard(link.url)
        if not hazard(link.url):
            return neighbours > 0 and (len(words) > 2 or "0" in _kin(link.url))
        is_only_in_slug = not hazard(origin_of(link.url) + re.sub(slug, "", after_origin(link.url).lower()))
        return len(words) > 2 and is_only_in_slug and (neighbours > 0 or is_in_collection(path_of(link.url)))

    @cached_property
    def _harmless(self) -> Counter[str]:
        return Counter(_kin(one.url) for one in self.page.links if one.text and not hazard(one.url, one.text))

    def _turns_the_page(self, link: Link) -> bool:
        return path_of(link.url) == path_of(self.page.url) or bool(
            link.text and re.fullmatch(_TURNS_THE_PAGE, link.text)
        )

    def _sets_preference(self, link: Link) -> bool:
        if link.kind != "link":
            return False
        pairs, path = set(pairs_of(link.url)), path_of(link.url)
        if _is_a_switch(path):
            return True
        added = pairs - set(pairs_of(self.page.url)) if path == path_of(self.page.url) else pairs
        added = {(name, value) for name, value in added if "/" not in value}  # which says where to return to
        return bool(added) and all(
            _is_a_preference(name, value) and self._carried[name, value] < _STICKY for name, value in added
        )

    @cached_property
    def _carried(self) -> Counter[tuple[str, str]]:
        targets = {(pair, shape_of(link.url)) for link in self.page.links for pair in pairs_of(link.url)}
        return Counter(pair for pair, _ in targets)


def _is_a_preference(name: str, value: str) -> bool:
    is_of_language = re.search("(?i)lang|locale|lng", name)
    return bool(
        re.fullmatch(_PREFERENCE, snake_case(name))
        and (not is_of_language or re.fullmatch(_NAMES_A_LANGUAGE, value))
    )


def _is_a_switch(path: str) -> bool:
    """Such as /theme/dark, /account/lang/de or /setlang."""
    *above, name, value = ["", *path.strip("/").split("/")]
    if re.match("set|switch|change", value) and re.fullmatch(_PREFERENCE, snake_case(value)):
        return True
    is_own = all(re.fullmatch(r"|set|switch|change|user|account|prefs?|settings", one) for one in above[-1:])
    return is_own and _is_a_preference(name, value)


def _kin(url: str) -> str:
    """Equal for the members of one list, whether they go by a number or by a slug below a folder."""
    shape = shape_of(after_origin(url))
    return re.sub(r"(?<=./)[^/?]*[-_][^/?]*/?(?=\?)", "*", shape)


class MethodWatch:
    """A 405 shows that only the application's own check has stopped an action, so its like is not asked for."""

    def __init__(self) -> None:
        self._refusals: Counter[str] = Counter()  # by shape, since any of it was a page

    def observe(self, page: Page) -> None:
        if page.status == 405:
            self._refusals[_pattern(page.url)] += 1
        elif self._refusals and page.outcome == "ok":
            self._refusals.pop(_pattern(page.url), None)

    def why_not(self, url: str) -> Cause | None:
        is_refused = self._refusals and self._refusals[_pattern(url)] >= _REFUSALS
        return _acts("its like have answered 405") if is_refused else None


def _pattern(url: str) -> str:
    """Between a path's first and last segment, a name is as good as a number: /users/ada/favour."""
    return re.sub(r"^(\w+://[^/]*/[^/?]*/)[^?]+(?=/[^/?]+/?\?)", r"\1*", shape_of(url))
