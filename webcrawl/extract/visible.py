"""The words that a visitor sees on a page."""

import re

from turbohtml import PlainText, Text

from webcrawl.extract.document import Document
from webcrawl.extract.text import without_controls

# As a grid, a table would lose its caption and any table within it. The items of an <ol> would gain numbers, and
# options, buttons and the rest would run into their neighbours. A <pre> would keep its runs of spaces.
_READ_AS_BLOCKS = ("pre", "table", "caption", "td", "th", "ol", "option", "button", "noscript", "textarea")
_UNSEEN = "iframe,video,audio,canvas,datalist,dialog:not([open]),svg title,svg desc"
_MAY_BE_UNSEEN = ("iframe", "video", "audio", "canvas", "datalist", "dialog", "title", "desc")
_WITHIN_WORDS = re.compile("[\xad\u200b\u2060\ufeff]")  # soft hyphens and spaces of no width
_PLAIN = PlainText(layout="strict", bullet="")
# Chinese and Japanese put no space between words. As in word processors, each character counts as one.
# Nor do Thai, Lao, Burmese and Khmer, whose words have about five.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,5}")
# All but the first bytes of those in UTF-8. Looking for these is twenty times as fast as the pattern.
_OTHER_BYTES = bytes(set(range(256)) - {0xE0, 0xE1, *range(0xE3, 0xEA)})


def visible_texts(document: Document) -> tuple[str, str]:
    """Return the content and its surroundings, each as one line. The tree is left as it was."""
    if (body := document.body) is None:
        return "", ""
    main, regions = document.regions.main(body), document.regions.around(body)
    tags, unseen = [], []
    for element in list(body.iter_elements(_READ_AS_BLOCKS + _MAY_BE_UNSEEN)):  # one walk serves for both
        if (tag := element.tag) in _READ_AS_BLOCKS:
            tags.append((element, tag))
            element.tag = "div"
        elif element.matches(_UNSEEN):
            unseen.append(element)
    # Each part is taken out of the one around it, so that no word is read twice.
    gaps = [(part, Text(" ")) for part in dict.fromkeys([*regions, main, *unseen]) if part != body]
    for part, gap in gaps:
        part.replace_with(gap)
    content = main.to_text(_PLAIN)
    surroundings = " ".join(
        [part.to_text(_PLAIN) for part in dict.fromkeys([*regions, body]) if part != main]
    )
    for part, gap in gaps:
        gap.replace_with(part)
    for element, tag in tags:
        element.tag = tag
    return as_one_line(content), as_one_line(surroundings)


def as_one_line(text: str) -> str:
    """Part the words by single spaces. A list of them all would take most of the time of reading a long page."""
    text = text.replace("\n", " ").replace("\xa0", " ")
    if not text.isprintable():
        text = without_controls(_WITHIN_WORDS.sub("", " ".join(text.split())))
    return " ".join(filter(None, map(str.strip, text.split("  "))))


def count_words(line: str) -> int:
    if line.isascii() or not line.encode().translate(None, _OTHER_BYTES):
        return line.count(" ") + bool(line)
    return len(_UNSPACED.sub(" x ", line).split())
