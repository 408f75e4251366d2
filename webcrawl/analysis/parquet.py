"""Writes typed rows as Parquet. It needs the `parquet` extra."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, get_args

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.errors import UsageError

try:
    import pyarrow
    import pyarrow.parquet
except ImportError:
    raise UsageError("Parquet needs an extra: pip install 'webcrawl[parquet]'.") from None

_ROW_GROUP = 10_000
_TYPES = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64()}


def write_parquet(output: Output, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> None:
    schema = pyarrow.schema((f.encode_name, _arrow_type(f.type)) for f in msgspec.structs.fields(row_type))
    remaining = map(msgspec.structs.astuple, rows)
    with output.open() as file, pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, _ROW_GROUP)):
            writer.write_table(pyarrow.table(list(zip(*batch, strict=True)), schema=schema))


def _arrow_type(annotation: Any) -> Any:
    """Of `int` or `int | None`."""
    return _TYPES.get((get_args(annotation) or [annotation])[0], pyarrow.string())
