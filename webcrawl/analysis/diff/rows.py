"""What a diff consists of."""

from typing import Literal, get_args

import msgspec

Name = Literal[
    "newly_broken",
    "fixed",
    "site_changed",
    "site_added",
    "site_lost",
    "page_hidden",
    "page_shown",
    "page_moved",
    "page_added",
    "page_removed",
    "page_changed",
    "link_added",
    "link_removed",
]
NAMES: tuple[Name, ...] = get_args(Name)


class Change(msgspec.Struct, gc=False, rename={"source": "from"}):
    change: Name
    url: str
    source: str | None = None
    text: str = ""
    detail: str = ""
    before: str | None = None
    after: str | None = None


class Edit(Change, gc=False):
    """A page_changed, with what the digest folds it by."""

    is_of_surroundings: bool = False  # and of nothing else
    may_be_a_menus: bool = False  # nothing changed but what an edit to a menu can change
    shift: int | None = None  # of the sum of its text
