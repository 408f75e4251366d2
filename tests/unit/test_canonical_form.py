from hypothesis import assume, given, settings
from hypothesis import strategies as st

from webcrawl.urls.canonical import Canonicalizer
from webcrawl.urls.resolve import resolve

SITE = "http://example.com/"
canonical = Canonicalizer()


def spelled(*pieces, **size):
    return st.lists(st.sampled_from(pieces), **size).map("".join)


@settings(max_examples=1000)
@given(
    spelled(*"/?&=#%;.@aB7é ", "%2e", "%41", "%2F", "%c3", "%25", ";jsessionid=1", "utm_source=", max_size=12)
)
def test_the_canonical_form_is_idempotent_and_is_a_url_that_a_browser_leaves_alone(written):
    url = canonical(resolve(SITE + written, SITE))
    assert canonical(url) == url == resolve(url, SITE)


# No two of these pieces spell the same character, so texts that differ are different pages.
TEXT = spelled("a", "A", "+", "%20", "%2F", "%26", "%3D", "%2B", max_size=2)
NAMES = st.sampled_from(["a", "A", "id", "page", "sid", "ref", "session"])
PARAMETERS = st.lists(st.tuples(NAMES, st.just("") | TEXT.map("=".__add__)), max_size=3)
PARTS = {
    "origin": st.sampled_from(["http://a.test", "https://a.test", "http://www.a.test", "http://a.test:81"]),
    "path": st.lists(TEXT, max_size=3).map("/".join),
    "parameters": PARAMETERS,
}


def url_of(origin, path, parameters):
    query = "&".join(name + value for name, value in parameters)
    return f"{origin}/{path}?{query}"


def identity(origin, path, parameters):
    """All that may differ between spellings of one page is the order of differently named parameters."""
    return origin, path, {name: [v for n, v in parameters if n == name] for name, _ in parameters}


@settings(max_examples=500)
@given(st.fixed_dictionaries(PARTS), st.sampled_from(sorted(PARTS)), st.data())
def test_urls_that_differ_in_anything_that_may_select_content_stay_apart(one, part, data):
    other = one | {part: data.draw(PARTS[part])}
    assume(identity(**one) != identity(**other))
    assert canonical(url_of(**one)) != canonical(url_of(**other))


@given(st.fixed_dictionaries(PARTS), st.data())
def test_reordered_parameters_are_one_page_only_if_repeats_keep_their_order(one, data):
    other = one | {"parameters": data.draw(st.permutations(one["parameters"]))}
    assert (canonical(url_of(**one)) == canonical(url_of(**other))) == (identity(**one) == identity(**other))
