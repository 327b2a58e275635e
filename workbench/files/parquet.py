"""Rows from a Parquet file."""

from pathlib import Path

from workbench.core.errors import Place
from workbench.files.text import LARGEST_FILE, read_bytes
from workbench.util.values import Json


def parquet_records(path: Path, named_at: Place) -> list[Json]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pyarrow.BufferReader(read_bytes(path, named_at)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > LARGEST_FILE:
            raise named_at.error(f"{path} unpacks to over {LARGEST_FILE // 2**20} MB. Split it.")
        table = file.read([n for n in file.schema_arrow.names if not n.startswith("__index_level")])
    except (pyarrow.ArrowException, OSError) as error:
        raise Place(str(path)).error(
            f"this is not a Parquet file that can be read ({error}). Write or download it again."
        ) from None
    records = table.to_pylist(maps_as_pydicts="strict")
    for name in table.column_names:
        # pandas stores whole numbers with a gap among them as floats, whose 7 would read as 7.0.
        known = [record[name] for record in records if record[name] is not None]
        if len(known) < len(records) and all(
            isinstance(v, float) and v.is_integer() for v in known
        ):
            for record in records:
                record[name] = None if record[name] is None else int(record[name])
    return list(records)
