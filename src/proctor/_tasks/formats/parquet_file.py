"""Reading the rows of a Parquet file, a few at a time."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from proctor._core.errors import InputError, missing_extra
from proctor._tasks import limits
from proctor._tasks.formats.values import Row

_ROWS_AT_ONCE = 8


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def parquet_rows(path: Path) -> Iterator[Row]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", "A Parquet file") from None
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=limits.MB, pre_buffer=False) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > limits.FILE_BYTES:
                limit = f"the limit of {limits.FILE_BYTES // limits.MB:,} MB"
                raise InputError(f"{path} expands past {limit}.")
            batches = file.iter_batches(_ROWS_AT_ONCE, use_threads=False)
            for number, row in enumerate((row for each in batches for row in each.to_pylist()), 1):
                dates = {k: v.isoformat() for k, v in row.items() if isinstance(v, date)}
                yield Row(f"{path}, row {number}", row | dates)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None
