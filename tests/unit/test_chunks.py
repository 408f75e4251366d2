import random
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.support.prose import prose
from webcrawl.analysis.chunks import cut
from webcrawl.analysis.corpus import Document


def chunks(markdown, size, headings=()):
    blank = dict.fromkeys(Document.__struct_fields__, "")
    return list(
        cut(Document(**blank | {"url": "http://a.test/", "markdown": markdown}), list(headings), size)
    )


def blocks_of(seed):
    chance = random.Random(seed)
    blocks = []
    for number in range(40):
        lines = [prose(f"{seed} {number} {n}", 4) for n in range(chance.randint(1, 6))]
        table = ["| a | b |", "| --- | --- |", *(f"| {line} | 1 |" for line in lines)]
        fence = ["```sh", "# no heading", "", *lines, "```"]
        blocks.append(
            "\n".join(chance.choice([table, fence, [prose(f"{seed} {number}", chance.randint(5, 50))]]))
        )
    return blocks


@pytest.mark.parametrize("size", [100, 600, 2000])
def test_pieces_fit_lose_no_word_and_keep_what_fits_whole(size):
    for seed in range(20):
        blocks = blocks_of(seed)
        pieces = [chunk.markdown for chunk in chunks("\n\n".join(blocks), size)]
        assert max(map(len, pieces)) <= size
        words = iter(" ".join(pieces).split())
        assert all(word in words for word in " ".join(blocks).split())
        assert all(any(block in piece for piece in pieces) for block in blocks if len(block) <= size)


def test_an_edit_keeps_the_ids_of_all_but_the_pieces_beside_it():
    for seed in range(20):
        blocks = blocks_of(seed)
        before = chunks("\n\n".join(blocks), 1000)
        blocks.insert(3, prose(f"new {seed}", 10))
        after = {chunk.id for chunk in chunks("\n\n".join(blocks), 1000)}
        lost = [number for number, chunk in enumerate(before) if chunk.id not in after]
        assert len(lost) <= 3
        assert all(b - a == 1 for a, b in pairwise(lost))


def test_each_part_of_a_long_fence_is_a_fence_and_of_a_long_table_a_table():
    lines = [prose(n, 5) for n in range(50)]
    fences = chunks("\n".join(["```py", *lines, "```"]), 300)
    parsed = [MarkdownIt().parse(chunk.markdown) for chunk in fences]
    assert {(token.type, token.info) for (token,) in parsed} == {("fence", "py")}
    assert "".join(token.content for (token,) in parsed).splitlines() == lines
    tables = chunks("\n".join(["| a |", "| --- |", *(f"| {line} |" for line in lines)]), 300)
    assert all(chunk.markdown.startswith("| a |\n| --- |\n| ") for chunk in tables)
