import re

import pytest
from scrapy.settings import Settings

from tests.support.cli import ROOT
from webcrawl.errors import UsageError
from webcrawl.options import DECLARED, read_options
from webcrawl.options.settings import read_limits
from webcrawl.plan import Plan


def plan(**given):
    settings = Settings()
    settings.setmodule("webcrawl.settings")
    return Plan(read_options({"start_url": "example.com"} | given), read_limits(settings))


def test_the_reference_lists_every_option_with_its_help_and_default():
    rows = re.findall(
        r"^\| `([a-z_]+)` \| (.*?) ?\| (.*) \|$",
        (ROOT / "docs" / "options.md").read_text(encoding="utf-8"),
        re.M,
    )
    assert {name: text for name, _, text in rows} == {name: option.help for name, option in DECLARED.items()}
    defaults = read_options({})
    for name, shown, _ in rows:
        value = DECLARED[name].read(shown.strip("`")) if shown else None
        assert value == getattr(defaults, name) or not (shown or getattr(defaults, name)), name


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rank": "similarity"}, "sample=FILE"),
        ({"sample": "missing.txt"}, "no such file"),
        ({"sample": "empty.txt"}, "has no words"),
        ({"rank": "simlarity"}, "did you mean similarity"),
        ({"rank": "nowhere.Rank"}, "cannot be loaded"),
        ({"until": "webcrawl.policies.PageFilter"}, "subclass of webcrawl.policies.EndCondition"),
        ({"max_docs": "5"}, "corpus=yes"),
        ({"corpus": "yes", "min_length": "9", "max_length": "8"}, "above -a max_length"),
        ({"corpus": "yes", "language": "klingon"}, "cannot be detected"),
        ({"corpus": "yes", "header": "no colon"}, "NAME:REGEX"),
        ({"max_time": "soon"}, "90s"),
        ({"click": "#more"}, "render=yes"),
        ({"login_user": "ada"}, "WEBCRAWL_PASSWORD"),
        ({"cookies": "empty.txt"}, "holds no cookie"),
        ({"revisit": "none", "budget": "5"}, "no effect"),
    ],
)
def test_wrong_usage_says_what_to_type(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WEBCRAWL_PASSWORD", raising=False)
    (tmp_path / "empty.txt").write_text(" \n")
    with pytest.raises(UsageError, match=message):
        plan(**given)


@pytest.mark.parametrize(
    ("given", "ends"),
    [
        ({}, []),
        ({"corpus": "yes"}, ["CorpusSizeEndCondition (max_docs=100)", "RuntimeEndCondition (max_time=360s)"]),
        ({"corpus": "yes", "max_docs": "0", "max_time": "0"}, []),
        ({"max_time": "1h30m"}, ["RuntimeEndCondition (max_time=5400s)"]),
    ],
)
def test_a_corpus_has_end_conditions_that_0_lifts(given, ends):
    assert [end.describe() for end in plan(**given).ends] == ends


@pytest.mark.parametrize(
    ("start", "origins"),
    [
        ("https://example.com/", {"https://example.com"}),
        ("http://example.com/", {"http://example.com", "https://example.com"}),
    ],
)
def test_credentials_go_up_to_https_and_never_down_to_http(start, origins, monkeypatch):
    monkeypatch.setenv("WEBCRAWL_PASSWORD", "s3cret")
    headers = plan(start_url=start, login_user="ada", request_headers="X-Api-Key: token").secrets.headers
    assert {origin: set(sent) for origin, sent in headers.items()} == {
        origin: {"Authorization", "X-Api-Key"} for origin in origins
    }
