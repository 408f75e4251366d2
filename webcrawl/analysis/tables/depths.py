"""The shortest click path to each URL. URLs are numbered in their order."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

NONE = -1


class Paths:
    def __init__(self, size: int, roots: Iterable[int], forwards: Mapping[int, int]) -> None:
        """`forwards` says where each redirect points."""
        self.depths = array("i", [NONE]) * size
        self.parents = array("i", [NONE]) * size
        self._forwards = forwards
        for root in roots:
            self.depths[root] = 0

    def spread(self, clicks: Callable[[int], Iterable[int]]) -> None:
        """Go on from the URLs that have a depth, breadth first. The smallest parent claims a URL."""
        depths, parents = self.depths, self.parents
        levels: defaultdict[int, list[int]] = defaultdict(list)
        for node, depth in enumerate(depths):
            levels[depth].append(node)
        unmet, depth = set(levels.pop(NONE, ())), 0
        while levels and unmet:
            level = sorted(levels.pop(depth, ()))
            self._add_redirect_targets(level, depth)
            unmet.difference_update(level)
            depth += 1
            for node in sorted(level):
                for target in unmet.intersection(clicks(node)):
                    unmet.remove(target)
                    depths[target], parents[target] = depth, node
                    levels[depth].append(target)
        # All have a depth, but a redirect on a later level may still be the smaller parent.
        for depth, level in sorted(levels.items()):
            self._add_redirect_targets(sorted(level), depth)

    def path_to(self, node: int) -> list[int]:
        """Return the nodes from a root to this one, or none if no root leads there."""
        steps = []
        while node != NONE and self.depths[node] != NONE:
            steps.append(node)
            node = self.parents[node]
        return steps[::-1]

    def _add_redirect_targets(self, level: list[int], depth: int) -> None:
        """A redirect costs no click, so its target joins the level that is being walked."""
        depths, parents = self.depths, self.parents
        for node in level:
            if (target := self._forwards.get(node)) is None:
                continue
            if depths[target] == NONE:
                depths[target], parents[target] = depth, node
                level.append(target)
            elif node < parents[target] and depths[parents[target]] == depth:
                ancestor = node
                while ancestor not in (NONE, target) and depths[ancestor] == depth:
                    ancestor = parents[ancestor]
                if ancestor != target:  # in a redirect loop, it would become its own ancestor
                    parents[target] = node
