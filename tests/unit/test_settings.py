import pytest
from scrapy.settings import Settings

from webcrawl.errors import UsageError
from webcrawl.options.settings import check_effect


def check(typed):
    check_effect(Settings(dict([typed.split("=")]), "cmdline"), has_callbacks=False)


@pytest.mark.parametrize(
    "typed",
    [
        *("DUPEFILTER_CLASS=x.Y", "ROBOTSTXT_PARSER=x.Y", "REDIRECT_ENABLED=0", "METAREFRESH_ENABLED=False"),
        *("COMPRESSION_ENABLED=False", "REFERER_ENABLED=True", "DEPTH_PRIORITY=1"),
        *("AUTOTHROTTLE_START_DELAY=1", "HTTPERROR_ALLOWED_CODES=404", "RANDOMIZE_DOWNLOAD_DELAY=True"),
    ],
)
def test_a_setting_with_no_effect_is_named(typed):
    with pytest.raises(UsageError, match=f"{typed.partition('=')[0]} has no effect"):
        check(typed)


@pytest.mark.parametrize(
    ("typed", "meant"), [("USERAGENT=a", "USER_AGENT"), ("download_delay=1", "DOWNLOAD_DELAY")]
)
def test_a_near_miss_is_answered_with_the_right_name(typed, meant):
    with pytest.raises(UsageError, match=f"Did you mean {meant}"):
        check(typed)


@pytest.mark.parametrize(
    "typed", ["REDIRECT_ENABLED=1", "REFERER_ENABLED=false", "MONGO_URI=a", "DEPTH_LIMIT_EU=2"]
)
def test_what_holds_anyway_and_a_users_own_names_pass(typed, caplog):
    check(typed)
    assert not caplog.records
