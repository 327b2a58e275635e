"""Rows from a file of any supported kind, from a list, or from a DataFrame."""

import io
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from workbench.core.errors import Place
from workbench.files.delimited import delimited_rows
from workbench.files.nesting import lists_of_rows
from workbench.files.parquet import parquet_records
from workbench.files.rows import Row
from workbench.files.text import read_text
from workbench.files.workbook import WORKBOOK_SUFFIXES, workbook_rows
from workbench.files.yaml_tree import parse_yaml
from workbench.util.values import (
    DEEPEST,
    TOO_DEEP,
    Json,
    Number,
    encodable,
    is_blank,
    quote,
    too_deep,
)

Reader = Callable[[str, Collection[str], Place], Iterable[Row]]


def read_rows(
    source: object,
    folder: Path,
    wanted: Collection[str],
    place: Place,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterable[Row]:
    """`wanted` holds the folded names of likely columns, by which a header is recognised."""
    if isinstance(source, str | Path):
        path = folder / Path(source).expanduser()
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return workbook_rows(path, sheet, wanted, place)
        if path.suffix.lower() == ".parquet":
            return _listed_rows(parquet_records(path, place), Place(str(path)))
        reader = _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)
        if reader is None:
            raise place.error(
                f"{path} is not a table. Use one of: .xlsx, .parquet, {', '.join(_READERS)}."
            )
        return reader(read_text(path, place, encoding), wanted, Place(str(path)))
    if hasattr(source, "convert_dtypes"):
        return _frame_rows(source, place)
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise place.error(f"expected a list or a file's path, not {quote(source)}.")
    return _listed_rows(source, place)


def _listed_rows(items: Iterable[object], place: Place) -> Iterator[Row]:
    for index, item in enumerate(items):
        yield from _row(item, place.at(items, index))


def _row(item: object, place: Place) -> Iterator[Row]:
    if isinstance(item, str):
        item = {"input": item}
    if item is not None and not isinstance(item, Mapping):
        raise place.error(f"expected named fields such as `input`, not {quote(item)}.")
    if item:
        if any(isinstance(value, dict | list) and too_deep(value) for value in item.values()):
            raise place.error(TOO_DEEP)
        # NaN, as in a DataFrame's records, is the one value that differs from itself.
        yield Row(
            {str(k): None if isinstance(v, float) and v != v else v for k, v in item.items()}, place
        )


def _frame_rows(frame: Any, place: Place) -> Iterator[Row]:
    if frame.ndim == 1:
        frame = frame.to_frame("input")
    if any(frame.index.names) and set(frame.index.names).isdisjoint(frame.columns):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise place.error(f"two columns are named {repeated!r}. Rename or remove one.")
    # A column of whole numbers with a gap in it is floats, whose 7 would read as 7.0.
    values = frame.convert_dtypes().astype(object).where(frame.notna(), None)
    for index, record in enumerate(values.to_dict("records")):
        fields = {str(k): v.tolist() if hasattr(v, "tolist") else v for k, v in record.items()}
        if not all(map(is_blank, fields.values())):
            yield Row(fields, place.at(frame, index))


def parse_json(text: str, place: Place) -> Any:
    def pairs(items: list[tuple[str, Any]]) -> Json:
        fields = {k: encodable(v) if isinstance(v, str) else v for k, v in items}
        if len(fields) < len(items):
            keys = [key for key, _ in items]
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise ValueError(f"the key {repeated!r} is there twice")
        return fields

    try:
        data = json.loads(
            text, parse_float=Number, parse_constant=lambda _: None, object_pairs_hook=pairs
        )
    except json.JSONDecodeError as error:
        fix = "Each line holds one whole object. " if place.line else ""
        raise place._replace(line=place.line or error.lineno).error(
            f"this is not valid JSON: {error.msg} at column {error.colno}. {fix}"
            "Keys and text go in double quotes, and no comma comes before a closing bracket."
        ) from None
    except ValueError as error:
        raise place.error(f"this JSON cannot be read: {error}.") from None
    except RecursionError:
        raise place.error(TOO_DEEP) from None
    if text.count("[") + text.count("{") > DEEPEST and too_deep(data):
        raise place.error(TOO_DEEP)
    return data


def _jsonl_rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            here = Place(place.file, number)
            yield from _row(parse_json(line, here), here)


def _document_rows(parse: Callable[[str, Place], Any]) -> Reader:
    def rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
        document = parse(text, place) if text.strip() else []
        if isinstance(document, Mapping):  # as in {"cases": [...]}
            lists = [v for v in document.values() if isinstance(v, list)]
            lists = [v for v in lists if v and isinstance(v[0], Mapping)]
            if len(lists) > 1 and "input" not in document:
                names = ", ".join(lists_of_rows(document))
                raise place.error(f"it holds several lists ({names}). Give each its own file.")
            document = lists[0] if len(lists) == 1 and "input" not in document else document
        if not isinstance(document, list | None):
            raise place.error('expected a list, as in [{"input": "..."}, {"input": "..."}].')
        return _listed_rows(document or [], place)

    return rows


def holds_json_lines(name: str, text: str) -> bool:
    """Whether a file has a row on each line, and is not one document. Its name can mislead."""
    lines = (line.strip() for line in io.StringIO(text))
    first, *others = [*islice((line for line in lines if line and line[0] != "#"), 2)] or [""]
    if first.startswith("[") or first == "{":
        return False
    if not name.lower().removesuffix(".gz").endswith(".json"):
        return True
    with suppress(ValueError, RecursionError):
        row = json.loads(first)
        if isinstance(row, dict):  # a lone object may also wrap the rows, or hold columns
            return bool(others) or any(
                isinstance(row.get(key), str) for key in ("input", "question")
            )
    return False


def _json_rows(text: str, wanted: Collection[str], place: Place) -> Iterable[Row]:
    read = _jsonl_rows if holds_json_lines(place.file, text) else _document_rows(parse_json)
    return read(text, wanted, place)


JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_READERS: dict[str, Reader] = {
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".txt": delimited_rows,  # what Excel calls "Unicode Text"
    **dict.fromkeys(JSON_SUFFIXES, _json_rows),
    ".yaml": _document_rows(parse_yaml),
    ".yml": _document_rows(parse_yaml),
}
_PLAIN = [suffix for suffix in _READERS if suffix != ".txt"]
TABLE_SUFFIXES = (*_PLAIN, *(f"{s}.gz" for s in _PLAIN), *WORKBOOK_SUFFIXES, ".parquet")
