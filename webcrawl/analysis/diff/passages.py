"""Finds the words that differ between two texts, clocks aside."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal

from rapidfuzz.distance import Indel

from webcrawl.signatures import any_of

Mark = Literal["same", "old", "new"]

_CONTEXT = 6  # words on each side of a change
_MOST_PASSAGES = 20
_MOST_WORDS = 200  # of one passage
# Words. In a longer text, all between the first and the last change is one passage.
_MOST_COMPARED = 30_000
_AMOUNT = r"(?:(?:about|over|almost|less than|half|etwa|environ) )*(?:\d+(?:[.,]\d+)?|an?|one|a few|eine[mr]|une?|una)"
_SPAN = f"{_AMOUNT} ?{any_of('clocks', 'units')}"
_CLOCK = re.compile(
    rf"(?<!\w){any_of('clocks', 'ages', 'timings').replace('SPAN', _SPAN)}(?![a-z])", re.IGNORECASE
)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "year": 31_557_600}
# Whole minutes or days may be a recipe's or a delivery's, so they always count.
_BARE_AGE = re.compile(rf"\b(?:\d+ seconds?|\d+\.\d+ (?:{'|'.join(_SECONDS)})s?)\b")
_CURRENCY = r"(?:[$€£¥₹₩₽]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b)"
_NUMBER = re.compile(rf"(?P<price>{_CURRENCY} ?\d[\d.,]*|\d[\d.,]*+ ?{_CURRENCY})|\d+(?:[.,:]\d+)*")


def without_clocks(text: str) -> str:
    """The words of a clock become one, which is the same for all."""
    return _CLOCK.sub("(time)", text)


def with_ages_of(before: str, after: str, elapsed: float) -> str:
    """Return `after`, with the old value of each bare age that has only grown by the seconds between the two visits."""
    old = list(_BARE_AGE.finditer(before))
    if len(old) != len(_BARE_AGE.findall(after)):
        return after
    earlier = iter(old)

    def undone(age: re.Match[str]) -> str:
        was = next(earlier)
        (then, _), (now, step) = _seconds(was), _seconds(age)
        return was[0] if then < now and abs(now - then - elapsed) <= step + 2 else age[0]

    return _BARE_AGE.sub(undone, after)


def _seconds(age: re.Match[str]) -> tuple[float, float]:
    """Return it, and what its last digit is worth."""
    number, unit = age[0].split()
    seconds = _SECONDS[unit.removesuffix("s")]
    return float(number) * seconds, seconds / 10 ** len(number.partition(".")[2])


def without_numbers(text: str) -> str:
    """Return the text with each number as 0, apart from prices."""
    return _NUMBER.sub(lambda number: number["price"] or "0", without_clocks(text))


def changed_passages(before: str, after: str) -> tuple[str, str]:
    """Return each text's side of what differs, a passage to a line, with a few words around it."""
    old, new = without_clocks(before).split(), without_clocks(after).split()
    spans: list[list[int]] = []
    for start, end, new_start, new_end in _differences(old, new):
        if spans and start - spans[-1][1] <= 2 * _CONTEXT:
            spans[-1][1], spans[-1][3] = end, new_end
        else:
            spans.append([start, end, new_start, new_end])
    more = [f"(and {len(spans) - _MOST_PASSAGES:,} more)"] if spans[_MOST_PASSAGES:] else []
    olds = [_passage(old, start, end) for start, end, _, _ in spans[:_MOST_PASSAGES]]
    news = [_passage(new, start, end) for _, _, start, end in spans[:_MOST_PASSAGES]]
    return "\n".join(olds + more), "\n".join(news + more)


def reindented(before: str, after: str, *, has_same_words: bool) -> tuple[str, str]:
    """Return the lines of code whose indentation has changed, as they were and as they are."""
    old, new = before.splitlines(), after.splitlines()
    pairs: list[tuple[str, str]] = []
    for start, end, new_start, new_end in _differences(old, new):
        for was, now in zip_longest(old[start:end], new[new_start:new_end]):
            pairs.append((was or now.lstrip(), now or was.lstrip()))  # only indented lines are kept
    if not has_same_words:  # then a line that came or went may be new words
        pairs = [
            (was, now)
            for was, now in pairs
            if was.strip() == now.strip() and was[0].isspace() == now[0].isspace()
        ]
    pairs = [(was, now) for was, now in pairs if without_clocks(was).rstrip() != without_clocks(now).rstrip()]
    pairs = pairs[:_MOST_PASSAGES]
    return "\n".join(was for was, _ in pairs), "\n".join(now for _, now in pairs)


def marked(before: str, after: str) -> Iterator[list[tuple[Mark, str]]]:
    """Yield each line as one run of words: those that both sides have, the old ones and the new ones."""
    for was, now in zip_longest(before.splitlines(), after.splitlines(), fillvalue=""):
        old, new = (re.findall(r"^[ \t]+|\S+ ?|\s", line + " " if line else "") for line in (was, now))
        parts: list[tuple[Mark, str]] = []
        done = 0
        for start, end, new_start, new_end in _differences(old, new):
            parts += [("same", "".join(old[done:start])), ("old", "".join(old[start:end]))]
            parts.append(("new", "".join(new[new_start:new_end])))
            done = end
        parts.append(("same", "".join(old[done:]).rstrip()))
        yield [(mark, text) for mark, text in parts if text]


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield where each run of differing items starts and ends, in the old list and then in the new."""
    head = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    backwards = zip(reversed(old[head:]), reversed(new[head:]), strict=False)
    tail = next((n for n, (a, b) in enumerate(backwards) if a != b), min(len(old), len(new)) - head)
    if min(len(old), len(new)) - head - tail > _MOST_COMPARED:
        yield head, len(old) - tail, head, len(new) - tail
        return
    done, new_done = 0, 0
    for block in Indel.editops(old, new).as_matching_blocks():
        if (block.a, block.b) != (done, new_done):
            yield done, block.a, new_done, block.b
        done, new_done = block.a + block.size, block.b + block.size


def _passage(words: list[str], start: int, end: int) -> str:
    start, end = max(start - _CONTEXT, 0), end + _CONTEXT
    shown = words[start : min(end, start + _MOST_WORDS)]
    return " ".join([*(["…"] if start else []), *shown, *(["…"] if start + len(shown) < len(words) else [])])
