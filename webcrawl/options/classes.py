"""Loads a class of the user's own, such as a ranker or a check."""

import importlib
import sys
from pathlib import Path
from typing import TypeVar

from webcrawl.errors import UsageError

_Base = TypeVar("_Base")


def load_class(typed: str, path: str, base: type[_Base], base_name: str) -> type[_Base]:
    """`path` is module.Class, and the module may be in the current folder. `typed` begins each message."""
    module, _, name = path.rpartition(".")
    if not module:
        raise UsageError(f"{typed}: type module.Class, such as mine.{path} for a class in mine.py.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        cls = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise not_loaded(typed, error) from None
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise UsageError(f"{typed}: make it a subclass of {base_name}.")
    return cls


def not_loaded(typed: str, error: Exception) -> UsageError:
    return UsageError(f"{typed} cannot be loaded: {type(error).__name__}: {error}.")
