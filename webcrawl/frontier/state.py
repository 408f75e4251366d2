"""Keeps what is in memory (open tickets, hosts and their buffers) in step with the store."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from scrapy import Request
from scrapy.http import Response

from webcrawl.entries import CHECK, FAILURES, FIRST, LAST, Entry, Window
from webcrawl.frontier.admission import Admission
from webcrawl.frontier.chains import Chains
from webcrawl.frontier.ledger import Ledger
from webcrawl.frontier.outage import OutageWatch
from webcrawl.frontier.recall import Recall
from webcrawl.frontier.robots import RobotsBook
from webcrawl.frontier.rota import Host, Rota
from webcrawl.frontier.team import Team
from webcrawl.frontier.tickets import Ticket
from webcrawl.items import Page
from webcrawl.plan import Plan
from webcrawl.store.database import Database
from webcrawl.store.queue import Change
from webcrawl.store.runs import Run, Runs
from webcrawl.urls.hosts import host_of, origin_of
from webcrawl.urls.resolve import resolve

_SHARE_EVERY = 0.25


class Frontier:
    def __init__(self, plan: Plan, db: Database, run: Run, *, worker: str | None, resumed: bool) -> None:
        """Call it inside `Database.writing`."""
        self._plan = plan
        self._db = db
        self._run = run.id
        self._runs = Runs(db)
        options = plan.options
        self.window = Window(
            CHECK if options.max_depth is None else options.max_depth,
            2 * LAST if options.min_score is None else options.min_score,
        )
        self.admission = Admission(plan, self._runs.landings(run.id))
        self.ledger = Ledger(db, run, self.admission, worker)
        self.ledger.on_landing = self._landed
        self.rota = Rota(plan.limits.manners, others_were_here=resumed and not db.shared)
        self.outage = OutageWatch(self.rota, plan.limits.outage, self._give_up)
        self.robots = RobotsBook(plan, self.rota, self.ledger, self.outage)
        self.recall = Recall(plan, self.ledger.versions, run.id)
        self.chains = Chains(self._stored_redirect if db.shared else lambda url: None)
        self.has_past = resumed or db.shared  # whether another process may have left notes
        self.team = Team(db, run.id, self.rota, self._clear, plan.limits.lease) if db.shared else None

        self.tickets: dict[str, Ticket] = {}  # of the URLs that are on their way
        self.templates: dict[str, Request] = {}  # what a spider's own rules made of waiting URLs
        self.known_answers: dict[str, Response] = {}  # of a page that the login led to
        self.given_up: dict[str, str] = {}  # start host: why
        self.ended_elsewhere = ""  # why another worker ended the run
        self.may_send: Callable[[], bool] = lambda: True  # a login holds pages back
        self.after_commit: list[Callable[[bool], None]] = []  # told whether the pages were kept
        self.committed_at = self._share_at = monotonic()
        self._is_closed = False
        if resumed:
            self._restore()
        else:
            self.ledger.batch.offers += self.admission.starts()
            self._wake(self.ledger.write(self.ledger.take_batch()))

    @property
    def has_start_page(self) -> bool:
        return bool(self.outage.start_pages)

    @property
    def has_work(self) -> bool:
        return bool(
            self.rota.working or self.rota.answered or self.outage or (self.team and self.team.has_work)
        )

    def _restore(self) -> None:
        queue, admission = self.ledger.queue, self.admission
        self.outage.start_pages.update((host_of(url), url) for url in admission.landings)
        admission.scope_grew = not admission.landings <= self._plan.start_set
        for url, rule, likeness in queue.suspects():
            admission.watch.count_suspect(url, rule)
            if likeness:
                admission.watch.count_dated(url, likeness)
        for entry, version in queue.fetched(0, 10_000, "redirect"):
            self.chains.restore(entry, self.ledger.versions.page(entry.url, version))
        self._wake(Change(best=dict.fromkeys(queue.hosts(self.window), FIRST)))

    def _stored_redirect(self, url: str) -> tuple[Entry, Page] | None:
        found = self.ledger.queue.redirect(url)
        return found and (found[0], self.ledger.versions.page(url, found[1]))

    def _landed(self, url: str) -> list[Entry]:
        self.outage.start_pages.setdefault(host_of(url), url)
        if self._plan.sitemap or not self._plan.options.sitemap:
            return [self.admission.sitemap(self._plan.sitemap)] if self._plan.sitemap else []
        rules = self.robots.rules(origin_of(url))
        listed = [found for typed in (rules.sitemaps if rules else ()) if (found := resolve(typed, url))]
        return [self.admission.sitemap(found) for found in listed or [origin_of(url) + "/sitemap.xml"]]

    def settle(self, page: Page) -> Page | None:
        """Take a page for the next commit. Returns it with the edges that are new, or None if it is void."""
        ticket = self.tickets.pop(page.url, None)
        if ticket is None:
            return None
        news = page
        if ticket.earlier:  # the edge of its first answer has been written, so it stays
            written = {link.url for link in ticket.earlier.links}
            news = replace(page, links=[link for link in page.links if link.url not in written])
            page = replace(page, links=ticket.earlier.links + news.links)
        self.ledger.add(ticket, page, len(news.edges))
        if ticket.is_due and (page.location or ticket.earlier):
            self.ledger.batch.again += self.chains.answered(
                ticket.entry, page, sent=ticket.sent, is_second_try=ticket.earlier is not None
            )
        return news

    def withdraw(self, url: str) -> None:
        """Leave a page pending, for the next process. The links that were noted from it must be judged anew."""
        self.tickets.pop(url, None)
        self.admission.forget()

    def commit(self, *, is_last: bool = False) -> None:
        """After a failure nothing more is written: the store stays as the last good commit left it."""
        self.committed_at = monotonic()
        # Or pages that always fail could fill every slice of a crawl that is stopped again and again.
        for ticket in self.tickets.values() if is_last and not self.outage.is_waiting else ():
            if ticket.failures:
                ticket.entry.detail = f"{FAILURES}{ticket.failures}"
                self.ledger.batch.postponed.append(ticket.entry)
        if self._is_closed or not (self.ledger.batch or self.team):
            self._is_closed |= is_last
            return
        batch, self._is_closed = self.ledger.take_batch(), True
        with self._db.writing():
            is_kept = self.team is None or self.team.renew()
            if is_kept:
                self._wake(self.ledger.write(batch))
                for entry in [result.entry for result in batch.results] + batch.refused:
                    self.rota.host(host_of(entry.url)).open.discard(entry.id)
            else:
                self._start_over()
            if self.team and monotonic() >= self._share_at and not is_last:
                self._share(self.team)
        self._is_closed = is_last
        for listener in self.after_commit:
            listener(is_kept)

    def judge_again(self) -> None:
        """With several roots, pages may have been read before a start URL's redirect widened the scope."""
        if self.admission.scope_grew and len(self._plan.start_urls) > 1:
            self.admission.scope_grew = False
            self.admission.forget()
            with self._db.writing():
                self._wake(self.ledger.judge_again())
                if self.team:
                    self._share(self.team)

    def _wake(self, change: Change) -> None:
        for name, score in change.best.items():
            if name in self.given_up or (self.team and name not in self.team.held):
                continue
            host = self.rota.host(name)
            if host.buffer and score > host.buffer[-1].entry.score:
                score = max(score, host.buffer[0].entry.score)
                host.buffer.clear()
            host.best = max(score, host.best) if host.has_more else score
            host.has_more = True
            self.rota.update(host)

    def _share(self, team: Team) -> None:
        began = monotonic()
        for url in set(self._runs.landings(self._run)) - self.admission.landings:
            self.admission.land(url)
            self.outage.start_pages.setdefault(host_of(url), url)
        state, reason, _ = self._runs.progress(self._run)
        self.ended_elsewhere = reason if state == "finished" else ""
        team.share(self.ledger.queue.hosts(self.window), set(self.given_up))
        # The other workers wait meanwhile, so with many hosts it is done less often.
        self._share_at = began + max(_SHARE_EVERY * 0.8, min(50 * (monotonic() - began), 5.0))

    def _give_up(self, host: Host, why: str) -> None:
        self.given_up[host.name] = why
        self._clear(host)

    def _clear(self, host: Host) -> None:
        """Drop all that is in memory for a host. Its URLs stay pending in the store."""
        for url, ticket in list(self.tickets.items()):
            if ticket.entry.id in host.open:
                ticket.is_void = True
                del self.tickets[url]
        for queue in (host.urgent, host.requests, host.buffer, host.open, host.blocks):
            queue.clear()
        host.has_more = False
        self.rota.update(host)

    def _start_over(self) -> None:
        """The other workers have taken over from this one, so all that it holds is stale."""
        for host in list(self.rota.hosts.values()):
            self._clear(host)
        self.admission.forget()
        self.admission.landings.difference_update(self.admission.new_landings)
        self.admission.new_landings.clear()
        self.ledger.fingerprints.forget_unsaved()
        self.outage.forget()
        if self.team:
            self.team.join()
