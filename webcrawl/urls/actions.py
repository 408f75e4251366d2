"""Tells from a URL's query that requesting it would change something. It goes by structure, not by topic."""

import re
from urllib.parse import parse_qsl

_TOKEN = re.compile(
    r".*(?:nonce|[cx]srf).*|sectok|sesskey|_token|form_?(?:key|hash|token)|my_post_key|[\da-f]{32}"
    r"|_*(?:authenticity|security|session|request_?verification)_?token"
)
_ACTION = re.compile(r"\w*?_?(?:action|cmd)2?|do|act|a|op|operation|command|task|mode|func|_?method")
# As a parameter's name, only these mean an action: ?delete=4, ?add-to-cart=7.
_SURE_VERBS = "edit|delete|del|remove|destroy|trash|purge|add|buy|checkout|log_?o(?:ut|ff)|unsubscribe|vote"
_VERBS = (
    f"{_SURE_VERBS}|sign_?(?:out|off)|erase|create|save|submit|update|upload|move|rename|revert|rollback|restore|reset"
    "|clear|empty|cancel|purchase|send|toggle|mark|like|(?:up|down)vote|draft"
    "|enable|disable|(?:de)?activate"
    "|(?:un)?(?:delete|spam|trash|approve|publish|subscribe|watch|lock|block|ban|protect|install|follow)"
)
_NOUNS = "comment|post|page|item|user|topic|thread|file|product|cart|basket|all|read|entry|account|now|source"
_OBJECT = rf"(?:_?(?:to|from|2)_?\w+|_?(?:{_NOUNS})s?|_?id)?"
_AS_NAME = re.compile(rf"(?:{_SURE_VERBS}){_OBJECT}")
_AS_VALUE = re.compile(rf"(?:\w*_|{_NOUNS})?(?:{_VERBS}){_OBJECT}(?:_\w*)?")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-./ ]")
_DOWNLOAD = re.compile(r"\.(?!php|aspx?|jsp|cgi|html?|do$|pl$)\w{2,4}$", re.IGNORECASE)


def action_in(url: str, *, is_redirect: bool = False) -> str:
    """The sign that it acts, or an empty string. A token in a redirect is the server's own doing."""
    path, _, query = url.partition("?")
    for written, value in parse_qsl(query[:2000], keep_blank_values=True):
        name = _words(written)
        # A bare `token` also signs the address of a download.
        is_token = _TOKEN.fullmatch(name) or (
            name == "token" and len(value) >= 8 and not _DOWNLOAD.search(path)
        )
        if is_token and not is_redirect:
            return "an anti-forgery token"
        if _AS_NAME.fullmatch(name) or (_ACTION.fullmatch(name) and _AS_VALUE.fullmatch(_words(value))):
            return "a parameter that names an action"
    return ""


def _words(text: str) -> str:
    return _WORD_BREAK.sub("_", text[:60]).lower()
