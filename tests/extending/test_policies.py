from tests.support.crawled import assert_plain_failure
from tests.support.docs import save_example
from tests.support.prose import article, prose
from tests.support.site import page


def kitchen():
    routes = {f"/news/{n}": article(prose(n)) for n in range(10)}
    routes |= {f"/recipe/{n}": article("Ingredients: " * (n > 0) + prose(100 + n)) for n in range(8)}
    return {"/": article(prose("home"), *routes)} | routes


def test_the_documented_policies_run_from_the_current_folder(cli, serve):
    site = serve(kitchen())
    save_example("extend.md", "mine.py", cli.folder)
    policies = {
        "rank": "mine.SampleURLRank",
        "filter": "mine.SampleFilter",
        "until": "mine.SampleEndCondition",
    }
    done = cli.crawl(
        site.url, corpus="yes", CONCURRENT_REQUESTS_PER_DOMAIN=1, DOWNLOAD_DELAY=0.05, **policies
    )
    assert site.targets == ["/", "/recipe/0", "/recipe/1", "/recipe/2", "/recipe/3"]
    assert "SampleEndCondition" in done.stderr
    assert cli.summary["rejected"] == {"SampleFilter": 2}


FAULTY = """
import os
from webcrawl.policies import EndCondition, PageFilter, URLRank

def check(kind, is_time):
    if is_time and os.environ["BREAK"] == kind:
        raise KeyError("oops")

class Rank(URLRank):
    def score(self, candidate):
        return check("Rank", candidate.url.endswith("/recipe/5")) or 0

class Filter(PageFilter):
    def accepts(self, page):
        return not check("Filter", page.url.endswith("/news/5"))

class End(EndCondition):
    def met(self, progress):
        return bool(check("End", progress.pages > 0))
"""


def test_a_class_that_raises_is_named_and_the_run_continues_once_it_is_mended(cli, serve):
    site = serve(kitchen())
    (cli.folder / "faulty.py").write_text(FAULTY)
    options = {"corpus": "yes", "rank": "faulty.Rank", "filter": "faulty.Filter", "until": "faulty.End"}
    for broken in ("Rank", "Filter", "End"):
        done = cli.crawl(site.url, env={"BREAK": broken}, status=1, **options)
        assert f"faulty.{broken} raised KeyError" in done.stderr.splitlines()[-1]
    cli.crawl(site.url, env={"BREAK": ""}, **options)
    assert (cli.summary["run"], cli.summary["pages"], cli.summary["documents"]) == (1, 19, 19)
    assert len(cli.edges()) == 18


def test_a_start_page_on_which_a_ranker_raised_is_taken_afresh(cli, serve):
    paths = [f"/recipe/{n}" for n in range(20)]
    site = serve(lambda hit: page(*(paths if hit.target == "/" else ["/"]), text="Every page says the same."))
    (cli.folder / "faulty.py").write_text(FAULTY)
    cli.crawl(site.url, env={"BREAK": "Rank"}, rank="faulty.Rank", status=1)
    cli.crawl(site.url, env={"BREAK": ""}, rank="faulty.Rank", OUTAGE_TIMEOUT=0)
    assert (cli.summary["run"], cli.summary["pages"]) == (1, 21)


def test_a_class_of_the_wrong_type_is_refused_before_any_request(cli, serve):
    site = serve(kitchen())
    save_example("extend.md", "mine.py", cli.folder)
    assert_plain_failure(cli.crawl(site.url, rank="mine.SampleFilter", status=2), "subclass", "URLRank")
    assert not site.log
