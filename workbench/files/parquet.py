"""Rows from a Parquet file."""

from pathlib import Path

from workbench.core.errors import Place
from workbench.files.text import LARGEST_FILE, read_bytes, too_large_unpacked
from workbench.util.values import Json

_PANDAS_INDEX = "__index_level"  # how the name of a column starts that holds an unnamed index


def parquet_records(path: Path, named_at: Place) -> list[Json]:
    """The rows of a Parquet file. `named_at` is where the user wrote its path."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pyarrow.BufferReader(read_bytes(path, named_at)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > LARGEST_FILE:
            raise too_large_unpacked(path, named_at)
        columns = [name for name in file.schema_arrow.names if not name.startswith(_PANDAS_INDEX)]
        table = file.read(columns)
    except (pyarrow.ArrowException, OSError) as error:
        raise Place(str(path)).error(
            f"this is not a Parquet file that can be read ({error}). Write or download it again."
        ) from None
    records: list[Json] = table.to_pylist(maps_as_pydicts="strict")
    for column in table.column_names:
        _restore_integers(records, column)
    return records


def _restore_integers(records: list[Json], column: str) -> None:
    """Undo how pandas stores whole numbers with a gap among them: as floats, where 7 is 7.0."""
    filled = [record for record in records if record[column] is not None]
    has_gap = len(filled) < len(records)
    if has_gap and all(_is_whole_float(record[column]) for record in filled):
        for record in filled:
            record[column] = int(record[column])


def _is_whole_float(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()
