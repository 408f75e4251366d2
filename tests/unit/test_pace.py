import pytest

from webcrawl.policies.politeness import Pace, Politeness


def next_request_after(latencies):
    """How long after the last request left the next one may leave."""
    pace, now = Pace("example.com", Politeness()), 0.0
    for latency in latencies:
        now = max(now, pace.ready_at)
        pace.sent(now)
        pace.ended(sent=now, written=now, answered=now + latency)
    return pace.ready_at - now


def test_a_host_that_is_always_slow_still_gets_a_request_a_second():
    assert next_request_after([0.4] * 4) == pytest.approx(1, abs=0.05)


def test_an_answer_that_is_late_puts_the_next_request_off():
    assert next_request_after([0.01] * 3 + [0.41]) == pytest.approx(1.4)
