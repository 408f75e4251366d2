"""What a page's headers and tags reserve: the uses that its site opts out of, and its licence."""

import re

from webcrawl.extract.document import Document
from webcrawl.extract.headers import header, robots_tag, values_of
from webcrawl.extract.response import Response
from webcrawl.items import Page

USES = ("ai-train", "ai-input", "search")
# The names that Content Signals and the drafts of the IETF's aipref group give them.
_NAMED = {
    "ai-train": ("ai-train",),
    "train-ai": ("ai-train",),
    "train-genai": ("ai-train",),
    "ai-input": ("ai-input",),
    "ai-use": ("ai-input",),
    "ai-output": ("ai-input",),
    "search": ("search",),
    "bots": USES,  # a more specific name overrides it
}
_PREFERENCE = re.compile(r"([a-z-]+)\s*=\s*(yes|no|y|n)\b")
_NO_AI = re.compile(r"\bnoai\b", re.IGNORECASE)
# A line that begins with a crawler's name is meant for that crawler.
_FOR_ALL_NO_AI = re.compile(r"^(?![\w-]*bot\w*:).*\bnoai\b", re.IGNORECASE | re.MULTILINE)
_TDM = {"1": True, "0": False}  # TDMRep takes any other value as unset


def preferences(statement: str) -> dict[str, bool]:
    """Return whether each use is allowed that `ai-train=no, search=yes` or `train-ai=n` speaks of."""
    pairs = sorted(_PREFERENCE.findall(statement.lower()), key=lambda pair: pair[0] != "bots")
    return {use: value.startswith("y") for name, value in pairs for use in _NAMED.get(name, ())}


def opt_outs_in_headers(response: Response) -> set[str]:
    statements = [
        value for name in (b"Content-Signal", b"Content-Usage") for value in values_of(response, name)
    ]
    stated = (preferences(statement.decode("latin-1")) for statement in statements)
    uses = {use for allowed in stated for use in allowed if not allowed[use]}
    return uses | {"ai-train"} if _FOR_ALL_NO_AI.search(robots_tag(response)) else uses


def tdm_header(response: Response) -> bool | None:
    return _TDM.get(header(response, b"Tdm-Reservation").strip())


def read_reservations(page: Page, response: Response, document: Document | None = None) -> None:
    uses, page.reserves_mining = opt_outs_in_headers(response), tdm_header(response)
    if document:
        for meta in document.metas:
            name, content = (meta.attr("name") or "").lower(), meta.attr("content") or ""
            if name == "tdm-reservation":  # it overrides the header
                page.reserves_mining = _TDM.get(content.strip(), page.reserves_mining)
            elif name in ("robots", document.reading.robots_token.lower()) and _NO_AI.search(content):
                uses.add("ai-train")
        link = document.tree.select_one(":is(link,a,area)[rel~=license i][href]")
        page.license = (link and document.base.resolve(link.attr("href") or "")) or ""
    page.opt_outs = sorted(uses)
