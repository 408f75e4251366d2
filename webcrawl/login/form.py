"""Finds the login form on a page, and fills it in."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from form2request import form2request
from lxml.html import FormElement, HtmlElement  # type: ignore[import-untyped]
from scrapy import Request
from scrapy.http import HtmlResponse, Response

from webcrawl.errors import CrawlError
from webcrawl.options import Options
from webcrawl.urls.resolve import resolve

_USER_HINT = re.compile("user|login|mail|account|name", re.IGNORECASE)
_SIGN_UP = re.compile("regist|sign.?up|subscribe|join|create|new-password", re.IGNORECASE)
_UNSEEN = re.compile(r"display:\s*none|visibility:\s*hidden|left:\s*-\d{3}", re.IGNORECASE)
_TEXT_TYPES = ("text", "email", "tel")


@dataclass(frozen=True)
class LoginForm:
    element: FormElement
    user_field: str  # empty if it asks only for a password
    password_field: str

    @property
    def shape(self) -> frozenset[str]:
        """What tells it from a form that changes a password."""
        return frozenset(name for name, kind in _inputs(self.element) if kind in (*_TEXT_TYPES, "password"))

    @property
    def is_for_signing_up(self) -> bool:
        words = self.element.xpath(
            "@action|@id|.//button//text()|.//*[@type='submit']/@value|.//@autocomplete"
        )
        return _SIGN_UP.search(" ".join(words)) is not None

    def request(self, options: Options, password: str, page: HtmlResponse) -> Request:
        data = {self.user_field: options.login_user} if self.user_field else {}
        for name in self.element.xpath(".//input[@type='image']/@name")[:1]:
            data |= {f"{name}.x": "1", f"{name}.y": "1"}
        data |= {self.password_field: password, **dict(options.login_fields)}
        is_sent = self.element.get("method", "").lower() != "dialog"
        # form2request has no multipart. A server that reads the one reads the other.
        filled = is_sent and form2request(self.element, data, enctype="application/x-www-form-urlencoded")
        if not filled or not (url := resolve(filled.url, page.url)):
            raise CrawlError("the login form is not sent to a web address. Use -a cookies=FILE instead.")
        fields = parse_qsl(filled.body.decode(), keep_blank_values=True)
        charset = "utf-8" if "utf-8" in self.element.get("accept-charset", "").lower() else page.encoding
        body = urlencode(fields, encoding=charset, errors="xmlcharrefreplace")
        return Request(url, method=filled.method, headers=filled.headers, body=body)


def find_form(response: Response, options: Options) -> LoginForm | None:
    if not isinstance(response, HtmlResponse):
        return None
    # lxml's tree, unlike the WHATWG one, keeps inside a form the fields that a browser counts as its own.
    page = response.selector
    for field in page.root.xpath("//*[@form]"):
        for owner in page.root.xpath("//form[@id=$id]", id=field.get("form"))[:1]:
            owner.append(field)
    chosen = page.css(options.login_form) if options.login_form else [page]
    forms = [form for element in chosen for form in element.root.iter("form")]
    found = [login for form in forms if (login := _as_login(form, options))]
    return min(
        found, key=lambda form: (not form.user_field, form.is_for_signing_up, len(form.shape)), default=None
    )


def _as_login(form: FormElement, options: Options) -> LoginForm | None:
    inputs = _inputs(form)
    names = [name for name, _ in inputs]
    password = options.login_password_field or next((n for n, kind in inputs if kind == "password"), "")
    if password not in names:
        return None
    texts = [name for name, kind in inputs if kind in _TEXT_TYPES and name != password]
    before = [name for name in texts if names.index(name) < names.index(password)] or texts
    hinted = form.xpath(".//input[@autocomplete='username']/@name") or list(filter(_USER_HINT.search, before))
    return LoginForm(form, options.login_user_field or str([*hinted, *before[::-1], ""][0]), password)


def _inputs(form: FormElement) -> list[tuple[str, str]]:
    fields = (field for field in form.iter("input") if field.get("name") and not _is_decoy(field, form))
    return [(field.get("name"), field.get("type", "text").lower()) for field in fields]


def _is_decoy(field: HtmlElement, form: FormElement) -> bool:
    """Sites hide fields to catch robots and autofill. A form that is hidden whole is only a dialog."""
    around = [field, *(element for element in field.iterancestors() if form in element.iterancestors())]
    is_hidden = any("hidden" in e.attrib or _UNSEEN.search(e.get("style", "")) for e in around)
    is_only_password = field.get("type") == "password" and len(form.xpath(".//*[@type='password']")) == 1
    return (is_hidden or field.get("tabindex") == "-1") and not is_only_password
