"""What a picture consists of. svg.py writes it to a file, and the report's plot.js draws it on a canvas."""

from typing import Literal

import msgspec

REACH = 500  # all coordinates lie between -REACH and REACH
# Paul Tol's colours, which people with the common kinds of colour blindness can tell apart. Red is kept for faults.
COLOURS = ("#4477aa", "#ee8833", "#228833", "#aa3377", "#33aadd", "#ccbb44", "#332288", "#44aa99", "#ee99aa")
GREY, RED = "#9aa0a8", "#d01c1c"

Shape = Literal["", "hollow", "cross"]


class Dot(msgspec.Struct, array_like=True, gc=False):
    key: int  # a site's place by rank, or the id of a page's node
    x: float
    y: float
    radius: float
    colour: str
    mark: Shape = ""
    label: str = ""


class Lines(msgspec.Struct, array_like=True):
    path: str  # in SVG's notation
    colour: str
    width: float
    opacity: float


class LegendRow(msgspec.Struct, array_like=True):
    text: str
    colour: str
    mark: Shape = ""


class Drawing(msgspec.Struct):
    title: str
    dots: list[Dot]  # those whose labels matter most come first
    lines: list[Lines]
    legend: list[LegendRow]
    notes: list[str]
    scale: list[tuple[float, float, str]] = []  # the numbers of the rings, each with its place
