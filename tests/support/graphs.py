"""Seeded random sites with redirects, and the breadth-first search that a crawl of one must equal."""

import random
from collections import deque

from tests.support.site import page, redirect


class RandomGraph:
    def __init__(self, seed, size, *, links=3, slowest=0.05):
        chance = random.Random(seed)
        paths = ["/", *(f"/n{number}" for number in range(1, size))]
        self.redirects = set(chance.sample(paths[1:], size // 6))
        self.targets = {}
        self.routes = {}
        for path in paths:
            if path in self.redirects:
                self.targets[path] = [chance.choice([other for other in paths if other != path])]
                reply = redirect(self.targets[path][0], chance.choice([301, 302, 303, 307, 308]))
            else:
                self.targets[path] = chance.sample(paths, 4 if path == "/" else chance.randint(1, links))
                reply = page(*self.targets[path])
            # Most pages are quick, so a long route often arrives before a short one.
            reply.delay = chance.choice([0, 0, chance.uniform(0, slowest)])
            self.routes[path] = reply

    def depths(self, limit=0):
        """The depth of every URL met, among them those one click beyond the limit."""
        depths = {}
        queue = deque([("/", 0)])
        while queue:
            path, depth = queue.popleft()
            if path in depths:
                continue
            depths[path] = depth
            if limit and depth > limit:
                continue
            if path in self.redirects:
                queue.appendleft((self.targets[path][0], depth))
            else:
                queue.extend((target, depth + 1) for target in self.targets[path])
        return depths

    def fetched(self, limit=0):
        return sorted(path for path, depth in self.depths(limit).items() if not limit or depth <= limit)

    def edges(self, limit=0):
        return sorted((path, target) for path in self.fetched(limit) for target in self.targets[path])
