"""What the outage detector knows of one host, and what follows from that alone."""

import re
from dataclasses import dataclass, field

from webcrawl.frontier.canaries import Canaries, Canary
from webcrawl.frontier.fetch import Fetch
from webcrawl.frontier.suspects import FAILURE, LOST, Suspects
from webcrawl.policies.verdicts import GONE

_RUN = 8  # like answers that call for a canary
_SHORTER_RUNS = {FAILURE: 4, LOST: 3}
_LONGEST_RUN = 512  # after each false alarm it takes eight times as many, up to this
_REPEATED = 2  # times that one answer is all that a site gives besides its start page
_MEANT = (301, 308, 401, *GONE)  # statuses that a site may well give for all of those
_FEWEST_WORDS = 2  # of a notice; a page with fewer shows something else, such as a picture
_TO_A_LOGIN = re.compile(r"(?i)log[-_]?[io]n|sign[-_]?in|auth|sso")


@dataclass(slots=True, eq=False)
class Health:
    name: str
    canaries: Canaries
    held: Suspects = field(default_factory=Suspects)
    # The fetches that have failed but have tries left, each with the time of its first failure.
    failing: dict[Fetch, float] = field(default_factory=dict)
    limits: dict[str, int] = field(default_factory=dict)  # of runs, by signature, after false alarms
    suspected: str = ""  # the signature of the run that is being checked, or was last
    since: float = 0.0  # when that began
    probe: Fetch | None = None
    canary: Canary | None = None  # that the probe asks for; None if it asks for a held answer again
    is_canary_like_held: bool = False  # in any answer on its way
    has_file: bool = False  # a link has led to one that works
    is_down: bool = False
    is_put_off: bool = False  # the check of a run, as only the start page is good and other URLs may be yet
    was_put_off: bool = False
    released: float = 0.0  # when held answers were last looked through
    recovered: float = 0.0  # when its last outage was seen to be over

    def limit(self, signature: str) -> int:
        usual = self.limits.get(signature) or _SHORTER_RUNS.get(signature, _RUN)
        return _RUN * usual if self.is_put_off else usual

    def note_false_alarm(self) -> None:
        self.limits[self.suspected] = min(8 * self.limit(self.suspected), _LONGEST_RUN)

    def retire_canary(self) -> bool:
        """Drop a canary whose new answer is unlike any held one, as that page may really have changed."""
        is_unlike = not (self.is_canary_like_held or self.suspected == LOST or self.is_down)
        return is_unlike and self.canaries.retire(self.canary)

    def hides_behind_start_page(self) -> bool:
        """Return whether the start page, which a cache may serve, is all that differs from one repeated answer."""
        run = self.held.like(self.suspected)
        if len(run) < _REPEATED or not self.canaries.start_page.url:
            return False
        page, start_page = run[0].page, self.canaries.start_page
        is_meant = page.status in _MEANT or bool(_TO_A_LOGIN.search(page.location))
        # One path may well give the same short answer to many queries, as a catalogue's "In stock" is.
        has_paths = len({one.page.url.partition("?")[0] for one in run}) > 1
        is_notice = page.outcome != "ok" or (has_paths and (page.words or 0) >= _FEWEST_WORDS)
        pages = (one.page for one in run)
        answers = {(p.status, p.location, p.title, p.text_hash, p.size, *sorted(p.targets)) for p in pages}
        is_only_canary = self.canaries.choose(unlike=self.suspected) == start_page
        is_alone = is_only_canary and not (self.limits or self.has_file)
        return len(answers) == 1 and is_alone and is_notice and not is_meant
