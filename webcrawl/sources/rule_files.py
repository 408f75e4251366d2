"""Reads _redirects, netlify.toml and vercel.json into rules, as Netlify, Cloudflare Pages and Vercel document them."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from webcrawl.errors import UsageError
from webcrawl.extract.headers import REDIRECTS
from webcrawl.options.files import read_text
from webcrawl.sources.redirects import REWRITE, RedirectRules, Rule
from webcrawl.store.builds import FileLine

_ADDRESS = re.compile("/|https?://")
_STATUS = re.compile(r"(\d{3})(!?)")
_DEPENDS = "it depends on who asks"
# A parameter of path-to-regexp: /:name, :name(pattern) or (pattern), perhaps optional or repeated.
_VERCEL_PART = re.compile(
    r"\\(.)|(/?)(?=:\w|\()(?::(\w+))?(?:\(((?:\\.|[^()]|\((?:\\.|[^()])*\))*)\))?([*+?]?)|(.)"
)

# Each rule's line, with a function that makes the rule or raises ValueError.
_Entries = Iterator[tuple[int, Callable[[FileLine], Rule]]]


class RuleFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.format = {".toml": "netlify.toml", ".json": "vercel.json"}.get(path.suffix.lower(), "_redirects")
        self._text = read_text("the redirects file", path)

    @cached_property
    def _table(self) -> dict[str, Any]:
        try:
            table = tomllib.loads(self._text) if self.format == "netlify.toml" else json.loads(self._text)
            return {**table}
        except (ValueError, TypeError) as error:
            raise UsageError(f"{self.path} cannot be read, by us or by its host: {error}.") from None

    def publishes(self, folder: Path) -> bool:
        build = build if isinstance(build := self._table.get("build"), dict) else {}
        named = (build.get("base", ""), build.get("publish", ""), self._table.get("outputDirectory", ""))
        return self.path.parent.joinpath(*(str(part).lstrip("/") for part in named)).resolve() == folder

    @property
    def url_style(self) -> str:
        """The key in hosts.toml for what vercel.json says of extensions and slashes."""
        table = self._table if self.format == "vercel.json" else {}
        words = ["cleanUrls"] if table.get("cleanUrls") else []
        if table.get("trailingSlash") is not None:
            words.append("trailingSlash" if table["trailingSlash"] else "noTrailingSlash")
        return " ".join(words)

    def read_into(self, rules: RedirectRules, *, is_cloudflare: bool) -> None:
        if self.format == "_redirects":
            entries = self._lines(is_cloudflare)
        else:
            entries = self._netlify_tables() if self.format == "netlify.toml" else self._vercel_objects()
        for line, make in entries:
            place = FileLine(str(self.path), line)
            try:
                rules.add(_checked(make(place)))
            except (ValueError, re.error) as error:
                rules.unfollowed.append((place, str(error)))
            except (KeyError, TypeError, AttributeError):
                rules.unfollowed.append((place, "it lacks a source or a target"))

    def _lines(self, is_cloudflare: bool) -> _Entries:
        for number, line in enumerate(self._text.splitlines(), 1):
            if words := re.sub(r"(?:^|\s)#.*", "", line).split():
                yield number, partial(_from_words, words, is_cloudflare)

    def _netlify_tables(self) -> _Entries:
        lines = chain(self._lines_with(r"^[ \t]*to[ \t]*="), repeat(1))
        for table, line in zip(self._listed("redirects"), lines, strict=False):
            yield line, partial(_from_netlify, table)

    def _vercel_objects(self) -> _Entries:
        for key in ("redirects", "rewrites", "routes"):
            lines = chain(self._lines_with(r'"dest(?:ination)?"\s*:', after=f'"{key}"'), repeat(1))
            for entry, line in zip(self._listed(key), lines, strict=False):
                yield line, partial(_from_vercel, entry, key)

    def _listed(self, key: str) -> list[Any]:
        if not isinstance(entries := self._table.get(key, []), list):
            example = (
                f"[[{key}]] above each rule" if self.format == "netlify.toml" else "[ ] around its rules"
            )
            raise UsageError(f"{self.path}: {key} must be a list. Write {example}.")
        return entries

    def _lines_with(self, pattern: str, after: str = "") -> Iterator[int]:
        """TOML and JSON parsers keep no positions."""
        start, line, counted = max(self._text.find(after), 0), 1, 0
        for found in re.compile(pattern, re.MULTILINE).finditer(self._text, start):
            line += self._text.count("\n", counted, found.start())
            counted = found.start()
            yield line


def _checked(rule: Rule) -> Rule:
    if not (_ADDRESS.match(rule.source) and rule.target):
        raise ValueError("write a path, then its target")
    if rule.status not in (REWRITE, *REDIRECTS) and not 400 <= rule.status < 500:
        raise ValueError(f"{rule.status} is no status for a rule")
    re.compile(rule.pattern)
    return rule


def _from_words(words: list[str], is_cloudflare: bool, place: FileLine) -> Rule:
    """/from [name=:value ...] /to [301[!]] [Condition=value ...]"""
    source, *rest = words
    query = {}
    while rest and "=" in rest[0] and not _ADDRESS.match(rest[0]):
        name, _, query[name] = rest.pop(0).partition("=")
    target = rest.pop(0) if rest else ""
    stated = _STATUS.fullmatch(rest[0]) if rest else None
    if rest[bool(stated) :]:
        raise ValueError(_DEPENDS if "=" in rest[-1] else f"{rest[-1]} is no status")
    if is_cloudflare:
        if query or source[0] != "/":
            raise ValueError("Cloudflare Pages matches neither queries nor hosts")
        return Rule(place, source, _pattern(source), target, int(stated[1]) if stated else 302, True)
    status, is_forced = (int(stated[1]), bool(stated[2])) if stated else (301, False)
    return Rule(place, source, _netlify_pattern(source), target, status, is_forced, query)


def _from_netlify(table: dict[str, Any], place: FileLine) -> Rule:
    if table.get("conditions"):
        raise ValueError(_DEPENDS)
    source, status, query = table["from"], int(table.get("status", 301)), dict(table.get("query", {}))
    return Rule(place, source, _netlify_pattern(source), table["to"], status, bool(table.get("force")), query)


def _from_vercel(entry: dict[str, Any], key: str, place: FileLine) -> Rule:
    """Redirects come before the files, and rewrites after them."""
    if key == "routes":
        raise ValueError("write it under redirects or rewrites")
    if entry.get("has") or entry.get("missing"):
        raise ValueError(_DEPENDS)
    status = int(entry.get("statusCode") or (308 if entry.get("permanent", True) else 307))
    pattern = _VERCEL_PART.sub(_vercel_part, unquote(entry["source"]))
    is_redirect = key == "redirects"
    return Rule(
        place, entry["source"], pattern, entry["destination"], status if is_redirect else REWRITE, is_redirect
    )


def _pattern(source: str) -> str:
    parts = re.split(r"(\*|:[A-Za-z_]\w*)", unquote(source))
    holes = ["(?P<splat>.*)" if part == "*" else f"(?P<{part[1:]}>[^/]+)" for part in parts[1::2]]
    return "".join(re.escape(literal) + hole for literal, hole in zip(parts[::2], [*holes, ""], strict=True))


def _netlify_pattern(source: str) -> str:
    """Netlify matches a path with or without its last slash, and /a/* matches /a too."""
    if "*" in source[:-1]:
        raise ValueError("Netlify takes a * only at the end")
    if source.endswith("/*"):
        return _pattern(source[:-2]) + "(?:/|$)(?P<splat>.*)"
    return _pattern(source.rstrip("/")) + "/?"


def _vercel_part(found: re.Match[str]) -> str:
    escaped, slash, name, own_pattern, modifier, literal = found.groups()
    if escaped or literal:
        return re.escape(escaped or literal)
    one = own_pattern or "[^/]+"
    inner = f"(?:{one})(?:/(?:{one}))*" if modifier in ("*", "+") and not own_pattern else one
    group = f"(?P<{name}>{inner})" if name else f"({inner})"
    return f"(?:{slash}{group})?" if modifier in ("*", "?") else slash + group
