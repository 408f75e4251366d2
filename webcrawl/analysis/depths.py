"""The shortest click path to each node of a graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from webcrawl.analysis.nodes import Node


def spread(reached: Iterable[Node], clicks: Callable[[Node], Sequence[Node]]) -> None:
    """Breadth first, and in order of URL, so that the first parent to claim a node is the smallest."""
    levels: defaultdict[int, list[Node]] = defaultdict(list)
    for node in reached:
        levels[node.depth or 0].append(node)
    depth = 0
    while levels:
        level = sorted(levels.pop(depth, []), key=attrgetter("url"))
        _add_redirect_targets(level, depth)
        depth += 1
        for node in sorted(level, key=attrgetter("url")):
            for target in clicks(node):
                if target.depth is None:
                    target.depth, target.parent = depth, node
                    levels[depth].append(target)


def _add_redirect_targets(level: list[Node], depth: int) -> None:
    """A redirect costs no click, so its target joins the level that is being walked."""
    for node in level:
        target = node.forward
        if target is None:
            continue
        if target.depth is None:
            target.depth, target.parent = depth, node
            level.append(target)
        elif target.parent and target.parent.depth == depth and node.url < target.parent.url:
            ancestor: Node | None = node
            while ancestor and ancestor is not target and ancestor.depth == depth:
                ancestor = ancestor.parent
            if ancestor is not target:  # skip a redirect loop: it would make the page its own ancestor
                target.parent = node
