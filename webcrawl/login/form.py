"""Finds the login form on a page, and fills it in."""

import re
from dataclasses import dataclass

from form2request import form2request
from lxml.html import FormElement, document_fromstring  # type: ignore[import-untyped]
from scrapy import Request
from scrapy.http import Response

from webcrawl.errors import CrawlError
from webcrawl.extract.document import parse
from webcrawl.options import Options
from webcrawl.urls.resolve import resolve

_USER_HINT = re.compile("user|login|mail|account|name", re.IGNORECASE)
_TEXT_TYPES = ("text", "email", "tel")


@dataclass(frozen=True)
class LoginForm:
    element: FormElement
    user_field: str
    password_field: str

    @property
    def shape(self) -> frozenset[str]:
        """What tells it from a form that changes a password."""
        return frozenset(name for name, kind in _inputs(self.element) if kind in (*_TEXT_TYPES, "password"))

    def request(self, options: Options, password: str, page_url: str) -> Request:
        data = {
            self.user_field: options.login_user,
            self.password_field: password,
            **dict(options.login_fields),
        }
        filled = form2request(self.element, data)
        url = resolve(filled.url, page_url)
        if not url:
            raise CrawlError("the login form is not sent to a web address. Use -a cookies=FILE instead.")
        return Request(url, method=filled.method, headers=filled.headers, body=filled.body)


def find_form(response: Response, options: Options) -> LoginForm | None:
    # Through the WHATWG parser first, so that the form has the fields that a browser gives it.
    tree = document_fromstring(parse(response).html or "<p>", base_url=response.url)
    for base in tree.xpath("//base[@href]")[:1]:
        tree.getroottree().docinfo.URL = resolve(base.get("href"), response.url)
    chosen = tree.cssselect(options.login_form) if options.login_form else [tree]
    forms = [form for element in chosen for form in element.iter("form")]
    found = [login for form in forms if (login := _as_login(form, options))]
    # A form for signing up asks for more.
    return min(found, key=lambda form: len(form.shape), default=None)


def _as_login(form: FormElement, options: Options) -> LoginForm | None:
    inputs = _inputs(form)
    names = [name for name, _ in inputs]
    password = options.login_password_field or next((n for n, kind in inputs if kind == "password"), "")
    if password not in names:
        return None
    texts = [name for name, kind in inputs if kind in _TEXT_TYPES and name != password]
    before = [name for name in texts if names.index(name) < names.index(password)] or texts
    user = options.login_user_field or next(filter(_USER_HINT.search, before), before[-1] if before else "")
    return LoginForm(form, user, password) if user else None


def _inputs(form: FormElement) -> list[tuple[str, str]]:
    return [(e.get("name"), e.get("type", "text").lower()) for e in form.iter("input") if e.get("name")]
