"""Tells from a URL's parameters that requesting it would change something. It goes by structure, not by topic."""

import re
from urllib.parse import parse_qsl

from webcrawl.signatures import any_of

# These are compiled on first use, as many sites have no query at all.
_TOKEN = any_of("actions", "tokens")
_ACTION = any_of("actions", "choosers")
_SURE_VERBS = any_of("actions", "sure_verbs")
_VERBS = any_of("actions", "sure_verbs", "verbs")
_NOUNS = any_of("actions", "nouns")
_OBJECT = rf"(?:_?(?:to|from|2)_?\w+|_?(?:{_NOUNS})s?|_?id)?"
_DELETES = r"(?:delete|remove)(?![dsr](?:_|$))\w*"
_AS_NAME = rf"(?:{_SURE_VERBS}){_OBJECT}|{_DELETES}"
_AS_VALUE = (
    rf"(?!(?:view|show|list|get|display)_)(?:\w*_|{_NOUNS})?(?:(?:{_VERBS}){_OBJECT}(?:_\w*)?|{_DELETES})"
)
_DOWNLOAD = (
    r"(?i)\.(?:pdf|zip|gz|[dxp]\w\wx|doc|xls|csv|txt|epub|png|jpe?g|gif|web[pm]|svg|mp[34]|exe|dmg|iso)$"
)
_A_TOKEN = "an anti-forgery token"


def action_in(url: str, *, is_redirect: bool = False) -> str:
    """The sign that it acts, or an empty string. A token in a redirect is the server's own doing."""
    path, _, query = url.partition("?")
    if "/form_key/" in path or "/csrf_token/" in path:  # parameters that are written as folders
        return "" if is_redirect else _A_TOKEN
    pairs = parse_qsl(query[:2000].replace(";", "&"), keep_blank_values=True) if query else []
    is_signed = any(name == "hash" for name, _ in pairs)  # then any verb is one: ?watch=topic&hash=1a2b3c4d
    for written, value in pairs:
        name = _words(written)
        # A bare `token` also signs the address of a download.
        is_bare_token = name == "token" and len(value) >= 8 and not re.search(_DOWNLOAD, path)
        if (is_bare_token or re.fullmatch(_TOKEN, name)) and not is_redirect:
            return _A_TOKEN
        is_verb = re.fullmatch(_VERBS, name) if is_signed else None
        is_chosen = re.fullmatch(_ACTION, name) and re.fullmatch(_AS_VALUE, _words(value))
        if is_verb or is_chosen or re.fullmatch(_AS_NAME, name):
            return "a parameter that names an action"
    return ""


def _words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-./ \[\]]", "_", text[:60]).lower()
