"""Rows from a file of any supported kind, from a list, or from a DataFrame."""

import io
import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from workbench.core.errors import Place
from workbench.files.delimited import delimited_rows
from workbench.files.nesting import lists_of_rows
from workbench.files.parquet import parquet_records
from workbench.files.rows import Row, all_blank
from workbench.files.text import read_text
from workbench.files.workbook import WORKBOOK_SUFFIXES, workbook_rows
from workbench.files.yaml_tree import parse_yaml
from workbench.util.values import (
    DEEPEST,
    TOO_DEEP,
    Json,
    Number,
    encodable,
    quote,
    too_deep,
)

# A reader takes a text, the names of likely columns, and the place of the file.
Reader = Callable[[str, Collection[str], Place], Iterable[Row]]


def read_rows(
    source: object,
    folder: Path,
    wanted: Collection[str],
    place: Place,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterable[Row]:
    """The rows of a file, a DataFrame or a list. A file's path is relative to `folder`.

    `wanted` holds the folded names of likely columns, by which a header is recognised.
    `place` is where the user gave the source.
    """
    if isinstance(source, str | Path):
        path = folder / Path(source).expanduser()
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return workbook_rows(path, sheet, wanted=wanted, named_at=place)
        if path.suffix.lower() == ".parquet":
            return _listed_rows(parquet_records(path, place), Place(str(path)))
        unpacked_name = path.name.lower().removesuffix(".gz")
        reader = _READERS.get(Path(unpacked_name).suffix)
        if reader is None:
            raise place.error(
                f"{path} is not a table. Use one of: .xlsx, .parquet, {', '.join(_READERS)}."
            )
        return reader(read_text(path, place, encoding), wanted, Place(str(path)))
    if hasattr(source, "convert_dtypes"):  # a DataFrame or a Series
        return _frame_rows(source, place)
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise place.error(f"expected a list or a file's path, not {quote(source)}.")
    return _listed_rows(source, place)


def _listed_rows(items: Iterable[object], place: Place) -> Iterator[Row]:
    for index, item in enumerate(items):
        if row := _row_of(item, place.at(items, index)):
            yield row


def _row_of(item: object, place: Place) -> Row | None:
    """One item of a list as a row, or None if it is empty. A lone text is the `input`."""
    if item is None:
        return None
    if isinstance(item, str):
        item = {"input": item}
    if not isinstance(item, Mapping):
        raise place.error(f"expected named fields such as `input`, not {quote(item)}.")
    if not item:
        return None
    fields = {}
    for name, value in item.items():
        if isinstance(value, dict | list) and too_deep(value):
            raise place.error(TOO_DEEP)
        if isinstance(value, float) and math.isnan(value):  # a gap in a DataFrame's records
            value = None
        fields[str(name)] = value
    return Row(fields, place)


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
        fields = {str(name): _without_numpy(value) for name, value in record.items()}
        if not all_blank(fields.values()):
            yield Row(fields, place.at(frame, index))


def _without_numpy(value: Any) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value


def parse_json(text: str, place: Place) -> Any:
    """Parse JSON as a user typed it. Decimals keep their spelling, and NaN becomes None.

    A `place` that has a line says that the text is that one line of a file.
    """
    try:
        data = json.loads(
            text, parse_float=Number, parse_constant=lambda _: None, object_pairs_hook=_json_object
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
    bracket_count = text.count("[") + text.count("{")  # which is quicker than a walk of the data
    if bracket_count > DEEPEST and too_deep(data):
        raise place.error(TOO_DEEP)
    return data


def _json_object(pairs: list[tuple[str, Any]]) -> Json:
    """The fields of one JSON object. Raises ValueError for a key that is there twice."""
    fields = {}
    for key, value in pairs:
        fields[key] = encodable(value) if isinstance(value, str) else value
    if len(fields) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"the key {repeated!r} is there twice")
    return fields


def _json_rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
    if holds_json_lines(place.file, text):
        return _json_lines_rows(text, place)
    return _document_rows(text, place, parse=parse_json)


def _yaml_rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
    return _document_rows(text, place, parse=parse_yaml)


def _json_lines_rows(text: str, place: Place) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if _holds_data(line):
            here = Place(place.file, number)
            if row := _row_of(parse_json(line, here), here):
                yield row


def _holds_data(line: str) -> bool:
    """Whether a line is neither blank nor a comment."""
    return line.lstrip()[:1] not in ("", "#")


def _document_rows(text: str, place: Place, parse: Callable[[str, Place], Any]) -> Iterator[Row]:
    """The rows of a file that is one list, which may be wrapped as in `{"cases": [...]}`."""
    document = parse(text, place) if text.strip() else None
    if document is None:
        document = []
    if isinstance(document, Mapping) and "input" not in document:
        names = lists_of_rows(document)
        if len(names) > 1:
            raise place.error(
                f"it holds several lists ({', '.join(names)}). Give each its own file."
            )
        if names:
            document = document[names[0]]
    if not isinstance(document, list):
        raise place.error('expected a list, as in [{"input": "..."}, {"input": "..."}].')
    return _listed_rows(document, place)


def holds_json_lines(name: str, text: str) -> bool:
    """Whether a file has a row on each line, and is not one document. Its name can mislead."""
    lines = filter(_holds_data, io.StringIO(text))
    first_line = next(lines, "").strip()
    if first_line.startswith("[") or first_line == "{":
        return False
    if not name.lower().removesuffix(".gz").endswith(".json"):
        return True
    try:
        row = json.loads(first_line)
    except (ValueError, RecursionError):
        return False
    if not isinstance(row, dict):
        return False
    has_second_line = next(lines, None) is not None
    # A lone object may also wrap the rows, or hold columns.
    is_a_case = any(isinstance(row.get(key), str) for key in ("input", "question"))
    return has_second_line or is_a_case


JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_READERS: dict[str, Reader] = {
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".txt": delimited_rows,  # what Excel calls "Unicode Text"
    **dict.fromkeys(JSON_SUFFIXES, _json_rows),
    ".yaml": _yaml_rows,
    ".yml": _yaml_rows,
}
_TEXT_SUFFIXES = [suffix for suffix in _READERS if suffix != ".txt"]
_PACKED_SUFFIXES = [f"{suffix}.gz" for suffix in _TEXT_SUFFIXES]
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *_PACKED_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")
