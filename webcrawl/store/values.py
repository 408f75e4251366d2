"""Packs a user's items and the values in their requests. Unlike pickle, unpacking imports and runs nothing."""

import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import msgspec
from itemadapter import ItemAdapter
from msgspec.msgpack import Ext

# The place of a type here is its tag in the store, so new ones go last.
_KINDS: tuple[tuple[type, Callable[[Any], Any], Callable[[Any], Any]], ...] = (
    (tuple, list, tuple),
    (set, list, set),
    (frozenset, list, frozenset),
    (datetime, datetime.isoformat, datetime.fromisoformat),
    (date, date.isoformat, date.fromisoformat),
    (time, time.isoformat, time.fromisoformat),
    (timedelta, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    (Decimal, str, Decimal),
    (UUID, str, UUID),
    (int, hex, lambda digits: int(digits, 16)),  # beyond 64 bits
)
_ITEM = 100


class UnstorableError(Exception):
    """The message says what it holds."""


def pack_value(value: object, *, exact: bool = False) -> bytes:
    """`exact` refuses what would come back as another type or without its state, such as a namedtuple."""
    try:
        return msgspec.msgpack.encode(_plain(value, exact))
    except (RecursionError, UnicodeError, TypeError) as error:
        raise UnstorableError(f"a value that gives {type(error).__name__}") from None


def unpack_value(packed: bytes | memoryview, *, as_dicts: bool = False) -> Any:
    """An item is of its own class again if that has been imported, and else a dict."""

    def restore(tag: int, data: memoryview) -> Any:
        value = unpack_value(data, as_dicts=as_dicts)
        return _KINDS[tag][2](value) if tag != _ITEM else value[2] if as_dicts else _item(*value)

    return msgspec.msgpack.decode(packed, ext_hook=restore)


def _plain(value: Any, exact: bool) -> Any:
    if (
        value is None
        or type(value) in (str, bool, float, bytes)
        or (type(value) is int and abs(value) < 1 << 63)
    ):
        return value
    if exact and _would_change(value):
        raise UnstorableError(f"a {type(value).__name__}")
    if isinstance(value, Enum):
        return _plain(value.value, exact)
    if isinstance(value, dict):
        return {_plain(key, exact): _plain(inner, exact) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner, exact) for inner in value]
    for base in (str, float):  # such as lxml's strings and NumPy's numbers
        if isinstance(value, base):
            return base(value)
    for tag, (kind, write, _) in enumerate(_KINDS):
        if isinstance(value, kind):
            return Ext(tag, pack_value(write(value), exact=exact))
    if ItemAdapter.is_item(value):
        parts = [type(value).__module__, type(value).__qualname__, dict(ItemAdapter(value))]
        return Ext(_ITEM, pack_value(parts, exact=exact))
    raise UnstorableError(f"a {type(value).__name__}")


def _would_change(value: Any) -> bool:
    if isinstance(value, dict | list | tuple | set):
        return type(value) not in (dict, list, tuple, set)
    if ItemAdapter.is_item(value) and not isinstance(value, Mapping):  # only its fields are kept
        has_more = getattr(value, "__dict__", {}).keys() - ItemAdapter(value).keys()
        return bool(has_more) or hasattr(value, "__pydantic_fields_set__")
    return isinstance(value, Enum)


def _item(module: str, name: str, fields: dict[str, Any]) -> Any:
    """Without calling the class, whose own code has shaped these values already."""
    cls: Any = sys.modules.get(module)
    for part in name.split("."):
        cls = getattr(cls, "__dict__", {}).get(part)
    if not (isinstance(cls, type) and ItemAdapter.is_item_class(cls) and _knows(cls, fields)):
        return fields
    item: Any = object.__new__(cls)
    for field, value in ({"_values": fields} if issubclass(cls, Mapping) else fields).items():
        object.__setattr__(item, field, value)
    return item


def _knows(cls: type, fields: dict[str, Any]) -> bool:
    """The class may have changed since the item was stored."""
    declared = set(ItemAdapter.get_field_names_from_class(cls) or ())
    return fields.keys() <= declared if issubclass(cls, Mapping) else fields.keys() == declared
