import subprocess
import sys

import pytest

from tests.access import django_site
from tests.support.cli import wait_until
from tests.support.crawled import assert_plain_failure
from tests.support.ports import free_port, is_listening


@pytest.fixture
def admin(tmp_path):
    port, log = free_port(), tmp_path / "django.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [sys.executable, "-u", django_site.__file__, tmp_path, str(port)], stdout=output, stderr=output
        )
    try:
        wait_until(lambda: is_listening(port), 60)
        yield f"http://127.0.0.1:{port}/admin/", log
    finally:
        server.kill()
        server.wait()


def test_the_admin_is_crawled_logged_in_to_the_end(cli, admin):
    url, log = admin
    login = {
        "login_url": url + "login/",
        "login_user": "ada",
        "ROBOTSTXT_OBEY": False,
    }  # its pages say nofollow
    assert_plain_failure(
        cli.crawl(url, env={"WEBCRAWL_PASSWORD": "wrong"}, status=1, **login), "login", "failed"
    )
    assert log.read_text().count('"POST ') == 1

    cli.crawl(url, env={"WEBCRAWL_PASSWORD": django_site.PASSWORD}, **login)
    assert log.read_text().count('"POST ') == 2
    pages = {found.removeprefix(url): row for found, row in cli.pages().items()}
    assert pages["auth/user/1/change/"]["title"].startswith("ada | Change user")
    assert pages["password_change/"]["outcome"] == "ok"
    assert (pages["auth/user/1/delete/"]["outcome"], pages["auth/user/1/delete/"]["detail"]) == (
        "excluded",
        "looks like deleting",
    )
    assert not [
        row for row in pages.values() if "Log in" in (row["title"] or "") or row["outcome"] == "redirect"
    ]
    assert "/delete/" not in log.read_text()
