"""Cuts a document's Markdown into pieces for a search index.

Where a long section is cut depends on the words at each place, and not on how far along it is. So an edit moves no
cut that is far from it, and the other pieces keep their ids.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from webcrawl.analysis.corpus import Corpus, Document
from webcrawl.items import Heading

SMALLEST = 100
_OPENS_FENCE = re.compile(r"[ >]*(?:(?:[-*+]|\d+\.) +)*(`{3,}|~{3,})[^`]*")
_ROW = re.compile(r"[ >]*\|")
_TABLE_RULE = re.compile(r"[ >]*\|(?: *:?-+:? *\|)+")
_IN_A_LINE = (re.compile(r"[.!?] +|[。\uff01\uff1f]"), re.compile(" +"))

_Cut = tuple[int, int, int]  # how bad a place is, a hash that decides between equals, and the place


class Chunk(msgspec.Struct, kw_only=True, gc=False):
    id: str
    url: str
    title: str
    headings: list[str]
    markdown: str
    language: str
    reserved: list[str]
    license: str


def chunks_of(corpus: Corpus, size: int) -> Iterator[Chunk]:
    for document, headings in corpus.with_headings():
        yield from cut(document, headings, size)


def cut(document: Document, headings: list[Heading], size: int) -> Iterator[Chunk]:
    repeats: Counter[str] = Counter()
    for lines, path, fragment in _sections(document.markdown.split("\n"), headings):
        url = document.url + (f"#{quote(fragment, safe='/?:@!$&()*+,;=')}" if fragment else "")
        for piece in _pieces("\n".join(lines).strip("\n"), size):
            repeats[piece] += 1
            name = hashlib.sha256(f"{document.url} {repeats[piece]} {piece}".encode()).hexdigest()[:20]
            yield Chunk(
                id=name,
                url=url,
                title=document.title,
                headings=path,
                markdown=piece,
                language=document.language,
                reserved=document.reserved,
                license=document.license,
            )


def _sections(lines: list[str], headings: list[Heading]) -> Iterator[tuple[list[str], list[str], str]]:
    """Yield each with the headings above it, and the nearest fragment. A bare heading goes with what follows."""
    above: list[tuple[int, str, str]] = []
    start, body = 0, 0
    for line, text, fragment in [*headings, (len(lines), "", "")]:
        if any(lines[body:line]) or (line == len(lines) and any(lines[start:])):
            nearest = next((name for _, _, name in reversed(above) if name), "")
            yield lines[start:line], [words for _, words, _ in above], nearest
            start = line
        if line < len(lines):
            level, body = len(lines[line]) - len(lines[line].lstrip("#")), line + 1
            if start < line and above[-1][0] == level:  # two signatures of one function
                fragment = fragment or above[-1][2]
            above = [*(one for one in above if one[0] < level), (level, text, fragment)]


def _pieces(text: str, size: int) -> Iterator[str]:
    if len(text) <= size:
        yield text
        return
    cuts, frames = _places(text)
    pending = [(0, len(text), cuts)]
    while pending:
        start, end, inside = pending.pop()
        piece = _framed(text, start, end, frames, size)
        if len(piece) <= size:
            if text[start:end].strip():
                yield piece
            continue
        inside = inside or _places_in_line(text, start, end)
        best = min(inside)[:2]
        equals = [place for *rank, place in inside if tuple(rank) == best]
        place = equals[len(equals) // 2]
        pending.append((place, end, [one for one in inside if one[2] > place]))
        pending.append((start, place, [one for one in inside if one[2] < place]))


def _places(text: str) -> tuple[list[_Cut], dict[int, tuple[str, str]]]:
    """Return a cut before each line. For those within a fence or a table, also what reopens and what closes it."""
    cuts, frames = [], {}
    place, fence, frame, last, before = 0, "", ("", ""), "", ""
    for line in text.split("\n"):
        is_closing = bool(fence) and line.lstrip(" >").rstrip() == fence
        if fence:
            badness = 6 if is_closing or before == frame[0].rstrip("\n") else 5
        elif _ROW.match(line) and _ROW.match(before):
            badness = 6 if _TABLE_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(before) else 3
        else:
            badness = _badness_in_prose(last, line, is_after_blank=not before)
            frame = ("", "")
        if place and line:
            cuts.append((badness, zlib.crc32(f"{line[:24]} {badness and before[:24]}".encode()), place))
            frames[place] = frame
        if is_closing:
            fence, frame = "", ("", "")
        elif not fence and (opening := _OPENS_FENCE.fullmatch(line)):
            fence = opening[1]
            frame = f"{line}\n", "\n" + re.sub(r"[^>]", " ", line[: opening.start(1)]) + fence
        elif not fence and _TABLE_RULE.fullmatch(line):
            frame = f"{before}\n{line}\n", ""
        place, last, before = place + len(line) + 1, line or last, line
    return cuts, frames


def _badness_in_prose(last: str, line: str, *, is_after_blank: bool) -> int:
    """Rate a cut between these two lines. A heading or a lead-in belongs with what follows it."""
    if last.startswith("#"):
        return 4
    if last.endswith(":"):
        return 1
    return 0 if is_after_blank and not line.startswith(" ") else 2


def _framed(text: str, start: int, end: int, frames: dict[int, tuple[str, str]], size: int) -> str:
    """A part of a long fence is a fence, and a part of a long table has its header, unless that crowds out a line."""
    piece = text[start:end].strip("\n")
    framed = frames.get(start, ("", ""))[0] + piece + frames.get(end, ("", ""))[1]
    return piece if len(framed) > size and "\n" not in piece else framed


def _places_in_line(text: str, start: int, end: int) -> list[_Cut]:
    for badness, pattern in enumerate(_IN_A_LINE):
        places = [
            found.end() for found in pattern.finditer(text, start, end) if start < found.end() < end - 1
        ]
        if places:
            return [
                (badness, zlib.crc32(text[max(place - 12, 0) : place + 12].encode()), place)
                for place in places
            ]
    return [(0, 0, (start + end) // 2)]
