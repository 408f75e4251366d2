import random
from collections import deque

from webcrawl.extract.ring import Ring


def test_nothing_is_overwritten_before_it_is_freed():
    rng, ring, held, refused = random.Random(1), Ring(1000), deque(), 0
    for _ in range(5000):
        if held and rng.random() < 0.45:
            position, data, ring.freed = held.popleft()
            assert ring.get(position, len(data)) == data
        elif (position := ring.put(data := rng.randbytes(rng.choice([1, 90, 333, 1001])))) is None:
            refused += len(data) < 1000
        else:
            held.append((position, data, ring.end))
    assert refused and ring.freed > 100_000
