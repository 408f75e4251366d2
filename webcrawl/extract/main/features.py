"""Describes each block of a page in numbers, for the model. Training and reading share this code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element

from webcrawl.extract.main.blocks import HEADINGS, Block, Outline

Numbers = NDArray[np.floating[Any]]

_TAGS = ("div", "p", "li", "dt", "dd", "pre", "table", "figcaption", "blockquote", "summary", *HEADINGS)
_TAG_NUMBERS = {tag: number for number, tag in enumerate(_TAGS, 1)}
_REGIONS = (
    "main,[role=main]",
    "article",
    "aside,[role=complementary]",
    "footer,[role=contentinfo]",
    "header,[role=banner]",
    "nav,[role=navigation]",
    *("form", "li", "figure", "blockquote", "details,[role=tabpanel]", "a[href]"),
    "[aria-hidden=true],[style*='display:none' i],[style*='display: none' i]",
    "[itemprop=articleBody],[itemprop=text],[itemprop=description]",
)
_NAME = re.compile(r"[A-Z]?[a-z]{2,}")
_WORD = re.compile(r"[^\W\d]+|[$€£©@?|%]")
_SIGNS = (re.compile(r"\d"), re.compile("[A-Z]"), re.compile(r"[.,;!?。、]"))
_OPENING = 160  # characters of a block whose words are looked at
_LEVELS = 6  # of ancestors


def _label(element: Element) -> str:
    attr = element.attr
    return f"{element.tag} {attr('class') or ''} {attr('id') or ''} {attr('itemprop') or attr('role') or ''}"


@lru_cache(maxsize=20_000)
def _names(written: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.lower() for name in _NAME.findall(written[:200])))


@dataclass
class Description:
    """What can be said of a page without the model's vocabulary."""

    columns: list[Numbers]  # each has a number for each block
    sizes: Numbers  # in words
    names: list[tuple[str, ...]]  # of each box: the words in its tag, class, id and role
    words: list[set[str]]  # that each block opens with
    page_names: set[str]  # of all boxes, and of what the page says that it is
    boxes: NDArray[np.intp]  # of each block
    parents: list[int]  # of each box
    spans: list[tuple[NDArray[np.intp], NDArray[np.intp]]]  # of each block's ever larger ancestors
    likes: NDArray[np.intp]  # equal for blocks that are built alike, as the posts of a thread are
    is_heading: Numbers
    linked: Numbers  # the share of each block that is link text


def describe(outline: Outline, title: str, summary: str, types: Iterable[str]) -> Description:
    """`summary` is the page's meta description, and `types` are its schema.org and Open Graph types."""
    blocks, boxes = outline.blocks, outline.boxes
    names = [_names(_label(box.element)) for box in boxes]
    of_blocks = np.array([block.box for block in blocks])
    words = [set(_WORD.findall(block.text[:_OPENING].lower())) for block in blocks]
    lengths = np.array([len(block.text) for block in blocks], float)
    # Chinese and Japanese have no spaces.
    sizes = np.maximum([block.text.count(" ") + 1 for block in blocks], lengths / 12)
    tags = np.array([_TAG_NUMBERS.get(box.element.tag, 0) for box in boxes], float)[of_blocks]
    body = boxes[0].element
    regions = [within(outline, body.select(selector)) for selector in _REGIONS]
    regions.append(within(outline, [body.main_content() or body]))
    linked = np.maximum(
        np.minimum([_linked(block) for block in blocks] / lengths, 1), regions[_REGIONS.index("a[href]")]
    )
    numbers: dict[object, int] = {}
    likes = np.array(
        [numbers.setdefault((names[n], names[box.parent]), len(numbers)) for n, box in enumerate(boxes)]
    )
    page = Description(
        [tags, sizes, linked, lengths / sizes, *regions, *_of_wording(blocks, words, (title, summary))],
        *(sizes, names, words, {*chain.from_iterable(names), *(f"@{name}" for name in types)}),
        *(of_blocks, [box.parent for box in boxes], _spans(outline, of_blocks), likes[of_blocks]),
        (tags >= _TAG_NUMBERS["h1"]).astype(float),
        linked,
    )
    prose = sizes * (1 - linked) * (sizes > 12)
    page.columns += [
        *_of_place(page, prose, tags),
        *neighbours(sizes, 2),
        *neighbours(linked, 1),
        *neighbours(tags, 1),
    ]
    for start, end in page.spans:
        size = sums(sizes, start, end)
        page.columns += [
            size / sizes.sum(),
            size / (end - start),
            sums(sizes * linked, start, end) / size,
        ]
        page.columns.append(sums(prose, start, end) / (prose.sum() + 1))
    page.columns += [
        np.bincount(page.likes)[page.likes] * 1.0,
        np.bincount(page.likes, sizes)[page.likes] / sizes.sum(),
    ]
    in_regions = [(sizes * region).sum() / sizes.sum() for region in (regions[0], regions[1], regions[-1])]
    page.columns += [np.full(len(blocks), total) for total in (sizes.sum(), prose.sum(), *in_regions)]
    return page


def sums(values: Numbers, start: NDArray[np.intp], end: NDArray[np.intp]) -> Numbers:
    running = np.concatenate([[0], values.cumsum()])
    return np.asarray(running[end] - running[start])


def neighbours(values: Numbers, reach: int) -> Iterator[Numbers]:
    padded = np.concatenate([np.full(reach, -1.0), values, np.full(reach, -1.0)])
    return (padded[shift : shift + len(values)] for shift in range(2 * reach + 1) if shift != reach)


def _linked(block: Block) -> int:
    size = 0
    for node in block.nodes:
        if isinstance(node, Element):
            size += (
                len(node.text.strip())
                if node.tag == "a"
                else sum([len(a.text.strip()) for a in node.iter_elements("a")])
            )
    return size


def within(outline: Outline, elements: Iterable[Element]) -> Numbers:
    """Return 1 for each block that lies in one of these, and else 0."""
    inside = np.zeros(len(outline.blocks))
    for box in filter(None, map(outline.box_of.get, elements)):
        inside[box.start : box.end] = 1
    return inside


def _of_wording(blocks: list[Block], words: list[set[str]], stated: Iterable[str]) -> Iterator[Numbers]:
    texts = [block.text[:_OPENING] for block in blocks]
    for sign in _SIGNS:
        yield np.array([len(sign.findall(text)) / len(text) for text in texts])
    yield np.array([block.text[-1] in '.!?。"”' for block in blocks], float)
    yield np.array([block.text.endswith(("...", "…", "]")) for block in blocks], float)
    times, first = Counter(texts), {text: number for number, text in reversed(list(enumerate(texts)))}
    yield np.array([times[text] for text in texts], float)
    yield np.array([first[text] < number for number, text in enumerate(texts)], float)
    for text in stated:
        known = set(_WORD.findall(text.lower()))
        yield np.array([len(known & own) / (len(known | own) + 1) for own in words])


def _of_place(page: Description, prose: Numbers, tags: Numbers) -> Iterator[Numbers]:
    places, before = np.arange(len(tags)), page.sizes.cumsum()
    headline = int(np.argmax(tags == _TAG_NUMBERS["h1"]))
    yield from (
        places / len(tags),
        before / before[-1],
        before[-1] - before,
        prose.cumsum() / (prose.sum() + 1),
    )
    yield from ((places - headline) * 1.0, before - before[headline])
    for reach in (3, 10):
        yield sums(prose, np.maximum(places - reach, 0), places)
        yield sums(prose, places + 1, np.minimum(places + reach + 1, len(tags)))


def _spans(outline: Outline, of_blocks: NDArray[np.intp]) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """A wrapper that holds no more than its child is passed over."""
    boxes = outline.boxes
    larger = [0] * len(boxes)
    for number, box in enumerate(boxes):
        parent = boxes[box.parent]
        larger[number] = (
            larger[box.parent] if parent.end - parent.start == box.end - box.start else box.parent
        )
    up = np.array(larger)
    starts, ends = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
    current, spans = np.where(ends[of_blocks] - starts[of_blocks] > 1, of_blocks, up[of_blocks]), []
    for _ in range(_LEVELS):
        spans.append((starts[current], ends[current]))
        current = up[current]
    return spans


def with_vocabulary(
    page: Description, names: dict[str, float], words: dict[str, float], kinds: Numbers
) -> Numbers:
    """Return a row for each block. A name's or a word's score is above 0 if it speaks for the main text."""
    lows, highs, nears = [0.0] * len(page.names), [0.0] * len(page.names), [0.0] * len(page.names)
    scores = {own: [names.get(name, 0.0) for name in own] or [0.0] for own in set(page.names)}
    extremes = {own: (min(values), max(values)) for own, values in scores.items()}
    for number, (own, parent) in enumerate(zip(page.names, page.parents, strict=True)):
        if number:  # the body's classes describe the whole page
            low, high = extremes[own]
            lows[number], highs[number] = min(low, lows[parent]), max(high, highs[parent])
            nears[number] = low + high + 0.6 * nears[parent]
    of_boxes = [
        np.array(values)[page.boxes]
        for values in (lows, highs, nears, [sum(extremes[own]) for own in page.names])
    ]
    said = [[words.get(word, 0.0) for word in own] or [0.0] for own in page.words]
    mean = np.array([sum(values) / len(values) for values in said])
    least = np.array([min(values) for values in said])
    heading = last_heading(page)
    columns = [*page.columns, *of_boxes, mean, least, mean[heading], least[heading], *neighbours(mean, 1)]
    columns += [
        of_boxes[0] - np.average(of_boxes[0], weights=page.sizes),
        *(np.full(len(mean), kind) for kind in kinds),
    ]
    columns += [sums(mean, start, end) / (end - start) for start, end in page.spans[:3]]
    return np.column_stack(columns)


def last_heading(page: Description) -> NDArray[np.intp]:
    return np.asarray(np.maximum.accumulate(np.arange(len(page.sizes)) * page.is_heading.astype(np.intp)))


def with_context(page: Description, rows: Numbers, chances: Numbers) -> Numbers:
    """Add what a first look has made of each block's neighbours, ancestors and likes."""
    mass, places = chances * page.sizes, np.arange(len(chances))
    columns = [chances, *neighbours(chances, 3), chances[last_heading(page)], mass.cumsum() / mass.sum()]
    columns += [
        np.full(len(mass), mass.sum()),
        np.bincount(page.likes, mass)[page.likes] / np.bincount(page.likes, page.sizes)[page.likes],
    ]
    windows = [(np.maximum(places - reach, 0), places) for reach in (5, 15)]
    windows += [(places + 1, np.minimum(places + reach + 1, len(mass))) for reach in (5, 15)]
    for start, end in (*windows, *page.spans):
        inside = sums(mass, start, end)
        columns += [inside / (sums(page.sizes, start, end) + 0.1), inside / mass.sum()]
    return np.column_stack([rows, *columns])
