"""Single-page applications: routes in a fragment, a router's redirects, and pages that grow on scrolling."""

import pytest

from tests.access.test_render import needs_browser
from tests.support.cli import Cli
from tests.support.crawled import Crawled
from tests.support.site import Reply, page, plain, redirect
from webcrawl.urls.canonical import Canonicalizer

pytestmark = pytest.mark.xdist_group("applications")

ROUTER = """<!DOCTYPE html><main id=app></main><script>
const links = {
    '#/': ['#/about', '#/about#team', '#!/item?id=1', '#/old', '#top', '/moved#/deep'],
    '#/about': ['#/', '/#!/item?id=1&utm_source=x', '/to-route'],
};
if (location.hash == '#/old') history.replaceState(null, '', '#/about');
if (!location.hash) location.replace('#/');
document.title = location.hash;
app.innerHTML = (links[location.hash] || []).map(href => `<a href="${href}">link</a>`).join('');
</script>"""
STORY = "<main><p>" + "The bees gather nectar from the flowers of the meadow. " * 5 + "</main>"
FEED = """<div id=list style="STYLE"></div><footer style="height: 1500px"></footer><script>let n = 0;
function more() {
    if (n != LAST) list.insertAdjacentHTML('beforeend',
        `<p style="height: 2000px"><a href="http://elsewhere.test/${++n}">item</a></p>`);
    if (n > 1) history.replaceState(null, '', `/part/${n}`);
}
more(); TRIGGER</script>"""
OBSERVER = """const end = document.createElement('hr'); list.after(end);
new IntersectionObserver(([seen]) => seen.isIntersecting && setTimeout(more, 100)).observe(end);"""
LISTENER = "list.onscroll = () => list.scrollTop + list.clientHeight >= list.scrollHeight - 1 && more();"


def feed(last, trigger, style=""):
    return page(text=FEED.replace("LAST", str(last)).replace("TRIGGER", trigger).replace("STYLE", style))


def shows(address, text=""):
    return page(text=f"{text}<script>history.replaceState(null, '', {address})</script>")


ROUTES = {
    "/robots.txt": plain("User-agent: *\nDisallow: /*item"),
    "/": Reply(ROUTER),
    "/moved": redirect("/"),
    "/to-route": redirect("/#/deep"),
    "/former": shows("'/story'", STORY),
    "/leaves": page(text="<script>location.href = '/#/deep'</script>"),
    "/story": page(text=STORY),
    "/slash/": shows("'/slash'", "<a href=/story>link</a>"),
    "/slash": redirect("/slash/"),
    "/unserved": shows("'/nowhere'", "<a href=/story>link</a>"),
    "/stateful": shows("'?key=' + Math.random()", "<a href=/story>link</a>"),
    "/finite": feed(3, OBSERVER),
    "/endless": feed(-1, LISTENER, "height: 300px; overflow: auto"),
}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory, serve_shared):
    site = serve_shared(ROUTES)
    starts = ("", "#/typed", "leaves", "former", "slash/", "unserved", "stateful", "finite", "endless")
    cli = Cli(tmp_path_factory.mktemp("applications") / "work")
    return Crawled(
        cli, site, start=[site.url + path for path in starts], render="yes", corpus="yes", max_clicks=3
    )


@needs_browser
def test_each_route_is_a_page(drawn):
    assert drawn.targets_of("/") == {"/#/about", "/#!/item?id=1", "/#/old", "/moved#/deep"}
    assert drawn.targets_of("/#/about") == {"/", "/#!/item?id=1", "/to-route"}
    for route in ("#/about", "#!/item?id=1", "#/deep", "#/typed"):
        assert drawn.pages[f"/{route}"]["title"] == route
    assert not any("#" in target for target in drawn.site.targets)


@needs_browser
def test_a_redirect_keeps_or_names_a_route(drawn):
    assert (
        drawn.targets_of("/moved#/deep")
        == drawn.targets_of("/to-route")
        == drawn.targets_of("/leaves")
        == {"/#/deep"}
    )


@needs_browser
def test_a_routers_redirect_is_a_refresh_edge_and_its_target_is_the_document(drawn):
    for old, new in (("/former", "/story"), ("/#/old", "/#/about")):
        assert drawn.targets_of(old) == {new}
        assert drawn.links[old, new]["kind"] == "refresh"
    assert [row["url"] for row in drawn.cli.export("corpus")] == [drawn.site.url + "story"]


@needs_browser
@pytest.mark.parametrize("path", ["/slash/", "/unserved", "/stateful"])
def test_a_page_stays_if_its_new_address_leads_to_no_other(drawn, path):
    assert drawn.targets_of(path) == {"/story"}


@needs_browser
def test_a_page_is_scrolled_until_it_stops_growing_within_max_clicks(drawn):
    assert (len(drawn.targets_of("/finite")), len(drawn.targets_of("/endless"))) == (3, 4)


def test_without_render_routes_are_one_page_and_the_summary_says_so(cli, serve):
    site = serve({"/": page("#/about", "/#!/team", text="Welcome")})
    assert "routes in a fragment" in cli.crawl(site.url).stderr
    assert cli.edges(site) == [("/", "/")]


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("#/", ""),
        ("#!/", ""),
        ("#about", ""),
        ("#!about", ""),
        ("#/%61bout#team", "#/about"),
        ("?b=1&a=2#/list?utm_source=x&z=1&id=2", "?a=2&b=1#/list?id=2&z=1"),
        ("#/a;jsessionid=1", "#/a;jsessionid=1"),
    ],
)
def test_the_canonical_form_of_a_route(written, canonical):
    assert Canonicalizer(routes=True)("http://site.test/" + written) == "http://site.test/" + canonical
