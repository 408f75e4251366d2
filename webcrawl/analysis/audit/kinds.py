"""The checks, and the choice among them. The terminal, the files and the report know only each one's kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from webcrawl.analysis.audit import content, fragments, indexing, links, navigation, pages
from webcrawl.analysis.audit.check import Check, PageCheck, Weight
from webcrawl.analysis.audit.moves import BadMove
from webcrawl.analysis.audit.own_queries import QueryCheck
from webcrawl.errors import UsageError
from webcrawl.options.classes import load_class
from webcrawl.options.page_limits import PageLimits
from webcrawl.options.values import nearest
from webcrawl.store.runs import Run

FAILING: tuple[type[Check], ...] = (links.BrokenLink, fragments.BrokenFragment, links.RedirectLoop)
DEFAULT: tuple[type[Check], ...] = (
    *FAILING,
    *(links.Unreachable, links.Soft404, links.RedirectChain, links.Redirect),
    *(navigation.LocalLink, navigation.InsecureLink, indexing.Orphan, content.Duplicate),
)
_FURTHER: tuple[type[Check], ...] = (
    *(pages.MissingTitle, pages.DuplicateTitle, pages.MultipleTitles, pages.TitleLength),
    *(pages.MissingDescription, pages.DuplicateDescription, pages.DescriptionLength),
    *(pages.MissingH1, pages.MultipleH1, pages.DuplicateH1),
    *(pages.OutsideHead, pages.MissingLang, pages.MissingViewport, pages.InvalidJsonLd),
    *(indexing.NoIndex, indexing.BlockedByRobots, indexing.BadHreflang),
    *(indexing.MissingCanonical, indexing.BadCanonical, indexing.ConflictingCanonicals),
    *(indexing.SitemapMismatch, indexing.NotInSitemap),
    *(content.ThinContent, content.NearDuplicate, content.Placeholder, content.MissingAlt),
    *(navigation.EmptyLinkText, navigation.EmptyTarget, navigation.InternalNofollow),
    *(navigation.DeadEnd, navigation.DeepPage, navigation.MixedContent, navigation.InsecureForm),
    *(content.Large, content.Slow),
)
CHECKS: dict[str, type[Check]] = {check.name: check for check in (*DEFAULT, *_FURTHER)}


class ProblemKind(msgspec.Struct, frozen=True):
    name: str
    heading: str
    weight: Weight
    remedy: str
    of_links: bool
    source: str


@dataclass(kw_only=True)
class AuditOptions:
    """What the command line or [audit] in webcrawl.toml says. docs/check.md explains each."""

    checks: Sequence[str] = ()
    fail_on: Sequence[str] = ()
    warn_on: Sequence[str] = ()
    fail_on_wins: bool = False  # over warn_on, as when only it was typed
    queries: Mapping[str, str] = field(default_factory=dict)  # checks in SQL, which always run
    ignore: Sequence[re.Pattern[str]] = ()
    limits: PageLimits = PageLimits()
    warns_external: bool = False
    only_start_hosts: bool = False  # the faults in other people's pages are left out
    baseline: Path | None = None
    built_from: Path | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # what the user knows each of these fields as


class Selection:
    """The default checks and those that the user adds, each with the weight that it has in this audit."""

    def __init__(self, options: AuditOptions | None = None) -> None:
        self.options = options = options or AuditOptions()
        if taken := options.queries.keys() & {"all", *CHECKS}:
            raise UsageError(f"audit.queries: {min(taken)} is a built-in name. Choose another.")
        self._known = {name: _build(check) for name, check in CHECKS.items()}
        self._known |= {name: QueryCheck(name, sql) for name, sql in options.queries.items()}
        added, failing = self._take("checks", options.checks), self._take("fail_on", options.fail_on)
        chosen = {*(check.name for check in DEFAULT), *added, *options.queries, *failing}
        self._known[BadMove.name] = BadMove()
        passing = self._take("warn_on", options.warn_on)
        self.checks = [check for name, check in self._known.items() if name in chosen]
        for check in self.checks:
            check.limits = options.limits
        weights: dict[str, Weight] = dict.fromkeys(passing, "warning")
        weights |= {name: "failure" for name in failing if options.fail_on_wins or name not in passing}
        self.kinds = {
            name: _kind(check, weights.get(name, check.weight)) for name, check in self._known.items()
        }

    def checks_for(self, run: Run) -> list[Check]:
        """A run that has checked a migration has read no more than that takes."""
        return [self._known[BadMove.name]] if run.options.get("moves") else self.checks

    def _take(self, option: str, names: Sequence[str]) -> list[str]:
        """Return the names of these checks, which are known from now on."""
        label = self.options.labels.get(option, option)
        named = {check.name: check for name in names for check in _named(label, name, self._known)}
        self._known |= named
        return list(named)


def _kind(check: Check, weight: Weight) -> ProblemKind:
    heading = check.heading or check.name.replace("_", " ").capitalize()
    return ProblemKind(check.name, heading, weight, check.remedy, check.of_links, check.source)


def _named(option: str, name: str, known: dict[str, Check]) -> list[Check]:
    if name == "all":
        return list(known.values())
    if "." in name:
        return [_build(_load(option, name))]
    if name not in known:
        raise UsageError(
            f"{option}: there is no check {name}. Did you mean {nearest(name, ['all', *known])}?"
            " Type all, a check's name, or your own module.Class."
        )
    return [known[name]]


def _load(option: str, path: str) -> type[Check]:
    check = load_class(f"{option}: {path}", path, Check, "webcrawl.analysis.audit.PageCheck or Check")
    is_blank = check.find is Check.find or getattr(check, "fault", None) is PageCheck.fault
    if is_blank or not getattr(check, "name", ""):
        raise UsageError(f"{option}: give {path} a name, and a method fault (for a PageCheck) or find.")
    return check


def _build(check: type[Check]) -> Check:
    try:
        return check()
    except Exception as error:
        raise UsageError(f"the check {check.name} cannot be made: {type(error).__name__}: {error}.") from None
