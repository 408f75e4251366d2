"""Leases and mail, between real connections."""

import threading
import time

import pytest

from webcrawl.store.entries import Entry, Route, Via, Window
from webcrawl.store.fingerprints import Fingerprints
from webcrawl.store.opening import connect_shared
from webcrawl.store.queue import Queue, QueueUpdate
from webcrawl.store.runs import Runs, Tally

FOUND = Entry("http://b.test/found", Route(Via.LINK, 2))


@pytest.fixture
def join(cluster, tmp_path):
    connections = []

    def join(name, timeout=60):
        connections.append(db := connect_shared(cluster.url()))
        db.enter(tmp_path.name, write=True)
        db.query("SET lock_timeout = '3s'")  # so that a wait for another's commit fails the test
        with db.writing():
            run = (Runs(db).newest() or Runs(db).start({})).id
            worker = db.leases(run, timeout)
            worker.join(name)
            return db, worker

    yield join
    for db in connections:
        db.close()


def test_workers_with_different_hosts_commit_at_the_same_time(join):
    (one, first), (two, second) = join("a"), join("b")
    with one.writing(alone=False):
        first.renew(alone=False)
        Queue(one, 1).add([Entry("http://a.test/", Route(Via.LINK, 1))], QueueUpdate())
        first.post([FOUND])
        assert one.value("SELECT count(*) FROM mail") == 1  # all of that has reached the server
        with two.writing(alone=False):
            second.renew(alone=False)
            Queue(two, 1).add([Entry("http://b.test/", Route(Via.LINK, 1))], QueueUpdate())
            Runs(two).count(1, Tally(waiting=1), 0)
        Runs(one).count(1, Tally(waiting=1), 0)
    assert Runs(two).newest().tally.waiting == two.value("SELECT count(DISTINCT id) FROM urls") == 2


def test_mail_is_work_until_its_hosts_holder_has_committed_it(join):
    (one, first), (two, second) = join("a"), join("b")
    with one.writing(alone=False):
        first.post([FOUND])
    assert second.take(second.survey(Window()).with_mail, ()) == ["b.test"]
    assert first.take(["b.test"], ()) == []
    with one.writing(alone=False):
        assert first.renew(alone=False) == ("unfinished", [])
    with pytest.raises(ZeroDivisionError), two.writing(alone=False):
        second.renew(alone=False)
        raise ZeroDivisionError
    assert first.survey(Window()).with_mail == ["b.test"]
    with two.writing(alone=False):
        assert second.renew(alone=False) == ("unfinished", [FOUND])
    assert first.survey(Window()).with_mail == []


def test_a_worker_that_was_given_up_gets_no_mail_and_cannot_free_anothers_host(join):
    (one, silent), (two, alive) = join("a"), join("b")
    silent.take(["b.test"], ())
    with two.writing(alone=False):
        alive.post([FOUND])
    two.query("UPDATE workers SET seen = seen - 61 WHERE name = 'a'")
    assert alive.survey(Window()).workers == ["b"]
    with one.writing(alone=False):
        assert silent.renew(alone=False) == (None, [])
    assert alive.take(["b.test"], ["a"]) == ["b.test"]
    silent.release(["b.test"])
    assert alive.survey(Window()).holders == {"b.test": "b"}


def test_a_lease_outlasts_a_long_loop_of_queries_and_a_long_commit(join):
    (one, busy), (two, _) = join("a", timeout=1), join("b", timeout=1)
    for _ in range(30):
        one.query("SELECT pg_sleep(0.05)")
    assert "a" in two.leases(1, 1).live_workers()
    with one.writing(alone=False):
        busy.renew(alone=False)
        time.sleep(1.2)
        assert "a" in two.leases(1, 1).live_workers()
    assert "a" in two.leases(1, 1).live_workers()


def test_of_two_workers_that_accept_one_text_at_once_only_one_keeps_it(join):
    connections, lost, start = [join("a")[0], join("b")[0]], [], threading.Barrier(2)

    def accept(db, url):
        (index := Fingerprints(db, 1)).add(url, [7], b"digest")
        with db.writing(alone=False):
            start.wait()
            lost.extend(index.save({url}))

    threads = [
        threading.Thread(target=accept, args=(db, f"http://{n}.test/")) for n, db in enumerate(connections)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(lost) == 1
