"""What is wrong with a site, and what the run could not tell. A check of your own subclasses one of these."""

from webcrawl.analysis.audit.check import Check, PageCheck, Problem, Site

__all__ = ["Check", "PageCheck", "Problem", "Site"]
