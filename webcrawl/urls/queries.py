"""The parameters of a URL, as applications read them."""

import re
from urllib.parse import parse_qsl

_CHOOSES_THE_PAGE = re.compile(r"route|r|a|do|op|action|module|controller|task|view|option")


def pairs_of(url: str) -> list[tuple[str, str]]:
    """Some applications put a semicolon between them."""
    query = url.partition("?")[2]
    return parse_qsl(query.replace(";", "&"), keep_blank_values=True) if query else []


def shape_of(url: str) -> str:
    """Equal for the URLs that one piece of an application answers: /issues/7?tab=a and /issues/12?tab=b."""
    names = (
        f"{name}={value}" if _CHOOSES_THE_PAGE.fullmatch(name) else name for name, value in pairs_of(url)
    )
    return re.sub(r"(?<=/)[\da-f-]{12,}|\d+", "0", f"{url.partition('?')[0]}?{'&'.join(names)}")
