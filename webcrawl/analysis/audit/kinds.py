"""The checks, and the choice among them. The terminal, the files and the report know of one only its Kind."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import msgspec

from webcrawl.analysis.audit import fragments, links, pages, signposts
from webcrawl.analysis.audit.check import Check, PageCheck, Weight
from webcrawl.analysis.audit.own_queries import QueryCheck
from webcrawl.errors import UsageError
from webcrawl.options.classes import load_class
from webcrawl.options.values import nearest

FAILING: tuple[type[Check], ...] = (links.BrokenLink, fragments.BrokenFragment, links.RedirectLoop)
_DEFAULT: tuple[type[Check], ...] = (
    *FAILING,
    *(
        links.Unreachable,
        links.Soft404,
        links.RedirectChain,
        links.Redirect,
        signposts.Orphan,
        pages.Duplicate,
    ),
)
_FURTHER: tuple[type[Check], ...] = (
    *(pages.MissingTitle, pages.DuplicateTitle, pages.MissingDescription, pages.DuplicateDescription),
    *(pages.MissingH1, pages.MissingAlt, pages.NoIndex),
    *(signposts.BadCanonical, signposts.BadHreflang, signposts.SitemapMismatch),
    *(links.MixedContent, pages.Large, pages.Slow),
)
CHECKS: dict[str, type[Check]] = {check.name: check for check in (*_DEFAULT, *_FURTHER)}


class Kind(msgspec.Struct, frozen=True):
    name: str
    heading: str
    weight: Weight
    remedy: str
    of_links: bool
    source: str


class Selection:
    """The default checks and those that the user adds, each with the weight that it has in this audit."""

    def __init__(
        self,
        checks: Iterable[str] = (),
        fail_on: Iterable[str] = (),
        labels: Sequence[str] = ("checks", "fail_on"),
        queries: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        """`labels` are what the user knows those two lists as. `queries` are checks in SQL, which always run."""
        if taken := queries.keys() & {"all", *CHECKS}:
            raise UsageError(f"audit.queries: {min(taken)} is a built-in name. Choose another.")
        known = {name: _build(check) for name, check in CHECKS.items()}
        known |= {name: QueryCheck(name, sql) for name, sql in queries.items()}
        added = [check for name in checks for check in _named(labels[0], name, known)]
        known |= {check.name: check for check in added}
        failing = {check.name: check for name in fail_on for check in _named(labels[1], name, known)}
        chosen = {*(check.name for check in _DEFAULT), *(check.name for check in added), *queries, *failing}
        self.checks = [check for name, check in (known | failing).items() if name in chosen]
        self.kinds = {
            c.name: Kind(
                c.name,
                c.heading or c.name.replace("_", " ").capitalize(),
                "failure" if c.name in failing else c.weight,
                c.remedy,
                c.of_links,
                c.source,
            )
            for c in self.checks
        }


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
