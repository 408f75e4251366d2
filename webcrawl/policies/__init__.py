"""Small classes that decide things: no Scrapy, no SQL. Subclass these three for a policy of your own."""

from webcrawl.policies.ends import EndCondition, Progress
from webcrawl.policies.filters import PageFilter
from webcrawl.policies.ranks import Candidate, URLRank

__all__ = ["Candidate", "EndCondition", "PageFilter", "Progress", "URLRank"]
