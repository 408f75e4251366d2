import time

import pytest

from webcrawl.items import Link, Page
from webcrawl.options import Options
from webcrawl.policies import Candidate
from webcrawl.policies.choice import choose_rank

SITE = "https://example.com"


def link(url=f"{SITE}/a", *, depth=1, modified=None, page_date=None, **source):
    return Candidate(url, depth, "", "", Page(SITE, modified=page_date, **source), modified)


@pytest.mark.parametrize(
    ("rank", "best_first"),
    [
        ("breadth", [link(depth=1), link(depth=2)]),
        ("depth", [link(depth=2), link(depth=1)]),
        ("simplicity", [link(f"{SITE}/"), link(f"{SITE}/a"), link(f"{SITE}/a/b"), link(f"{SITE}/a/b?c=d")]),
        ("readable", [link(f"{SITE}/gardening"), link(f"{SITE}/p/83749")]),
        (
            "social",
            [
                link("https://www.reddit.com/r/a"),
                link(links=[Link("https://x.com/a")]),
                link("https://box.com/"),
            ],
        ),
        (
            "fresh",
            [link(modified=time.time()), link(page_date=time.time()), link(f"{SITE}/2001/02/a"), link()],
        ),
    ],
)
def test_rankers_order_links(rank, best_first):
    scores = list(map(choose_rank(Options(rank=rank)).score, best_first))
    assert scores == sorted(set(scores), reverse=True)
