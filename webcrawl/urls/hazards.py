"""Links that a logged-in crawl must leave alone."""

import re
from urllib.parse import unquote

from webcrawl.urls.hosts import origin_of

_HAZARDS = {
    "logging out": r"(?:log|sign)[-_ ]?(?:out|off)|(?:end|kill)[-_ ]?session|abmelden|ausloggen|d[ée]connexion"
    r"|cerrar[-_ ]sesi[oó]n",
    "deleting": r"delete|(?<![-\w])del(?![-\w ]\w)|remove|destroy|erase|purge|trash|unsubscribe"
    r"|deactivate|revoke|l[öo]e?schen|supprimer|eliminar",
}
_PATTERNS = {
    name: re.compile(rf"(?<![a-z])(?:do|user|account)?(?:{words})(?:user|account|all|item|post)?(?![a-z])")
    for name, words in _HAZARDS.items()
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SLUG = re.compile(r"(?<=/)(?:how|why|what)-[^/?]+")  # an article about removing things
_LABEL_WORDS = 4  # a longer link text is a headline, not a button


def hazard(url: str, text: str = "") -> str:
    """Why the link is not followed, or an empty string."""
    words = _SLUG.sub("", unquote(url[len(origin_of(url)) :]))
    if len(text.split()) <= _LABEL_WORDS:
        words += " " + text
    words = _CAMEL_HUMP.sub(" ", words).lower()
    return next((f"looks like {name}" for name, pattern in _PATTERNS.items() if pattern.search(words)), "")
