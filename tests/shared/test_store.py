"""One suite for both engines."""

import pytest

from webcrawl.items import Link, Page
from webcrawl.store.entries import START, TOO_DEEP, Entry, Route, Via, Window
from webcrawl.store.fingerprints import Fingerprints
from webcrawl.store.history import ChangeHistory
from webcrawl.store.opening import connect_shared
from webcrawl.store.queue import Queue, QueueUpdate
from webcrawl.store.results import Accepted, ResultTables
from webcrawl.store.runs import Runs
from webcrawl.store.sqlite import SQLite
from webcrawl.store.versions import pack

A, B, C = "http://a.test/", "http://a.test/b", "http://c.test/" + "long" * 1500


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    if request.param == "sqlite":
        db = SQLite(tmp_path / "crawl.sqlite", write=True)
    else:
        db = connect_shared(request.getfixturevalue("cluster").url())
        db.enter(tmp_path.name, write=True)
    yield db
    db.close()


def at(depth):
    return Route(Via.LINK, depth)


def add(queue, *entries):
    queue.add(entries, change := QueueUpdate())
    return change


def waiting(queue, host="a.test"):
    return [
        (found.entry.url, found.entry.route.depth)
        for found in queue.best(host, Window(), 10, of_files=False)()
    ]


def fetch(db, page, *, when):
    """A run that fetches one page."""
    run = Runs(db).start({}).id
    add(Queue(db, run), Entry(A, START))
    (found,) = Queue(db, run).best("a.test", Window(), 1, of_files=False)()
    result = Accepted(
        entry=found.entry, facts=page, version=pack(page), previous=found.previous, checked=when, position=1
    )
    ResultTables(db, run).settle([result])
    Runs(db).mark(run, "finished", "")
    return run


def test_a_url_waits_once_with_its_best_route_and_best_score(db):
    queue = Queue(db, Runs(db).start({}).id)
    assert (
        add(
            queue, Entry(A, at(2), score=1), Entry(B, at(3), score=2), Entry(C, at(1)), Entry(A, at(3))
        ).waiting
        == 3
    )
    assert waiting(queue) == [(B, 3), (A, 2)]
    assert add(queue, Entry(A, at(3), score=5), Entry(B, at(1))).waiting == 0
    assert waiting(queue) == [(A, 2), (B, 1)]
    assert waiting(queue, "c.test") == [(C, 1)]
    assert queue.hosts(Window()) == ["a.test", "c.test"]
    assert queue.hosts(Window(min_score=3)) == ["a.test"]


def test_a_shorter_route_releases_a_deep_url_but_does_not_refetch_a_page(db):
    run = Runs(db).start({}).id
    queue = Queue(db, run)
    add(queue, Entry(A, at(3)), Entry(B, TOO_DEEP, "too_deep"))
    (found,) = queue.best("a.test", Window(), 10, of_files=False)()
    ResultTables(db, run).settle(
        [Accepted(entry=found.entry, facts=Page(A), version=pack(Page(A)), previous=None, checked=1)]
    )
    change = add(queue, Entry(A, at(1)), Entry(B, at(2)))
    assert waiting(queue) == [(B, 2)]
    assert [(entry.url, entry.route.depth) for entry, *_ in change.nearer] == [(A, 1)]


def test_a_failed_transaction_leaves_nothing(db):
    queue = Queue(db, Runs(db).start({}).id)
    with pytest.raises(ZeroDivisionError), db.writing():
        add(queue, Entry(A, at(1)))
        raise ZeroDivisionError
    assert waiting(queue) == []


def test_runs_share_an_unchanged_page_and_dropping_them_keeps_its_history(db):
    old = Page(A, status=200, title="Ünï", links=[Link(B, "b")], reading=":", text_hash="1")
    new = Page(A, status=200, reading=":", text_hash="2")
    runs = [fetch(db, old, when=10), fetch(db, old, when=20), fetch(db, new, when=50)]
    assert db.value("SELECT count(*) FROM versions") == 2
    assert [found[:2] for found in ResultTables(db, runs[1]).replay()] == [(old, 1)]
    Runs(db).drop(runs[:2])
    assert db.value("SELECT count(*) FROM versions") == 1
    (history,) = ChangeHistory(db, Runs(db).start({}).id).candidates(0)
    assert (history.intervals, history.changes, history.steady_time, history.changed_time) == (2, 1, 10, 30)


def test_fingerprints_are_found_before_and_after_they_are_saved(db):
    index = Fingerprints(db, 1)
    index.add(A, [-(2**63), 5], b"\x00a")
    assert index.find([5, 6]) == [b"\x00a"]
    index.save({A})
    assert Fingerprints(db, 1).find([-(2**63)]) == [b"\x00a"]
    assert Fingerprints(db, 2).find([5]) == []
