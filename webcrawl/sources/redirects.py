"""A host's redirect and rewrite rules, whichever file they come from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from urllib.parse import parse_qsl, quote, unquote

from webcrawl.store.builds import FileLine
from webcrawl.urls.hosts import after_origin
from webcrawl.urls.resolve import resolve

REWRITE = 200
UNESCAPED = "/!$&'()*+,;=:@[]|"  # as a browser leaves them in a path
_PLACEHOLDER = re.compile(r":([A-Za-z_]\w*)[*+?]?|\$(\d)")


@dataclass
class Rule:
    place: FileLine
    source: str  # as written: a path, or a whole URL
    pattern: str  # a regular expression for the same, unescaped
    target: str
    status: int
    is_forced: bool  # it holds even where the build has a file
    query: dict[str, str] = field(default_factory=dict)  # the parameters that it needs, and no others
    turn: int = 0

    @property
    def is_literal(self) -> bool:
        return not re.search(r"[*(]|:[A-Za-z_]", self.source)

    @property
    def has_fixed_target(self) -> bool:
        return not _PLACEHOLDER.search(self.target)

    @property
    def is_catch_all(self) -> bool:
        """Whether the rule shows one page under any number of addresses, as for a single-page application."""
        return self.status == REWRITE and self.has_fixed_target and not self.is_literal

    def apply(self, url: str) -> str | None:
        """Return the URL that it turns this one into, or None if it does not match."""
        address, _, query = url.partition("?")
        found = re.fullmatch(
            self.pattern, unquote(after_origin(address) if self.source[0] == "/" else address)
        )
        parameters = dict(parse_qsl(query, keep_blank_values=True)) if self.query else {}
        if not found or parameters.keys() != self.query.keys():
            return None
        values = found.groupdict("") | {str(n): value for n, value in enumerate(found.groups(""), 1)}
        for name, wanted in self.query.items():
            if wanted.startswith(":"):
                values[wanted[1:]] = parameters[name]
            elif wanted != parameters[name]:
                return None

        def fill(hole: re.Match[str]) -> str:
            return quote(values[name], UNESCAPED) if (name := hole[1] or hole[2]) in values else hole[0]

        target, mark, fragment = _PLACEHOLDER.sub(fill, self.target).partition("#")
        passed_on = f"?{query}" if query and not self.query and "?" not in target else ""
        return resolve(target + passed_on + mark + fragment, url)


class RedirectRules:
    """The first that matches wins. Most name one path, so those are looked up and not tried in turn."""

    def __init__(self) -> None:
        self.all: list[Rule] = []
        self.unfollowed: list[tuple[FileLine, str]] = []  # each with the reason
        self._by_source: dict[str, list[Rule]] = {}
        self._with_placeholders: list[Rule] = []

    def add(self, rule: Rule) -> None:
        rule.turn = len(self.all)
        self.all.append(rule)
        if rule.is_literal:
            self._by_source.setdefault(_key(rule.source), []).append(rule)
        else:
            self._with_placeholders.append(rule)

    def matching(self, url: str) -> Iterator[tuple[Rule, str]]:
        """Yield each rule that matches, in order, with its target."""
        address = url.partition("?")[0]
        keys = (_key(address), _key(after_origin(address)))
        literal = [rule for key in keys for rule in self._by_source.get(key, ())]
        for rule in sorted([*literal, *self._with_placeholders], key=attrgetter("turn")):
            if target := rule.apply(url):
                yield rule, target


def _key(address: str) -> str:
    return unquote(address).rstrip("/")
