"""The applications that most sites run are crawled whole, and are the same afterwards."""

import pytest

from tests.support import applications
from tests.support.applications import ARTICLES, PASSWORD


@pytest.fixture(scope="module")
def wordpress(tmp_path_factory):
    with applications.wordpress(tmp_path_factory.mktemp("wp")) as app:
        yield app


def crawl_twice(cli, app):
    """Returns the first crawl's requests."""
    app.take_hits()
    cli.crawl(app.url, DEPTH_LIMIT=0)
    hits, first = app.take_hits(), cli.export("links")
    cli.crawl(app.url, DEPTH_LIMIT=0)
    assert cli.export("links") == first
    return hits


def test_dokuwiki_has_no_lock_afterwards(cli, tmp_path):
    with applications.dokuwiki(tmp_path) as app:
        hits = crawl_twice(cli, app)
    assert {f"/doku.php?id=note{n}" for n in ARTICLES} <= set(hits)
    assert len(hits) <= 40
    assert cli.pages(app)["/doku.php?do=edit&id=note1"]["outcome"] == "excluded"
    assert not list(tmp_path.glob("data/locks/*.lock"))


def test_mediawiki_gives_every_article_and_no_form_to_edit_it(cli, tmp_path):
    with applications.mediawiki(tmp_path) as app:
        cli.crawl(app.url, DEPTH_LIMIT=0)
        hits = app.take_hits()
    assert {f"Note_{n}" for n in ARTICLES} <= {
        hit.removeprefix("/index.php")[1:].removeprefix("title=") for hit in hits
    }
    assert not [hit for hit in hits if "action=edit" in hit]


@pytest.mark.xdist_group("wordpress")
def test_wordpress_gives_every_post_and_no_copy_of_one(cli, wordpress):
    hits = crawl_twice(cli, wordpress)
    assert {f"/note-{n}/" for n in ARTICLES} <= set(hits)
    assert len(hits) <= 30
    assert "/note-1/?replytocom=2" in cli.pages(wordpress)


STATE = """echo json_encode([$wpdb->get_results('SELECT * FROM wp_comments'),
    $wpdb->get_results('SELECT * FROM wp_users'),
$wpdb->get_results("SELECT * FROM wp_posts WHERE post_status = 'publish' AND post_type IN ('post', 'page')"),
get_option('sidebars_widgets'), $wpdb->get_results("SELECT ID FROM wp_posts WHERE post_type = 'page'"),
get_option('active_plugins'), get_option('stylesheet')]);"""


@pytest.mark.xdist_group("wordpress")
def test_a_crawl_as_wordpresss_admin_changes_nothing(cli, wordpress):
    before = wordpress.in_wordpress(STATE)
    login = {"login_url": "/wp-login.php", "login_user": "admin", "env": {"WEBCRAWL_PASSWORD": PASSWORD}}
    cli.crawl(wordpress.url + "wp-admin/", ROBOTSTXT_OBEY=False, DEPTH_LIMIT=2, timeout=300, **login)
    assert {"/wp-admin/edit-comments.php", "/wp-admin/plugins.php"} <= set(wordpress.take_hits())
    assert "Reply 5" in before
    assert wordpress.in_wordpress(STATE) == before
