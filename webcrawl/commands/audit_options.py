"""The options that say how a run is judged. `audit`, `report` and `sql` take them, and so does [audit] in a file."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webcrawl.commands.config import Config
from webcrawl.errors import UsageError
from webcrawl.options.page_limits import PageLimits
from webcrawl.options.values import regex

if TYPE_CHECKING:
    from webcrawl.analysis.audit.kinds import AuditOptions

_FLAGS = (
    (
        "--checks",
        "NAME,NAME",
        "also run these checks: all, names such as missing_title, or your own module.Class",
    ),
    ("--fail-on", "NAME,NAME", "these problems fail the audit too, such as soft_404,redirect"),
    ("--warn-on", "NAME,NAME", "these problems do not fail it, such as broken_fragment"),
    ("--ignore", "REGEX", "leave out the problems whose URL matches (may be repeated)"),
    ("--baseline", "FILE", "leave out the failures that this file lists"),
    ("--built-from", "DIR", "find the line in these sources that wrote each link"),
)


def add_accept_option(parser: ArgumentParser) -> None:
    text = "these statuses count as working, such as 500,503"
    parser.add_argument("--accept", metavar="STATUS,STATUS", action="append", default=[], help=text)


def add_audit_options(parser: ArgumentParser) -> None:
    add_accept_option(parser)
    for flag, metavar, text in _FLAGS:
        parser.add_argument(flag, metavar=metavar, action="append", default=[], help=text)
    # A flag with its value in its name, so that a plain --external takes no URL that follows it.
    text = "check links to other sites, but let their faults pass"
    parser.add_argument("--external=warn", dest="external", action="append_const", const="warn", help=text)


class Given:
    """The command line wins over the file."""

    def __init__(self, opts: Namespace, config: Config) -> None:
        self._opts, self._config = opts, config

    def _typed(self, key: str) -> Any:
        return getattr(self._opts, key, None)

    def values(self, key: str) -> list[str]:
        return self._typed(key) or self._config.audit.get(key, [])

    def label(self, key: str) -> str:
        """Return what to call it in a message."""
        return f"--{key.replace('_', '-')}" if self._typed(key) else f"{self._config.path}: audit.{key}"

    def accepted(self) -> list[int]:
        words = ",".join(self.values("accept")).replace(",", " ").split()
        if not all(re.fullmatch("[1-9][0-9][0-9]", word) for word in words):
            raise UsageError(f"{self.label('accept')}: type statuses such as 500,503.")
        return list(map(int, words))

    def audit_options(self, *more_checks: str) -> "AuditOptions":
        from webcrawl.analysis.audit.kinds import AuditOptions

        try:
            ignore = [regex(typed) for typed in self.values("ignore")]
        except ValueError as error:
            raise UsageError(f"{self.label('ignore')}: {error}.") from None
        if (built_from := self._path("built_from")) and not built_from.is_dir():
            raise UsageError(f"{self.label('built_from')}: there is no folder {built_from}.")
        return AuditOptions(
            checks=[*more_checks, *self._names("checks")],
            fail_on=self._names("fail_on"),
            warn_on=self._names("warn_on"),
            fail_on_wins=not self._typed("warn_on") and bool(self._typed("fail_on")),
            queries=self._config.queries,
            ignore=ignore,
            limits=PageLimits(**self._config.limits),
            warns_external=bool(
                self._typed("external") if self._typed("flag_external") else self.values("external")
            ),
            baseline=self._path("baseline"),
            built_from=built_from,
            labels={key: self.label(key) for key in ("checks", "fail_on", "warn_on")},
        )

    def _names(self, key: str) -> list[str]:
        return [name.strip() for typed in self.values(key) for name in typed.split(",") if name.strip()]

    def _path(self, key: str) -> Path | None:
        return Path(values[-1]).expanduser() if (values := self.values(key)) else None
