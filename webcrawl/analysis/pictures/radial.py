"""Places all pages of a site on rings, one for each click from the start, each behind its parent."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from webcrawl.analysis.exports.tree import page_parents
from webcrawl.analysis.pictures.drawing import COLOURS, GREY, REACH, RED, Dot, Drawing, LegendRow, Lines
from webcrawl.analysis.pictures.sections import sections_of
from webcrawl.analysis.tables.depths import NONE
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import counted
from webcrawl.urls.hosts import readable_path

_SHOWN = "is_page AND (outcome <> 'redirect' OR final IS NULL)"
_OPENING = 0.1  # radians at the top that are kept for the numbers of the rings
_MOST_LABELS = 24
_MOST_NUMBERS = 12


@dataclass(slots=True, eq=False)
class _Page:
    id: int
    url: str
    ring: int
    is_broken: bool
    colour: str = GREY
    children: list["_Page"] = field(default_factory=list)
    leaves: int = 1  # of its branch, which gets a slice of the circle in proportion
    angle: float = 0.0
    radius: float = 0.0


def draw_radial(tables: Tables) -> Drawing:
    deepest = tables.value(f"SELECT coalesce(max(depth), 0) FROM nodes WHERE {_SHOWN}")
    columns = f"id, url, coalesce(depth, {deepest + 1}), is_broken OR final IS NULL"
    pages = [_Page(*row) for row in tables.rows(f"SELECT {columns} FROM nodes WHERE {_SHOWN} ORDER BY id")]
    if not pages:
        return Drawing("No pages", [], [], [], [])
    legend = _colour(pages)
    _spread(_link_up(pages, page_parents(tables, _SHOWN)))
    rings = _Rings(pages)
    dots = rings.dots()
    if broken := sum(page.is_broken for page in pages):
        legend.append(LegendRow(f"{broken:,} broken", RED, "cross"))
    notes = [
        "Each ring is one click further from the start. A page lies behind the page that first leads to it."
    ]
    if len(rings.radii) > deepest + 1:
        notes.append("No click reaches the pages of the outer ring.")
    numbered = list(enumerate(rings.radii[: deepest + 1]))[1 :: deepest // _MOST_NUMBERS + 1]
    scale = [(0.0, round(-radius, 1), str(ring)) for ring, radius in numbered]
    start = tables.value("SELECT site FROM nodes WHERE is_page AND outcome = 'ok' ORDER BY depth LIMIT 1")
    title = f"{start}: {counted(len(pages) - broken, 'page')}"
    return Drawing(title, dots, rings.lines(), legend, notes, scale)


def _colour(pages: list[_Page]) -> list[LegendRow]:
    sections = sections_of([page.url for page in pages])
    sizes = Counter(name for name, page in zip(sections, pages, strict=True) if not page.is_broken)
    named = [name for name, size in sizes.most_common() if name and size > 1]
    colours = dict(zip(named, COLOURS, strict=False)) or {"": COLOURS[0]}
    for page, name in zip(pages, sections, strict=True):
        page.colour = colours.get(name, GREY)
    legend = [LegendRow(f"{name or 'pages'} ({sizes[name]:,})", colour) for name, colour in colours.items()]
    others = sum(size for name, size in sizes.items() if name not in colours)
    return [*legend, LegendRow(f"other pages ({others:,})", GREY)] if others else legend


def _link_up(pages: list[_Page], parents: list[int]) -> list[_Page]:
    """Give each page its children, and return the roots."""
    by_id = {page.id: page for page in pages}
    roots: list[_Page] = []
    for page in pages:
        (roots if parents[page.id] == NONE else by_id[parents[page.id]].children).append(page)
    return roots


def _spread(roots: list[_Page]) -> None:
    """Give each page its angle. There is no recursion, as a paginated list is deeper than Python's stack."""
    top = _Page(NONE, "", 0, False, children=roots, angle=math.pi)
    downwards = [top]
    for page in downwards:
        downwards += page.children
    for page in reversed(downwards):
        page.leaves = sum(child.leaves for child in page.children) or 1
    step = (math.tau - _OPENING) / top.leaves
    for page in downwards:
        edge = page.angle - page.leaves * step / 2
        for child in page.children:
            child.angle = edge + child.leaves * step / 2
            edge += child.leaves * step


class _Rings:
    def __init__(self, pages: list[_Page]) -> None:
        self._pages = sorted(pages, key=lambda page: (page.ring, page.angle))
        sizes = Counter(page.ring for page in pages)
        # A ring with few pages needs little room before it. A lone start page needs none.
        rooms = [1 + math.log(1 + sizes[ring]) ** 1.5 for ring in range(max(sizes) + 1)]
        rooms[0] = 0 if sizes[0] == 1 else rooms[0]
        unit = (REACH - 30) / max(sum(rooms), 1)
        self.radii = [unit * room for room in accumulate(rooms)]
        self._gaps = [unit * room for room in rooms[1:]] + [60.0]  # after each ring
        self._dot = min(6.0, max(0.6, 75 / math.sqrt(len(pages))))
        self._stagger()

    def _stagger(self) -> None:
        """Move a page that would cover its neighbour outwards, so that a crowd becomes a band."""
        rows = [max(int(min(0.5 * gap, 36) / (2 * self._dot)), 1) for gap in self._gaps]
        taken = [[-math.inf] * count for count in rows]  # for each ring, the last angle in each of its rows
        for page in self._pages:
            last, radius = taken[page.ring], self.radii[page.ring]
            is_free = ((page.angle - angle) * max(radius, 1) >= 2 * self._dot for angle in last)
            row = next((row for row, free in enumerate(is_free) if free), last.index(min(last)))
            last[row], page.radius = page.angle, radius + 2 * self._dot * row

    def dots(self) -> list[Dot]:
        dots = []
        for place, page in enumerate(
            sorted(self._pages, key=lambda page: (-len(page.children), page.ring % 10))
        ):
            x, y = _point(page.angle, page.radius)
            size = self._dot + 7 * math.sqrt((page.leaves - 1) / len(self._pages))
            dot = Dot(page.id, x, y, round(size, 1), page.colour)
            if page.is_broken:
                dot.colour, dot.mark, dot.radius = RED, "cross", max(dot.radius, 4)
            if (place < _MOST_LABELS and page.children) or len(self._pages) < 4 * _MOST_LABELS:
                dot.label = _label(page.url)
            dots.append(dot)
        return dots

    def lines(self) -> list[Lines]:
        """From each page a stem leads to an arc, and from that a spoke to each child."""
        circles = (_arc(_OPENING / 2, math.tau - _OPENING / 2, radius) for radius in self.radii if radius)
        # By colour, and by place: lines that are closer than they are wide would be a blur.
        paths: defaultdict[str, dict[tuple[float, int], str]] = defaultdict(dict)
        forks = []
        for page in (page for page in self._pages if page.children):
            fork = self.radii[page.ring] + 0.6 * self._gaps[page.ring]
            if len(page.children) > 1:
                forks.append(_arc(page.children[0].angle, page.children[-1].angle, fork))
            parts = [(page, self.radii[page.ring], fork)]
            parts += [(child, fork, self.radii[child.ring]) for child in page.children]
            for one, inner, outer in parts:
                paths[one.colour][inner, int(one.angle * fork / 1.2)] = _spoke(one.angle, inner, outer)
        return [
            Lines("".join(circles), GREY, 0.6, 0.4),
            *(Lines("".join(spokes.values()), colour, 0.7, 0.6) for colour, spokes in paths.items()),
            Lines("".join(forks), GREY, 0.9, 1),
        ]


def _label(url: str) -> str:
    path = readable_path(url).removesuffix("/index.html").rstrip("/")
    name = "/".join(path.split("/")[-2:]).removesuffix(".html")
    label = (name.lstrip("/") or "/") + "".join(url.partition("?")[1:])
    return label if len(label) <= 32 else f"…{label[-31:]}"


def _point(angle: float, radius: float) -> tuple[float, float]:
    return round(radius * math.sin(angle), 1), round(-radius * math.cos(angle), 1)


def _spoke(angle: float, inner: float, outer: float) -> str:
    return "M{} {}L{} {}".format(*_point(angle, inner), *_point(angle, outer))


def _arc(start: float, end: float, radius: float) -> str:
    """Draw an arc in two halves, as the ends of a nearly whole circle say too little of where its centre is."""
    first, *others = (_point(angle, radius) for angle in (start, (start + end) / 2, end))
    return "M{} {}".format(*first) + "".join(f"A{radius:.1f} {radius:.1f} 0 0 1 {x} {y}" for x, y in others)
