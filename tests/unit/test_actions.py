import pytest

from webcrawl.urls.actions import action_in, users_action_in

ACTING = """do=edit action=spamcomment action=deleteItem op=del task=article.trash mode=logout act=add_to_basket
veaction=editsource action=markpatrolled&token=abcdef0123 sectok= _wpnonce=1 csrfmiddlewaretoken=a sesskey=Zq3
authenticity_token=a add-to-cart=7 remove_item=3 delete edit=1 cmd=unsubscribe _method=DELETE action=purge
0123456789abcdef0123456789abcdef=1 action=activate action=unapprove-comment
watch=topic&hash=1a2b3c4d route=checkout/cart/add topic=3;action=lock tx_cart[action]=add action=deleteimage
delete_image=3 remove_coupon=a empty-cart=1 approve=3 _xfToken=1,ab task=articles.checkin action=editprofile""".split()  # noqa: SIM905
PLAIN = """action=view action=history do=export_raw mode=editorial op=address q=delete title=Edit edition=2 address=a
pageToken=abcdef0123456 sort=update category=buy action=news delivery=fast a=b additional=1 editor=ada
id_annonce=12 enonce=3 transaction=buy checkout=2027-01-03 action=view_update mark=audi watch=Xy3 deleted=0""".split()  # noqa: SIM905


@pytest.mark.parametrize("query", ACTING + PLAIN)
def test_a_query_acts_by_its_structure(query):
    assert bool(action_in(f"https://delete.example/remove.php?id=4&{query}")) == (query in ACTING)


def test_a_signed_download_and_a_servers_own_redirect_are_no_actions():
    assert not action_in("https://example.com/report.pdf?token=abcdef0123")
    assert action_in("https://example.com/follow/john.doe?token=abcdef0123")
    assert action_in("https://example.com/cart/add/form_key/Ab12Cd34Ef56Gh78/")
    assert not action_in("https://example.com/authorize?nonce=1", is_redirect=True)


FOR_A_USER = """/admin/clear-cache /admin/flush-cache/ /services/3/restart-service /mail/3/mark-as-read
/users/ban/alice
/processes/kill/web1 /?flushcache=1 /?stop=nginx /?update_status=closed /?r=restart /?page=kill&id=3
/issues/3/close
/index.php?/jobs/kill/3 /jobs/3/retry.json /jobs/3/restart.html
/wiki/Home/edit /docs/3/publish /pages/3/edit/""".split()  # noqa: SIM905
READING = """/docs/admin/install /docs/v2/upgrade/ /projects/a/wiki/Release/Upgrade /a/b/src/main/db/migrate /users/mark
/a/b/src/main/install.php /watch?v=abc /news/update_on_our_plans /?publish_year=2020 /?q=restart /blog/2024/archive
/wp-admin/edit-comments.php /update-on-our-plans /install.html /wiki/Edit /issues/3""".split()  # noqa: SIM905


@pytest.mark.parametrize("target", FOR_A_USER + READING)
def test_for_a_user_a_verb_acts_unless_it_is_a_pages_name(target):
    assert bool(users_action_in(f"https://a.test{target}")) == (target in FOR_A_USER)
