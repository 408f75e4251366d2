import pytest

from webcrawl.policies.robots import MAX_BYTES, Rules, stated_rules

CUT = "User-agent: *\n#".ljust(MAX_BYTES - len("\nDisallow: /"), "-") + "\nDisallow: /private"


@pytest.mark.parametrize(
    ("text", "target", "is_allowed"),
    [
        ("User-agent: webcrawl/0.1.0\nDisallow: /", "/a", False),
        ("User-agent: web\nDisallow: /", "/a", True),
        ("User-agent: webcrawler\nDisallow: /", "/a", True),
        ("User-agent: webcrawl\nNoindex: /x\nUser-agent: other\nDisallow: /", "/a", False),
        ("User-agent: * # all\rdissallow /a # typed loosely", "/a", False),
        ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /", "/a", True),
        ("User-agent: *\nDisallow: /*?", "/Why%3F", True),
        ("User-agent: *\nDisallow: /*?", "/why?not", False),
        ("User-agent: *\nDisallow: /Why%3f", "/Why%3F", False),
        pytest.param(CUT, "/a", True, id="cut at the limit"),
    ],
)
def test_robots_txt_is_read_as_rfc_9309_says(text, target, is_allowed):
    assert (Rules(text.encode(), "webcrawl").refusal(f"http://a.test{target}") is None) == is_allowed


def test_a_diff_sees_the_rules_that_a_crawl_obeys_however_they_are_spelt():
    loose = b"User agent: A\nSitemap: /s.xml\nuseragent: *\ndissallow /a # why\nCrawl delay: 2\nAllow:"
    rules = ("Disallow: /a", "Crawl-delay: 2")
    assert stated_rules(loose) == {f"{rule} (for {agent})" for rule in rules for agent in "a*"} | {
        "Allow: / (for a)"
    }
