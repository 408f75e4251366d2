"""Whether a URL works, is broken or is unknown. The summary, the audit, the diff and the report all ask here."""

from enum import StrEnum, auto

from webcrawl.items import Page, Reason
from webcrawl.policies.politeness import RATE_LIMITS

GONE = (404, 410)
_NOT_FOR_A_CRAWLER = (405, 406, 999)
_FINAL = (Reason.NO_SUCH_HOST, Reason.REFUSED, Reason.CERTIFICATE)


class Verdict(StrEnum):
    WORKS = auto()
    BROKEN = auto()
    # The others are the ways of being unknown.
    REFUSED = auto()  # the answer is for a crawler, and says nothing of what a person would get
    FAILING = auto()  # another site has trouble that may pass
    UNREAD = auto()  # it is over a limit
    UNASKED = auto()


UNREACHABLE = (Verdict.REFUSED, Verdict.FAILING)


def verdict_on(page: Page, *, is_internal: bool, has_credentials: bool) -> Verdict:
    """By this one answer. store/verdicts.py adds what other answers and earlier runs say."""
    status = page.status or 0
    if page.outcome in ("ok", "redirect"):
        return Verdict.WORKS
    if page.reason in (Reason.BOT_WALL, Reason.NO_ROBOTS):
        return Verdict.REFUSED
    if page.outcome not in ("http_error", "network_error"):
        return Verdict.UNREAD if page.outcome == "too_large" else Verdict.UNASKED
    if status in RATE_LIMITS or status in _NOT_FOR_A_CRAWLER:
        return Verdict.REFUSED
    if is_internal:
        return Verdict.REFUSED if status == 401 and not has_credentials else Verdict.BROKEN
    if status in GONE or page.reason in _FINAL:
        return Verdict.BROKEN
    # A browser would fetch or remember a missing intermediate certificate.
    is_refusal = 400 <= status < 500 or page.reason == Reason.INCOMPLETE_CHAIN
    return Verdict.REFUSED if is_refusal else Verdict.FAILING


def why(page: Page) -> str:
    """The reason for a verdict, in words."""
    return f"{page.status or ''} {page.detail}".strip()
