from collections import Counter

import pytest

from tests.support.cases import CASES
from tests.support.crawled import Crawled

pytestmark = pytest.mark.xdist_group("cases")


@pytest.fixture(scope="module")
def sites(serve_shared):
    return {name: serve_shared(case.answer) for name, case in CASES.items()}


@pytest.fixture(scope="module")
def crawled(new_cli, sites):
    return Crawled(new_cli(), None, start=[site.url for site in sites.values()])


@pytest.mark.parametrize("name", CASES)
def test_an_awkward_site_is_crawled_rightly(name, sites, crawled):
    case, site = CASES[name], sites[name]
    sent = Counter(site.targets)

    assert site.log, "the site was never contacted"
    assert set(sent).difference(*case.one_of) == case.needed
    assert all(len(group & set(sent)) == 1 for group in case.one_of)
    assert {target for target, count in sent.items() if count > 1} <= set(case.may_repeat)
    assert {(site.origin + source, site.origin + target) for source, target in case.edges} <= set(
        crawled.links
    )
