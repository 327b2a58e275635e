"""Tells which exporter wrote a file, by the shape of what it holds."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from workbench.core.errors import InputError, Place
from workbench.files.delimited import delimited_rows
from workbench.files.text import read_bytes, read_text
from workbench.traces import langfuse, langsmith, otel
from workbench.traces.json_stream import JsonItem, JsonStream, TornText
from workbench.traces.records import Record
from workbench.util.values import Json, fold

RecordReader = Callable[[Json], Iterator[Record]]

_FORMATS: list[tuple[Callable[[Json], bool], RecordReader]] = [
    (otel.is_otlp_span, otel.otlp_span),
    (otel.is_jaeger_span, otel.jaeger_span),
    (otel.is_sdk_span, otel.sdk_span),
    (otel.is_otlp_log, otel.otlp_log),
    (otel.is_sdk_log, otel.sdk_log),
    (langsmith.is_run, langsmith.run),
    (langfuse.is_observation, langfuse.observation),
    (langfuse.is_score, langfuse.score),
    (langfuse.is_summary, langfuse.summary),
]
_DELIMITED = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson", ".log", ".txt", ".out", "")
_HEADER_NAMES = ("id", "traceid", "trace_id", "type", "run_type", "timestamp", "input", "inputs")
_SAMPLE_ITEMS = 20
_SAMPLE_LENGTH = 2**16  # characters in which a table's header is looked for


def reader_of(item: Json) -> RecordReader | None:
    for is_of_format, reader in _FORMATS:
        if is_of_format(item):
            return reader
    return None


def _may_hold_traces(path: Path) -> bool:
    return path.is_file() and _suffix(path) in (*_DELIMITED, *_JSON)


def trace_files(path: Path) -> list[Path]:
    """List the trace files that a path names: itself, or those in it if it is a folder."""
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if is_trace_file(file)]


def is_trace_file(path: Path) -> bool:
    """Tell by its first items whether a file holds traces, rather than a table or a log."""
    if not _may_hold_traces(path):
        return False
    with suppress(InputError, OSError, EOFError, zlib.error):
        if _suffix(path) in _DELIMITED and not _has_trace_columns(path):
            return False
        with closing(items_in(path)) as items:
            sample = islice(items, _SAMPLE_ITEMS)
            return any(isinstance(item, JsonItem) and reader_of(item.keys) for item in sample)
    return False


def items_in(path: Path) -> Generator[JsonItem | TornText, None, None]:
    """Yield the objects or the rows of a file. Raises InputError if it cannot be opened."""
    place = Place(str(path))
    if _suffix(path) in _DELIMITED:
        for row in delimited_rows(read_text(path, Place()), _HEADER_NAMES, place):
            yield JsonItem(row.fields)
        return
    if not path.is_file():
        read_bytes(path, Place())  # which says what is wrong with the path
    try:
        with _opened(path, errors="strict") as file:
            yield from JsonStream(file)
    except UnicodeError:
        raise place.error("this is not text in UTF-8. Export the traces as JSON or CSV.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise place.error(f"this cannot be read ({error}). Export or download it again.") from None


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _has_trace_columns(path: Path) -> bool:
    """Look for their names, which spares reading most tables twice."""
    with _opened(path, errors="replace") as file:
        start = fold(file.read(_SAMPLE_LENGTH)).replace("_", "")
    return any(name in start for name in ("traceid", "runtype", "projectid", "bookmarked"))


def _opened(path: Path, errors: str) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return opener(path, "rt", encoding="utf-16" if is_utf16 else "utf-8-sig", errors=errors)
