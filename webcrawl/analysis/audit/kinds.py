"""The kinds of problem. The terminal, JUnit and the report know of a kind only what is said here."""

from typing import Literal

import msgspec

Weight = Literal["failure", "warning", "note"]  # only a failure fails the audit


class Kind(msgspec.Struct, frozen=True):
    name: str
    heading: str
    weight: Weight
    remedy: str  # one sentence on how to mend it
    of_links: bool = False  # its `url` is a link's target, and not the page to edit
    source: str = "On page"  # what its `from` is, as the heading of a column
    needs: str = ""  # the option without which a crawl cannot find it, as it is typed


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "broken_link",
            "Broken links",
            "failure",
            "Correct or remove the link, or bring its target back.",
            of_links=True,
        ),
        Kind(
            "broken_fragment",
            "Broken fragments",
            "failure",
            "Correct the part after the #, or give the target an element with that id.",
            of_links=True,
            needs="fragments=yes",
        ),
        Kind(
            "redirect_loop",
            "Redirect loops",
            "failure",
            "Change one of the redirects so that it leads to a page.",
            of_links=True,
        ),
        Kind(
            "redirect_chain",
            "Redirect chains",
            "warning",
            "Link straight to the last address of the chain.",
            of_links=True,
        ),
        Kind(
            "orphan",
            "Orphans",
            "warning",
            "Link to the page from a related one, or take it out of the sitemap.",
            source="Listed in",
            needs="sitemap=auto",
        ),
        Kind(
            "duplicate",
            "Duplicates",
            "warning",
            "Keep one address for the text, and redirect the others to it.",
            source="Same text as",
        ),
    )
}
FAILURES = frozenset(name for name, kind in KINDS.items() if kind.weight == "failure")
