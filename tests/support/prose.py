"""Pages with enough text for a corpus."""

import random

from tests.support.site import page

_WORDS = """the a of and with for from that which this when while garden river window morning letter table market
village winter teacher station picture kitchen mountain evening children brother weather journey question
opened carried watched followed remembered answered walked painted quiet bright heavy early small older""".split()  # noqa: SIM905


def prose(seed, words=120):
    choose = random.Random(seed).choice
    return " ".join(
        " ".join(choose(_WORDS) for _ in range(12)).capitalize() + "." for _ in range(words // 12)
    )


def article(text, *hrefs, **options):
    links = "".join(f'<a href="{href}">link</a>' for href in hrefs)
    return page(
        text=f"<nav>Site menu {links}</nav><main><p>{text}</p></main><footer>Imprint</footer>", **options
    )
