"""Writes a drawing as SVG, with labels that do not overlap and a legend."""

import textwrap
from collections.abc import Iterator
from html import escape
from unicodedata import east_asian_width

from webcrawl.analysis.pictures.drawing import REACH, Dot, Drawing
from webcrawl.extract.text import without_controls

_EDGE = REACH + 20
_LEGEND = 340  # its width
_FONT = 13
_MOST_LABELS = 50
_INK = "#1b2433"

_Box = tuple[float, float, float, float]  # left, top, right, bottom


def svg_lines(drawing: Drawing) -> Iterator[str]:
    width, height = 2 * _EDGE + _LEGEND, 2 * _EDGE
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-_EDGE} {-_EDGE} {width} {height}" width="{width}"'
        f' height="{height}" font-family="Helvetica, Arial, Liberation Sans, sans-serif" font-size="{_FONT}">'
    )
    yield f"<title>{_escaped(drawing.title)}</title>"
    yield f'<rect x="{-_EDGE}" y="{-_EDGE}" width="{width}" height="{height}" fill="#fff"/>'
    for lines in drawing.lines:
        stroke = f'stroke="{lines.colour}" stroke-width="{lines.width:g}" stroke-opacity="{lines.opacity}"'
        yield f'<path fill="none" {stroke} d="{lines.path}"/>'
    yield from map(_dot, sorted(drawing.dots, key=lambda dot: (dot.mark == "cross", dot.radius)))
    labels = list(_labels(drawing))
    # Not every program knows paint-order, so the white edge of each label is a text of its own.
    yield '<g fill="#fff" stroke="#fff" stroke-width="3" stroke-linejoin="round" opacity=".85" aria-hidden="true">'
    yield from (f'<use href="#label-{number}"/>' for number in range(len(labels)))
    yield f'</g><g class="labels" fill="{_INK}">'
    for number, (x, y, text) in enumerate(labels):
        yield f'<text id="label-{number}" x="{x:.1f}" y="{y:.1f}">{_escaped(text)}</text>'
    yield f'</g><g class="legend" fill="{_INK}" font-size="15">'
    yield from _legend(drawing)
    yield "</g></svg>"


def _dot(dot: Dot) -> str:
    x, y, radius = dot.x, dot.y, dot.radius
    if dot.mark == "cross":
        side = round(2 * max(radius * 0.7, 3), 1)
        path = f"M{x - side / 2:.1f} {y - side / 2:.1f}l{side} {side}m0 -{side}l-{side} {side}"
        return f'<path stroke="{dot.colour}" stroke-width="2" d="{path}"/>'
    paint = f'fill="#fff" stroke="{dot.colour}"' if dot.mark == "hollow" else f'fill="{dot.colour}"'
    return f'<circle cx="{x}" cy="{y}" r="{radius}" {paint}/>'


def _labels(drawing: Drawing) -> Iterator[tuple[float, float, str]]:
    """Give each label the first free side of its dot. It may cover no other label, and no dot that has one."""
    taken: list[_Box] = []
    for x, y, number in drawing.scale:
        taken.append(box := _box(x, y, _width(number) / 2, _FONT / 2))
        yield box[0], box[3] - 2, number
    labelled = [dot for dot in drawing.dots if dot.label][:_MOST_LABELS]
    taken += [_box(dot.x, dot.y, dot.radius, dot.radius) for dot in labelled]
    for dot in labelled:
        half_width, half_height = _width(dot.label) / 2, _FONT * 0.6
        across, down = dot.radius + half_width + 2, dot.radius + half_height + 1
        for dx, dy in ((across, 0.0), (-across, 0.0), (0.0, -down), (0.0, down)):
            box = _box(dot.x + dx, dot.y + dy, half_width, half_height)
            if max(map(abs, box)) < _EDGE and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                yield box[0], box[3] - 3.5, dot.label
                break


def _legend(drawing: Drawing) -> Iterator[str]:
    x, y = _EDGE + 10, -REACH + 20
    for line in textwrap.wrap(drawing.title, 24):
        yield f'<text x="{x}" y="{y}" font-size="20" font-weight="bold">{_escaped(line)}</text>'
        y += 26
    for row in drawing.legend:
        yield _dot(Dot(0, x + 7, y + 5, 7, row.colour, row.mark))
        for line in textwrap.wrap(row.text, 36):
            yield f'<text x="{x + 22}" y="{y + 10}">{_escaped(line)}</text>'
            y += 19
        y += 5
    for note in drawing.notes:
        y += 10
        for line in textwrap.wrap(note, 46):
            y += 17
            yield f'<text x="{x}" y="{y}" font-size="13" fill="#5b6678">{_escaped(line)}</text>'


def _width(text: str) -> float:
    """An estimate for DejaVu Sans, the widest font that is likely to stand in for Helvetica."""
    ems = (
        1 if east_asian_width(c) == "W" or c in "mwMW%…" else 0.38 if c in "fijlrt./-:" else 0.64
        for c in text
    )
    return _FONT * (sum(ems) + 0.2 * sum(map(str.isupper, text)))


def _box(x: float, y: float, half_width: float, half_height: float) -> _Box:
    return x - half_width, y - half_height, x + half_width, y + half_height


def _overlap(one: _Box, other: _Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _escaped(text: str) -> str:
    return escape(without_controls(text))
