"""Random sites for the simulation, and what a breadth-first walk finds on them."""

from collections import deque
from dataclasses import dataclass, field


@dataclass
class Resource:
    status: int = 200
    links: list = field(default_factory=list)  # of a redirect, its one target
    hiccups: list = field(default_factory=list)  # what its first requests get: a status, or "reset"


@dataclass
class Outage:
    origin: str
    after: int  # so many good pages of that origin
    length: float  # in answers
    kind: object  # a status, a key of FAILURES, or one of those that `Web.answer` names
    given: int = 0


def word(number):
    """Pages must differ in more than digits."""
    return "".join("abcdefghij"[int(digit)] for digit in str(number))


class Web:
    def __init__(self, chance, *, hosts=1, pages=30, hiccups=0.0, broken=0.1, redirects=0.1, robots=True):
        self.origins = [f"http://site{n}.test" for n in range(hosts)]
        self.crawl_delays = {origin: chance.choice([0, 0, 0, 2]) * robots for origin in self.origins}
        self.outage = None
        self.start_url = self.origins[0] + "/"
        folders = ["page"] * 9 + ["private" if robots else "page"]
        urls = [f"{origin}/" for origin in self.origins]
        urls += [f"{chance.choice(self.origins)}/{chance.choice(folders)}/{word(n)}" for n in range(pages)]
        self.resources = {url: Resource() for url in urls}
        for number, url in enumerate(urls):
            resource, luck = self.resources[url], chance.random() if number >= hosts else 1
            if luck < broken:
                resource.status = 404
            elif luck < broken + redirects:
                resource.status, resource.links = 301, [chance.choice(urls[:number])]
            else:
                resource.links = chance.sample(urls, min(chance.randint(0 if number else 3, 6), len(urls)))
            if chance.random() < hiccups:
                resource.hiccups = [chance.choice([500, 502, 503, 429, "reset"])]

    def answer(self, url):
        """Return a status, headers and a body, or a key of FAILURES."""
        if (outage := self.outage) and url.startswith(outage.origin + "/") and outage.given < outage.length:
            if outage.after > 0:
                resource = self.resources.get(url)
                outage.after -= bool(resource and resource.status == 200 and not resource.hiccups)
            elif not (outage.kind == "cached start" and url == self.start_url):
                outage.given += 1
                return self._instead(url, outage)
        return self._as_usual(url)

    def _instead(self, url, outage):
        if outage.kind == "template":
            return (
                200,
                {},
                self.template(
                    url, f"<h1>{url}</h1><p>It is not available just now. <a href={self.start_url}>Home</a>"
                ),
            )
        if outage.kind == "queue":
            return 200, {}, f"<title>Queue</title><p>You are number {7919 * outage.given} in the line."
        if outage.kind == "cached start" or (outage.kind == "redirect" and url.endswith("/maintenance")):
            return 200, {}, "<title>Maintenance</title><p>We will be back soon."
        if outage.kind == "redirect":
            return 302, {"Location": "/maintenance"}, ""
        return outage.kind if isinstance(outage.kind, str) else (outage.kind, {}, "<p> No server here </p>")

    def _as_usual(self, url):
        if url.endswith("/maintenance"):
            return 404, {}, ""
        origin, _, path = url.rpartition("/")
        if path == "robots.txt":
            delay = f"Crawl-delay: {self.crawl_delays[origin]}" if self.crawl_delays[origin] else ""
            return 200, {"Content-Type": "text/plain"}, f"User-agent: *\nDisallow: /private/\n{delay}"
        resource = self.resources[url]
        if resource.hiccups:
            hiccup = resource.hiccups.pop()
            return hiccup if hiccup == "reset" else (hiccup, {}, "Sorry")
        if resource.status == 301:
            return 301, {"Location": resource.links[0]}, ""
        links = "".join(f'<li><a href="{link}">more</a>' for link in resource.links)
        return resource.status, {}, self.template(url, f"<p>All about {origin} and {path}.<ul>{links}</ul>")

    def template(self, url, content):
        return f"<title>{url}</title><main>{content}</main><footer>A site of some age</footer>"

    def walk(self, depth_limit):
        """Return each URL's outcome, the depth of those within the limit, and the edges."""
        depths, waiting, outcomes, edges = {self.start_url: 0}, deque([self.start_url]), {}, set()
        while waiting:
            resource = self.resources[url := waiting.popleft()]
            if depth_limit and depths[url] > depth_limit:
                outcomes[url] = "too_deep"
            elif "/private/" in url:
                outcomes[url] = "robots"
            else:
                outcomes[url] = {200: "ok", 301: "redirect", 404: "http_error"}[resource.status]
                for link in resource.links:
                    edges.add((url, link))
                    depth = depths[url] + (resource.status != 301)
                    if depth < depths.get(link, depth + 1):
                        depths[link] = depth
                        (waiting.appendleft if resource.status == 301 else waiting.append)(link)
        return outcomes, {url: depth for url, depth in depths.items() if outcomes[url] != "too_deep"}, edges
