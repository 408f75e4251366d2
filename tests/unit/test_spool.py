import random

from webcrawl.analysis import spool


def test_it_gives_back_each_part_in_any_order():
    rng = random.Random(1)
    parts = [rng.randbytes(rng.choice([0, 1, 900, 90_000])) for _ in range(200)]
    kept = spool.Spool(in_memory=1 << 20)
    for part in parts:
        kept.append(part)
    order = [*range(200), *range(0, 200, 2), *rng.sample(range(200), 200)]
    assert [kept[index] for index in order] == [parts[index] for index in order]
