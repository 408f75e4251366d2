"""Logs in as a browser would."""

import asyncio
from collections.abc import Callable
from itertools import count
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webcrawl.errors import CrawlError, OutageError
from webcrawl.extract.headers import header, redirect_target, sets_cookie
from webcrawl.items import Reason
from webcrawl.login.detection import Denial, LoginDetector
from webcrawl.login.form import find_form
from webcrawl.plan import Plan
from webcrawl.policies.politeness import RATE_LIMITS
from webcrawl.transport.failures import read_failure
from webcrawl.transport.requests import AbandonedError, own_meta
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.masking import masked
from webcrawl.urls.resolve import as_requested

_CHECK = "Check -a login_user and WEBCRAWL_PASSWORD"
_TRIES = 3  # for a request that carries no password
_PAUSE = 2.0
_WRONG_ADDRESS = (Reason.NO_SUCH_HOST, Reason.REFUSED, Reason.CERTIFICATE)


class FormLogin:
    def __init__(self, crawler: Crawler, plan: Plan, forget_cookies: Callable[[], None]) -> None:
        self._crawler = crawler
        self._plan = plan
        self._url = plan.secrets.login_url
        self._forget_cookies = forget_cookies
        self.led_to: dict[str, Response] = {}  # the page after the first login, by its canonical URL
        self.landing = ""  # its URL
        self._detector: LoginDetector | None = None
        self.number = 0  # how many logins there have been

    async def log_in(self) -> None:
        if self.number:
            self._forget_cookies()
        *_, page = await self._browse(Request(self._url))  # login_url may be any page that leads to the form
        form = find_form(page, self._plan.options) if page.status in (200, 401, 403) else None
        if (
            form is None
            and page.status == 401
            and header(page, b"WWW-Authenticate").lower().startswith("basic")
        ):
            await self._answer_prompt(page.url)
            return
        if form is None and self.number:
            raise OutageError(
                f"cannot log in again: {_path(page.url)} has lost its form. The same command continues."
            )
        if form is None or not isinstance(page, HtmlResponse):
            problem = "has no form with a password field" if page.status == 200 else f"answers {page.status}"
            raise CrawlError(
                f"cannot log in: {_path(page.url)} {problem}. Check -a login_url, or describe the form "
                "with -a login_form, -a login_user_field and -a login_password_field."
            )
        request = form.request(self._plan.options, self._plan.secrets.password, page)
        self._check_destination(request.url)
        request.headers.update({"Referer": page.url, "Origin": origin_of(page.url)})
        answers = await self._browse(request, has_password=True)
        self._detector = LoginDetector(self._plan, page.url, form)
        has_new_cookie = any(map(sets_cookie, answers))
        if not self._detector.has_worked(answers[-1], len(answers) > 1, has_new_cookie=has_new_cookie):
            raise self.failure()
        self._succeed(answers)

    async def _answer_prompt(self, url: str) -> None:
        """Some sites ask for Basic credentials at one address alone, and answer them with a cookie."""
        self._check_destination(url)
        secrets = self._plan.secrets
        secrets.grant_basic(origin_of(url), self._plan.options.login_user, secrets.password)
        answers = await self._browse(Request(url), has_password=True)
        if answers[0].status >= 400:
            raise self.failure()
        self._succeed(answers)

    def _succeed(self, answers: list[Response]) -> None:
        """Keep the page that the login led to, so that it is fetched once."""
        last = answers[-1]
        is_a_page = len(answers) > 1 or self._plan.canonical(last.url) in self._plan.start_set
        if is_a_page and last.status == 200 and not self.number:
            self.landing = last.url
            self.led_to[masked(self._plan.canonical(self.landing), self._plan.secrets.words)] = last
        self.number += 1

    def stands_in_for(self, url: str) -> str:
        """Return the page that the login led to, if this is a start URL that shows the form to everyone."""
        is_the_form = self._detector and self._detector.is_form_page(url) and self.landing != url
        return self.landing if is_the_form and self._plan.canonical(url) in self._plan.start_set else ""

    def failure(self) -> CrawlError:
        advice = "and -a login_proof" if self._plan.options.login_proof else "or give -a login_proof"
        return CrawlError(f"the login at {_path(self._url)} failed. {_CHECK}, {advice}.")

    def denial(self, response: Response) -> Denial:
        return self._detector.denial(response) if self._detector else Denial.NONE

    async def opens_start_page(self) -> bool:
        start = self._plan.starts.urls[0]
        return Denial.SURE not in map(
            self.denial, await self._browse(Request(self.stands_in_for(start) or start))
        )

    def _check_destination(self, url: str) -> None:
        own = {origin_of(known) for known in (self._url, *self._plan.start_urls)}
        if origin_of(url) not in own | {"https://" + origin.partition("://")[2] for origin in own}:
            raise CrawlError(
                f"the login would send the password to {origin_of(url)}. If you trust it, make its page -a login_url."
            )

    async def _browse(self, request: Request, *, has_password: bool = False) -> list[Response]:
        """The answers along its redirects."""
        answers: list[Response] = []
        while len(answers) <= self._plan.limits.redirects:
            request.meta.update(own_meta(), dont_archive=True, dont_obey_robotstxt=True)
            answers.append(await self._download(request, has_password=has_password))
            target = redirect_target(answers[-1])
            if not target:
                return answers
            target = as_requested(target)
            if has_password and answers[-1].status in (307, 308):
                self._check_destination(target)
                request = request.replace(url=target)
            else:
                request, has_password = Request(target, meta=own_meta()), False
        raise CrawlError(f"cannot log in: {_path(self._url)} redirects without end. Check -a login_url.")

    async def _download(self, request: Request, *, has_password: bool) -> Response:
        """A login page that is down is an outage, which is waited out. A password is never sent twice."""
        deadline = monotonic() + self._plan.limits.outage
        for tries in count(1):
            try:
                response = await self._crawler.engine.download_async(request.copy())
            except AbandonedError:
                raise
            except Exception as error:
                cause = (failure := read_failure(error)).cause
                is_typo = cause.reason in _WRONG_ADDRESS and not self.number
                if not failure.fault or (is_typo and tries >= _TRIES):
                    raise CrawlError(
                        f"cannot log in: {_path(request.url)}: {cause.detail}. Check -a login_url."
                    ) from None
                trouble = cause.detail
            else:
                self._hide_cookies(response)
                if response.status < 500 and response.status not in RATE_LIMITS:
                    return response
                trouble = f"it answers {response.status}"
            if has_password or (tries >= _TRIES and monotonic() >= deadline):
                break
            await asyncio.sleep(_PAUSE if tries >= _TRIES else 0)
        raise OutageError(
            f"cannot log in: {_path(request.url)} is down ({trouble}). The same command continues."
        )

    def _hide_cookies(self, response: Response) -> None:
        """A site may repeat a session's id in a URL."""
        secrets = self._plan.secrets
        for cookie in response.headers.getlist(b"Set-Cookie"):
            secrets.hide_cookie(cookie.decode("latin-1"))


def _path(url: str) -> str:
    return url.partition("?")[0]
