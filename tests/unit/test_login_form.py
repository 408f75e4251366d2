import pytest
from scrapy.http import HtmlResponse

from webcrawl.login.form import find_form
from webcrawl.options import Options

FIELDS = "<input name=user><input type=password name=pw>"
SENT = b"user=ada&pw=p%C3%A4ss"


@pytest.mark.parametrize(
    ("html", "body"),
    [
        (f"<table><form method=post action=/in><tr><td>{FIELDS}</td></tr></form></table>", SENT),
        (
            "<form id=f method=post action=/in></form><input form=f name=user><input form=f type=password name=pw>",
            SENT,
        ),
        (f"<form method=post action=/in enctype=multipart/form-data>{FIELDS}</form>", SENT),
        (
            f"<form method=post action=/register>{FIELDS}</form><form method=post action=/in>{FIELDS}</form>",
            SENT,
        ),
        (
            f"<form method=post action=/in><input name=email style='display:none'>{FIELDS}</form>",
            b"email=&" + SENT,
        ),
        ("<form method=post action=/in><input type=password name=pw></form>", b"pw=p%C3%A4ss"),
        (f"<meta charset=iso-8859-1><form method=post action=/in>{FIELDS}</form>", b"user=ada&pw=p%E4ss"),
    ],
    ids=[
        "in a table",
        "fields outside",
        "multipart",
        "after a sign-up form",
        "decoy",
        "password only",
        "latin-1",
    ],
)
def test_the_form_is_sent_as_a_browser_would_send_it(html, body):
    page = HtmlResponse(
        "http://a.test/login", body=(html if "charset" in html else f"<meta charset=utf-8>{html}").encode()
    )
    options = Options(login_user="ada")
    request = find_form(page, options).request(options, "päss", page)
    assert (request.method, request.url, request.body) == ("POST", "http://a.test/in", body)
