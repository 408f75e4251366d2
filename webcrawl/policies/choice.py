"""Builds the policies that the options name."""

from datetime import timedelta
from typing import TypeVar

from webcrawl.errors import CrawlError, UsageError
from webcrawl.options import Options
from webcrawl.options.classes import load_class, not_loaded
from webcrawl.options.values import nearest
from webcrawl.policies import ends, filters, ranks
from webcrawl.policies.base import Policy
from webcrawl.policies.similarity import SimilarityURLRank

_Policy = TypeVar("_Policy", bound=Policy)

RANKS: dict[str, type[ranks.URLRank]] = {
    "breadth": ranks.BreadthFirstURLRank,
    "depth": ranks.DepthFirstURLRank,
    "simplicity": ranks.SimplicityURLRank,
    "readable": ranks.HumanReadableURLRank,
    "similarity": SimilarityURLRank,
    "social": ranks.SocialMediaURLRank,
    "fresh": ranks.FreshURLRank,
}
_FILTERS: tuple[type[filters.PageFilter], ...] = (
    filters.MetadataRegexpFilter,
    filters.NoIndexFilter,
    filters.ReservedUseFilter,
    filters.MinimumLengthFilter,
    filters.MaximumLengthFilter,
    filters.URLCountFilter,
    filters.IndexPageFilter,
    filters.LanguageFilter,
)
_CORPUS_TIME = timedelta(minutes=6)


def choose_rank(options: Options) -> ranks.URLRank:
    if "." in options.rank:
        return _load("rank", options.rank, ranks.URLRank, "score", options)
    for name, rank in RANKS.items():
        if options.rank.lower() in (name, rank.__name__.lower()):
            return rank.from_options(options)
    raise UsageError(
        f"-a rank={options.rank}: did you mean {nearest(options.rank, RANKS)}? "
        f"Type one of {', '.join(RANKS)}, or your own module.Class."
    )


def choose_filters(options: Options) -> list[filters.PageFilter]:
    """All but the duplicate filters, which need the store."""
    kept = options.noindex == "keep" and filters.NoIndexFilter
    own = [_load("filter", path, filters.PageFilter, "accepts", options) for path in options.filter]
    return [cls.from_options(options) for cls in _FILTERS if cls is not kept] + own


def choose_ends(options: Options, *, has_own_depth: bool) -> list[ends.EndCondition]:
    """A corpus has its default ends only while the user has set no bound. With any other end, `max_time` is set."""
    if has_own_depth and options.corpus and options.max_time is None:
        return []
    chosen: list[ends.EndCondition] = []
    if options.corpus and options.max_docs:
        chosen.append(ends.CorpusSizeEndCondition(options.max_docs))
    if options.max_pages:
        chosen.append(ends.PageCountEndCondition(options.max_pages))
    if max_time := (_CORPUS_TIME if options.corpus and options.max_time is None else options.max_time):
        chosen.append(ends.RuntimeEndCondition(max_time.total_seconds()))
    if options.max_depth is not None:
        chosen.append(ends.DepthEndCondition(options.max_depth))
    if options.min_score is not None:
        chosen.append(ends.ScoreEndCondition(options.min_score))
    return chosen + [_load("until", path, ends.EndCondition, "met", options) for path in options.until]


def _load(option: str, path: str, base: type[_Policy], method: str, options: Options) -> _Policy:
    typed = f"-a {option}={path}"
    cls = load_class(typed, path, base, f"webcrawl.policies.{base.__name__}")
    if getattr(cls, method) is getattr(base, method):
        raise UsageError(f"{typed}: give the class a method named {method}.")
    try:
        return cls.from_options(options)
    except CrawlError:
        raise
    except Exception as error:
        raise not_loaded(typed, error) from None
