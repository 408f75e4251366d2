"""A generated web with planted communities, hubs, a shortener, www aliases and a dead host."""

import random

from tests.support.site import page, redirect

TOPICS = ("birds", "chess", "baking", "trains")
WORDS = "amber bright cedar daily eager field grand happy inner jolly keen little merry north open".split()  # noqa: SIM905
SHORTENER, DEAD = "sho.rt", "gone.test"


class PlantedWeb:
    """Call it with a Hit. `communities` gives each host's topic. The first host of each topic is its hub."""

    def __init__(self, hosts=200, pages=6, seed=1):
        self._chance = chance = random.Random(seed)
        self.communities = {self._name(number): TOPICS[number % 4] for number in range(hosts)}
        self.hosts = list(self.communities)
        self.paths = ["/", *(f"/post/{number}" for number in range(1, pages))]
        self._members = {topic: self.hosts[start::4] for start, topic in enumerate(TOPICS)}
        self.short = {}  # path: where it leads
        self.links = {(host, path): self._links_of(host, path) for host in self.hosts for path in self.paths}
        for host in chance.sample(self.hosts, 3):
            self.links[host, "/"].append(f"http://{DEAD}/")

    @staticmethod
    def _name(number):
        turn, word = divmod(number // 4, len(WORDS))
        return f"{WORDS[word]}-{TOPICS[number % 4]}{turn or ''}.test"

    def _links_of(self, host, path):
        chance, near = self._chance, self._members[self.communities[host]]
        others = [near[int(len(near) * chance.random() ** 2)], near[0]][: chance.randint(1, 2)]
        others += [chance.choice(self.hosts)] * (chance.random() < 0.15)
        others += [near[(near.index(host) + 1) % len(near)]] * (path == "/")
        menu = ["/", self.paths[1]] + (self.paths if path == "/" else [])
        return menu + [self._address(other) for other in others if other != host]

    def _address(self, host):
        luck = self._chance.random()
        url = f"http://{'www.' * (luck < 0.2)}{host}{self._chance.choice(['/', *self.paths])}"
        if luck > 0.9:
            self.short[path := f"/{len(self.short)}"] = url
            return f"http://{SHORTENER}{path}"
        return url

    def __call__(self, hit):
        host = hit.host.removeprefix("www.")
        if host == SHORTENER and hit.target in self.short:
            return redirect(self.short[hit.target], 301)
        if (links := self.links.get((host, hit.target))) is not None:
            return page(*links, title=f"{host}{hit.target}", text=f"Notes of {host} at {hit.target}")
        return None
