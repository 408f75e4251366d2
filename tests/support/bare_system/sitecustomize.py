"""Loaded into a crawler by a test: it takes away what Windows lacks."""

import builtins
import os
import signal
import sys

_import = builtins.__import__


def _without_fcntl(name, importer=None, *args, **kwargs):
    """Twisted cannot do without it on Linux, so it is gone for webcrawl alone."""
    if name == "fcntl" and (importer or {}).get("__name__", "").startswith("webcrawl"):
        raise ImportError(name)
    return _import(name, importer, *args, **kwargs)


builtins.__import__ = _without_fcntl
sys.modules.update(dict.fromkeys(("resource", "uvloop")))
for name in ("fork", "getuid", "geteuid", "sched_getaffinity"):
    delattr(os, name)
for name in ("SIGHUP", "SIGALRM", "setitimer", "pthread_sigmask"):
    delattr(signal, name)
