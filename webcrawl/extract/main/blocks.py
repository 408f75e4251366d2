"""Cuts a page into blocks of text, and prunes it to some of them."""

from dataclasses import dataclass, field
from functools import cached_property

from turbohtml import Element, Node, Text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_WHOLE = ("pre", "table")
_SECTIONS = ("article", "aside", "details", "fieldset", "figure", "footer", "form", "header", "main", "nav")
_LISTS = ("dd", "dl", "dt", "li", "ol", "ul")
_PARAGRAPHS = ("address", "blockquote", "center", "div", "figcaption", "p", "section", "summary")
_BLOCK_TAGS = (*HEADINGS, *_WHOLE, *_SECTIONS, *_LISTS, *_PARAGRAPHS)


@dataclass(slots=True)
class Box:
    """An element that is a block or holds some. Its blocks are those from `start` up to `end`."""

    element: Element
    parent: int
    start: int
    end: int = 0


@dataclass(slots=True)
class Block:
    """A run of text that no other block interrupts. A table or a piece of code is one."""

    box: int
    text: str
    nodes: list[Node]  # its element, or the run


@dataclass
class Outline:
    """Both lists are in reading order, so a box comes after its parent."""

    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    # What has no text, such as a picture, each with its box and the number of the next block.
    gaps: list[tuple[Node, int, int]] = field(default_factory=list)

    @classmethod
    def of(cls, body: Element) -> "Outline":
        outline, holders = cls(), _holders(body)
        # An entry is a node to enter with its parent's number, or the number of a box that ends.
        pending: list[tuple[list[Node], int] | int] = [([body], 0)]
        while pending:
            if isinstance(entry := pending.pop(), int):
                outline.boxes[entry].end = len(outline.blocks)
                continue
            nodes, parent = entry
            first = nodes[0]
            text = "" if first in holders else " ".join("".join([node.text for node in nodes]).split())
            if isinstance(first, Element) and (first in holders or (text and first.tag in _BLOCK_TAGS)):
                outline.boxes.append(Box(first, parent, len(outline.blocks), len(outline.blocks) + 1))
                parent = len(outline.boxes) - 1
            if first in holders:
                pending.append(parent)
                pending += [(run, parent) for run in reversed(_runs(first, holders))]
            elif text:
                outline.blocks.append(Block(parent, text, nodes))
            else:
                outline.gaps += [(node, parent, len(outline.blocks)) for node in nodes]
        return outline

    @cached_property
    def box_of(self) -> dict[Element, Box]:
        return {box.element: box for box in self.boxes}

    def prune(self, are_kept: list[bool]) -> Element:
        """Return the innermost element that holds the kept blocks, with all else taken out."""
        is_needed = [False] * len(self.boxes)
        for block, is_kept in zip(self.blocks, are_kept, strict=True):
            box = block.box
            while is_kept and not is_needed[box]:
                is_needed[box], box = True, self.boxes[box].parent
        for block, is_kept in zip(self.blocks, are_kept, strict=True):
            if not is_kept and is_needed[block.box]:
                for node in block.nodes:
                    node.extract()
        for node, box, after in self.gaps:  # a picture stays between what is kept
            if is_needed[box] and not all(are_kept[max(after - 1, 0) : after + 1]):
                node.extract()
        for number, unneeded in enumerate(self.boxes):
            if number and not is_needed[number] and is_needed[unneeded.parent]:
                unneeded.element.extract()
        first, last = are_kept.index(True), len(are_kept) - are_kept[::-1].index(True)
        return next(box.element for box in reversed(self.boxes) if box.start <= first and last <= box.end)


def _holders(body: Element) -> set[Node]:
    """Return the elements that have a block inside."""
    holders: set[Node] = {body}
    for element in body.iter_elements(_BLOCK_TAGS):
        parent = element.parent
        while parent is not None and parent not in holders:
            holders.add(parent)
            parent = parent.parent
    return holders.difference(body.iter_elements((*_WHOLE, *HEADINGS)))


def _runs(holder: Node, holders: set[Node]) -> list[list[Node]]:
    """Return each child that is or holds a block by itself, and the inline nodes between those together."""
    runs: list[list[Node]] = []
    is_inline = False
    for child in holder.children:
        if isinstance(child, Element) and (child.tag in _BLOCK_TAGS or child in holders):
            runs.append([child])
            is_inline = False
        elif is_inline and isinstance(child, Element | Text):
            runs[-1].append(child)
        elif isinstance(child, Element) or (isinstance(child, Text) and not child.text.isspace()):
            runs.append([child])
            is_inline = True
    return runs
