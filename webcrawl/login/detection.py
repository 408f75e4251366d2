"""Reads from a response whether the site takes the crawler for logged in."""

import re
from enum import IntEnum
from urllib.parse import parse_qsl, urlsplit

from scrapy.http import Response

from webcrawl.extract.document import Document, media_type
from webcrawl.extract.headers import redirect_target
from webcrawl.extract.targets import read_links
from webcrawl.items import HTML_TYPES, Link
from webcrawl.login.form import LoginForm, find_form
from webcrawl.plan import Plan
from webcrawl.urls.hazards import hazard

_GATE = re.compile(
    r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?in|sso|o?auth\w*|saml\d?|cas)(?![a-z])", re.IGNORECASE
)
_FAILURE = re.compile("error|fail|invalid|incorrect|wrong|denied", re.IGNORECASE)
_REFRESH = re.compile(rb"http-equiv\W+refresh", re.IGNORECASE)


class Denial(IntEnum):
    NONE = 0
    MAYBE = 1  # it may also be the page's true answer, such as a 403
    SURE = 2


class LoginDetector:
    def __init__(self, plan: Plan, form_page: str, form: LoginForm) -> None:
        self._plan = plan
        self._form_page = form_page
        self._form = form
        self._form_means_denial = True

    def has_worked(self, result: Response, is_redirected: bool, *, has_new_cookie: bool) -> bool:
        """Judges where the submitted form led."""
        form = self._form_on(result)
        document = Document(result)
        if proof := self._plan.options.login_proof:
            self._form_means_denial = form is None  # some sites show it to everyone
            return proof in document.tree.text or proof.encode() in result.body
        # After a redirect, a 404 is only a site without a landing page, as Django's is by default.
        is_error = result.status >= 400 and not (result.status == 404 and is_redirected)
        if is_error or form or _FAILURE.search("".join(urlsplit(result.url)[2:4])):
            return False
        links = _links(result)
        if is_redirected or any(hazard(link.url, link.text) == "logging out" for link in links):
            return True
        leads_on = has_new_cookie or any(link.kind == "refresh" for link in links)
        return leads_on and not _FAILURE.search((document.body or document.tree).text)

    def denial(self, response: Response) -> Denial:
        if self.is_form_page(response.url) and not self._is_start(response.url):
            return Denial.NONE
        if target := redirect_target(response) or _refresh_target(response):
            if self.is_form_page(target):
                return Denial.MAYBE if self._is_start(target) else Denial.SURE
            return Denial.MAYBE if _GATE.search("".join(urlsplit(target)[1:3])) else Denial.NONE
        form = self._form_means_denial and response.status in (200, 403) and self._form_on(response)
        if response.status == 401 or (form and form.shape == self._form.shape):
            return Denial.SURE
        return Denial.MAYBE if response.status == 403 else Denial.NONE

    def _is_start(self, url: str) -> bool:
        return self._plan.canonical(url) in self._plan.start_set

    def is_form_page(self, url: str) -> bool:
        """A parameter may choose the page, as in index.php?do=login. One that holds an address says where next."""
        ours, other = urlsplit(self._form_page), urlsplit(url)
        wanted = {pair for pair in parse_qsl(ours.query) if "/" not in pair[1]}
        return ours[:3] == other[:3] and wanted <= set(parse_qsl(other.query))

    def _form_on(self, response: Response) -> LoginForm | None:
        ours = self._form
        form = ours.password_field.encode() in response.body and find_form(response, self._plan.options)
        return (
            form
            if form and (form.user_field, form.password_field) == (ours.user_field, ours.password_field)
            else None
        )


def _links(response: Response) -> list[Link]:
    return read_links(Document(response)) if media_type(response) in HTML_TYPES else []


def _refresh_target(response: Response) -> str | None:
    if b"Refresh" not in response.headers and not _REFRESH.search(response.body):
        return None
    return next((link.url for link in _links(response) if link.kind == "refresh"), None)
