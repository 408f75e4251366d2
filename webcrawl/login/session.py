"""Logs in, notices when the login has expired, and logs in again."""

from urllib.parse import parse_qsl, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.errors import CrawlError
from webcrawl.extract.document import parse
from webcrawl.extract.failures import read_failure
from webcrawl.extract.pages import redirect_target, sets_cookie
from webcrawl.frontier.tickets import AbandonedError, own_meta
from webcrawl.login.form import LoginForm, find_form
from webcrawl.middlewares.cookies import CookieMiddleware
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import without_credentials

_TRIES = 3  # for a request that carries no password


class LoginSession:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler = crawler
        self._plan = crawl.plan
        self._options = crawl.plan.options
        self._url = crawl.plan.secrets.login_url
        self._form_page = self._url
        self._shape: frozenset[str] | None = None
        self._has_new_cookie = False
        self.number = 0  # how many logins there have been

    async def log_in(self) -> None:
        if self.number and (cookies := self._crawler.get_downloader_middleware(CookieMiddleware)):
            cookies.reset()
        page = await self._browse(Request(self._url))
        form = find_form(page, self._options) if page.status in (200, 401, 403) else None
        if form is None:
            problem = (
                "has no form with a user and a password field"
                if page.status == 200
                else f"answers {page.status}"
            )
            raise CrawlError(
                f"cannot log in: {_path(page.url)} {problem}. Check login_url, or describe the form "
                "with login_form, login_user_field and login_password_field."
            )
        self._form_page = page.url  # login_url may be any page that leads to it
        request = form.request(self._options, self._plan.secrets.password, page.url)
        self._check_destination(request.url)
        request.headers.update({"Referer": page.url, "Origin": origin_of(page.url)})
        self._has_new_cookie = False
        self._judge(await self._browse(request, has_password=True), form)
        self.number += 1

    def is_refusal(self, response: Response) -> bool:
        """Whether the site answered with a call to log in."""
        if self._is_form_page(response.url) and response.url not in self._plan.start_set:
            return False
        if target := redirect_target(response):
            return self._is_form_page(target) and self._plan.canonical(target) not in self._plan.start_set
        return response.status == 401 or (response.status in (200, 403) and self._shows_form(response))

    def _is_form_page(self, url: str) -> bool:
        """A parameter may choose the page, as in index.php?do=login. One that holds an address says where next."""
        wanted = {pair for pair in parse_qsl(urlsplit(self._form_page).query) if "/" not in pair[1]}
        return _path(url) == _path(self._form_page) and wanted <= set(parse_qsl(urlsplit(url).query))

    def _shows_form(self, response: Response) -> bool:
        has_password = self._options.login_password_field or b"password" in response.body.lower()
        form = self._shape and has_password and find_form(response, self._options)
        return bool(form and form.shape == self._shape)

    def _judge(self, result: Response, form: LoginForm) -> None:
        self._shape, proof = form.shape, self._options.login_proof
        if proof:
            has_worked = proof in parse(result).text or proof.encode() in result.body
        else:
            # After a redirect, a 404 is only a site without a landing page, as Django's is by default.
            is_fine = result.status < 400 or (result.status == 404 and result.meta["is_redirected"])
            has_worked = is_fine and not self._shows_form(result)
            # A page that only says "wrong password" neither leads on nor sets a cookie.
            has_worked &= result.meta["is_redirected"] or self._has_new_cookie
        if not has_worked:
            raise CrawlError(
                f"the login at {_path(self._url)} failed{' (login_proof is not on the next page)' * bool(proof)}. "
                "Check login_user and WEBCRAWL_PASSWORD."
            )
        if self._shows_form(result):  # the site shows it to everyone, so it is no sign of expiry
            self._shape = None

    def _check_destination(self, url: str) -> None:
        own = {origin_of(known) for known in (self._url, *self._plan.start_urls)}
        if origin_of(url) not in own | {"https://" + origin.partition("://")[2] for origin in own}:
            raise CrawlError(
                f"the login would send the password to {origin_of(url)}. If you trust it, give its page as login_url."
            )

    async def _browse(self, request: Request, *, has_password: bool = False) -> Response:
        for hop in range(self._plan.limits.redirects + 1):
            request.meta.update(own_meta(), is_redirected=hop > 0)
            response = await self._download(request, 1 if has_password else _TRIES)
            self._has_new_cookie |= sets_cookie(response)
            target = redirect_target(response)
            if not target:
                return response
            target = without_credentials(target.partition("#")[0])
            if has_password and response.status in (307, 308):
                self._check_destination(target)
                request = request.replace(url=target)
            else:
                request, has_password = Request(target, meta=own_meta()), False
        raise CrawlError(f"cannot log in: {_path(self._url)} redirects without end. Check login_url.")

    async def _download(self, request: Request, tries: int) -> Response:
        try:
            response = await self._crawler.engine.download_async(request)
        except AbandonedError:
            raise
        except Exception as error:
            if tries > 1:
                return await self._download(request.copy(), tries - 1)
            detail = read_failure(error).detail
            raise CrawlError(f"cannot log in: {_path(request.url)}: {detail}. Check login_url.") from None
        is_busy = response.status in (429, 502, 503, 504)
        return await self._download(request.copy(), tries - 1) if is_busy and tries > 1 else response


def _path(url: str) -> str:
    return url.partition("#")[0].partition("?")[0]
