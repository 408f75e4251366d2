"""`audit --built-from` on what real generators make of sources with planted faults."""

import re

import pytest

from tests.support.generators import build


@pytest.mark.parametrize("generator", ["mkdocs", "sphinx", "hugo"])
def test_each_fault_is_traced_to_the_line_that_wrote_it(cli, generator):
    planted = build(generator, cli.folder)
    cli("audit", "public", "--built-from", ".", "-O", "rows.jsonl", status=4)
    rows = [row for row in cli.rows("rows.jsonl") if row["problem"].startswith("broken")]

    wrong = [row for row in rows if not re.fullmatch(planted.get(row["written_at"], "-"), row["href"])]
    assert [(row["href"], row["file"], row["written_at"]) for row in wrong] == []
    assert {row["written_at"] for row in rows} == set(planted)
