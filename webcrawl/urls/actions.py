"""Tells from a URL that requesting it would change something. It goes by structure, not by topic."""

import re
from urllib.parse import unquote

from webcrawl.signatures import any_of
from webcrawl.urls.queries import pairs_of

# The patterns are compiled on first use, as many sites have no query at all.
_TOKEN = any_of("actions", "tokens")
_ACTION = any_of("actions", "choosers")
_SURE_VERBS = any_of("actions", "sure_verbs")
_VERBS = any_of("actions", "sure_verbs", "verbs", "upkeep")
_NOUNS = any_of("actions", "nouns")
_ALSO_THINGS = any_of("actions", "also_things")
_OBJECT = rf"(?:_?(?:to|from|2)_?\w+|_?(?:{_NOUNS})s?|_?id)?"
_DELETES = r"(?:delete|remove)(?![dsr](?:_|$))\w*"
_AS_NAME = rf"(?:{_SURE_VERBS}){_OBJECT}|{_DELETES}"
_AS_VALUE = (
    rf"(?!(?:view|show|list|get|display)_)(?:\w*_|{_NOUNS})?(?:(?:{_VERBS}){_OBJECT}(?:_\w*)?|{_DELETES})"
)
_WITH_ANY_OBJECT = rf"(?:do_)?{_VERBS}(?:{_OBJECT}|_(?!{any_of('actions', 'attributes')}$)\w+)"
_ID = r"\d+|[\da-f-]{12,}"
_ROUTING = r"route|r|p|page|_?url|module"
_TOPICS = any_of("actions", "topics")
_COLLECTION = any_of("actions", "collections")
_SEGMENT = rf"(?!edit_[a-z]+s$)(?:do_)?{_VERBS}(?:{_OBJECT}|_(?:as_|all_)?[a-z]+)"  # edit-comments is a list
_DOWNLOAD = (
    r"(?i)\.(?:pdf|zip|gz|[dxp]\w\wx|doc|xls|csv|txt|epub|png|jpe?g|gif|web[pm]|svg|mp[34]|exe|dmg|iso)$"
)
A_TOKEN = "an anti-forgery token"
_NAMES_AN_ACTION = "a parameter that names an action"


def action_in(url: str, *, is_redirect: bool = False) -> str:
    """Return the sign that the URL acts for anyone, if any. A token in a redirect is the server's own doing."""
    path, pairs = url.partition("?")[0], pairs_of(url[:2000])
    if "/form_key/" in path or "/csrf_token/" in path:  # parameters that are written as folders
        return "" if is_redirect else A_TOKEN
    is_signed = any(name == "hash" for name, _ in pairs)  # then any verb is one: ?watch=topic&hash=1a2b3c4d
    for written, value in pairs:
        name = snake_case(written)
        if re.fullmatch(_TOKEN, name) and not is_redirect:
            return A_TOKEN
        if re.fullmatch(any_of("actions", "ajax"), name):
            return "a script sends it"
        is_chosen = re.fullmatch(_ACTION, name) and re.fullmatch(_AS_VALUE, snake_case(value))
        is_named = re.fullmatch(_AS_NAME, name) and not _is_a_thing(name, value)
        if is_chosen or is_named or (is_signed and re.fullmatch(_VERBS, name)):
            return _NAMES_AN_ACTION
    # Without a verb, a bare `token` is as likely the cursor of a list.
    if pairs and not is_redirect and has_bare_token(url):
        has_verb = any(re.fullmatch(_WITH_ANY_OBJECT, snake_case(part)) for part in path.split("/")[3:])
        return A_TOKEN if has_verb or users_action_in(url) else ""
    return ""


def has_bare_token(url: str) -> bool:
    """Return whether the URL has a `token`, unless that signs the address of a download, which is harmless."""
    has_token = any(name.lower() == "token" and len(value) >= 8 for name, value in pairs_of(url))
    return has_token and not re.search(_DOWNLOAD, url.partition("?")[0])


def users_action_in(url: str) -> str:
    """Return the sign that the URL acts for a user who is logged in, for whom a verb acts wherever it stands."""
    if re.search(f"{any_of('actions', 'screens')}$", url.partition("?")[0]):
        return "a page that writes when it is opened"
    paths = ["/".join(unquote(url.partition("?")[0]).split("/")[3:])]
    for written, value in pairs_of(url[:2000]):
        name = snake_case(written)
        if re.fullmatch(_WITH_ANY_OBJECT, name) and not _is_a_thing(name, value):
            return _NAMES_AN_ACTION
        if re.fullmatch(_ROUTING, name) or (name == "q" and "/" in value):
            paths.append(value)
        elif written.startswith("/"):  # index.php?/jobs/kill/3
            paths.append(written)
    return "a path that ends in an action" if any(map(_ends_in_verb, paths)) else ""


def _ends_in_verb(path: str) -> bool:
    """Such as /pages/3/edit/, /admin/clear-cache or /processes/kill/web1. /update-on-our-plans does not."""
    names = [name for name in path.split("/") if name]
    has_id = any(re.fullmatch(_ID, name) for name in names[-2:])
    while names and re.fullmatch(_ID, names[-1]):
        names.pop()
    if not names:
        return False
    extensions = r"php|aspx?|jsp|do|cgi|action|json" + ("|html" if has_id else "")
    last = re.sub(rf"\.(?:{extensions})$", "", names[-1])
    is_a_name = "." in last or (last[0].isupper() and "_" in last)  # of a file, or of a wiki's page
    verb = "" if is_a_name else snake_case(last)
    if has_id and not re.fullmatch(r"(?:19|20)\d\d|0\d", "".join(names[-2:-1])):  # a date is no id
        return bool(re.fullmatch(f"{_SEGMENT}|{any_of('actions', 'with_an_id')}", verb))
    if is_in_collection(path):  # where authors choose the names, only a bare verb after a member's name acts
        is_a_member = re.fullmatch(_COLLECTION, names[-2].lower())
        return not is_a_member and _is_only_a_verb(verb)
    if re.fullmatch(_SEGMENT, verb) and not re.fullmatch(_ALSO_THINGS, verb):
        return True
    return len(names) > 2 and _is_only_a_verb(names[-2])


def is_in_collection(path: str) -> bool:
    return any(re.fullmatch(_COLLECTION, name) for name in path.lower().strip("/").split("/")[:-1])


def _is_only_a_verb(name: str) -> bool:
    return bool(re.fullmatch(_VERBS, name)) and not re.fullmatch(f"{_TOPICS}|{_ALSO_THINGS}", name)


def _is_a_thing(name: str, value: str) -> bool:
    return (
        bool(re.fullmatch(_ALSO_THINGS, name))
        and value.lower() not in ("", "true", "yes")
        and not value.isdecimal()
    )


def snake_case(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-./ \[\]]", "_", text[:60].lstrip("@:")).lower()
