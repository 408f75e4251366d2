"""The checks of what a site tells search engines: sitemaps, canonical links and hreflang."""

import re
from collections.abc import Iterator

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.audit.links import says_not_found, why_broken
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_stub, names_another, twin_key, why_hidden
from webcrawl.analysis.nodes import Node
from webcrawl.store.entries import CHECK
from webcrawl.urls.hosts import host_of

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo
es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu iw ja jv ka
kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl
nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw
ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
_LANGUAGES = frozenset(_ISO_639_1.split())
# A language, then perhaps a script and a region (RFC 5646). The United Kingdom is GB.
_HREFLANG = re.compile(r"([a-z]{2})(?:-[a-z]{4})?(?:-(?!uk|eu|un)[a-z]{2}|-\d{3})?")


def can_tell_orphans(graph: Graph) -> bool:
    """A page that was not fetched may hold the link that is missing."""
    return not any(node.outcome in ("too_deep", "pending") for node in graph.nodes)


def _why_no_page(node: Node) -> str:
    """Why a signpost must not name this URL: it is not where the page is."""
    if broken := why_broken(node):
        return f"is broken: {broken}"
    if node.outcome == "redirect":
        return f"redirects to {node.final.url}" if node.final else "redirects in a loop"
    return f"forwards to {node.forwards_to}" if is_stub(node) and node.forwards_to else ""


class Orphan(Check):
    name, heading, source, needs = "orphan", "Orphans", "Listed in", "sitemap=auto"
    remedy = "Link to the page from a related one, or take it out of the sitemap or the build."

    def can_tell(self, site: Site) -> bool:
        return can_tell_orphans(site.graph)

    def find(self, site: Site) -> Iterator[Problem]:
        graph = site.graph
        unreached = [node for node in graph.nodes if node.depth is None and _may_be_orphan(node)]
        if not unreached or not self.can_tell(site):
            return
        reached = [node for node in graph.nodes if node.depth is not None]
        known = {twin_key(url) for node in reached for url in (node.url, node.canonical)}
        for node in sorted(unreached, key=lambda node: (node.url not in site.listed_in, len(node.url))):
            if (key := twin_key(node.url)) not in known:
                known.add(key)
                yield self.at(node, "no click path from a start URL", site.listed_in.get(node.url))


def _may_be_orphan(node: Node) -> bool:
    is_file = node.internal and node.route == CHECK and node.has_html  # left over in a build folder
    is_live = (node.is_page or is_file) and node.outcome == "ok"
    return is_live and not (why_hidden(node) or is_stub(node) or says_not_found(node))


class BadCanonical(Check):
    name, heading, needs = "bad_canonical", "Bad canonical links", "alternates=yes"
    remedy = "Name the page's own address, or that of the indexable page that it is a copy of."

    def find(self, site: Site) -> Iterator[Problem]:
        for node in filter(names_another, site.graph.pages):
            url = node.canonical
            named = site.graph.by_url.get(url)
            is_twin = twin_key(url) == twin_key(node.url)
            fault = named and (_why_no_page(named) or "is noindex" * (named.noindex and not is_twin))
            if fault := fault or "is on another host" * (host_of(url) != host_of(node.url)):
                yield self.at(node, f"its canonical, {url}, {fault}")


class BadHreflang(Check):
    name, heading, needs = "bad_hreflang", "Bad hreflang links", "alternates=yes"
    remedy = (
        "Use codes such as en or de-CH, and have every version name all the others by their own addresses."
    )

    def find(self, site: Site) -> Iterator[Problem]:
        for node in site.graph.pages:
            for code, url in node.page.hreflangs:
                if fault := _hreflang_fault(node, code, url, site.graph.by_url.get(url)):
                    yield self.at(node, fault, text=code)


def _hreflang_fault(node: Node, code: str, url: str, named: Node | None) -> str:
    match = _HREFLANG.fullmatch(code.lower())
    if code.lower() != "x-default" and not (match and match[1] in _LANGUAGES):
        return f"{code or 'an empty hreflang'} is not a language code"
    # x-default may rightly be an address that sends each visitor to a version.
    if named is None or (code.lower() == "x-default" and named.forward and not why_broken(named)):
        return ""
    if fault := _why_no_page(named):
        return f"its {code} version, {url}, {fault}"
    is_judged = named.has_html and named.has_facts and not why_hidden(node)
    back = {twin_key(other) for _, other in named.page.hreflangs}
    return f"its {code} version, {url}, does not link back" * (is_judged and twin_key(node.url) not in back)


class SitemapMismatch(Check):
    name, heading, source, needs = "sitemap_mismatch", "Sitemap mismatches", "Listed in", "sitemap=auto"
    remedy = "List only this site's indexable pages, each by its canonical address."

    def can_tell(self, site: Site) -> bool:
        return any(node.is_sitemap and node.outcome == "ok" for node in site.graph.nodes)

    def find(self, site: Site) -> Iterator[Problem]:
        graph = site.graph
        for sitemap in (node for node in graph.nodes if node.is_sitemap):
            listed = [link.url for link in sitemap.links if link.kind == "listed"]
            if listed and not any(map(graph.covers, listed)):
                yield self.at(sitemap, f"it lists nothing of this site, but URLs such as {listed[0]}")
        for url, listed_in in site.listed_in.items():
            node = graph.by_url.get(url)
            if node and node.internal and (fault := _why_no_page(node) or why_hidden(node)):
                yield self.at(node, f"not indexable: {fault.removeprefix('is ')}", listed_in)
