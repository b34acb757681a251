"""Reads rows from users' files: CSV as spreadsheets save it, JSON, JSON Lines and Parquet."""

import csv
import gzip
import io
import json
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError

from arena.errors import UserError
from arena.files.toml import read_text
from arena.ids import check_name

MAX_BYTES = 256 * 2**20
TITLE_LINES = 20  # the header must be within this many lines of the top
Record = dict[str, Any]
_strip_id = BeforeValidator(lambda id: str(id).strip() if type(id) in (str, int) else id)
Id = Annotated[str, _strip_id, AfterValidator(check_name)]
M = TypeVar("M", bound=BaseModel)


def keyword(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def read_rows(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), text: str | None = None
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each CSV row's line number and the named cells. The header shows which delimiter is used."""
    text = read_text(path, MAX_BYTES) if text is None else text
    csv.field_size_limit(MAX_BYTES)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        titles = ([*map(keyword, row)] for row in islice(reader, TITLE_LINES))
        header = next((row for row in titles if {*required} <= {*row}), None)
        if header is None:
            continue
        if twice := [name for name in required if header.count(name) > 1]:
            raise UserError(f"{path}:{reader.line_num}: two columns are called {twice[0]}. Remove one.")
        width, line = len(header), reader.line_num + 1
        columns = [header.index(name) if name in header else width for name in (*required, *optional)]
        pick = itemgetter(*columns)
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                hint = f"Quote any text with {delimiter!r} in it."
                raise UserError(f"{path}:{line}: more cells than the header has. {hint}")
            if "".join(row).strip():
                yield line, pick(row + [""] * (width + 1 - len(row)))
            line = reader.line_num + 1
        return
    raise UserError(f"{path}: no header found. The first line must name the columns {', '.join(required)}.")


def read_values(
    path: Path, key: str, max_bytes: int = 0, columns: Sequence[str] = ()
) -> Iterator[tuple[str, object]]:
    """Yields each row with its place in the file. In a dict of records, each key is stored as `key`.

    If `columns` are named, the others may be left out.
    """
    data = _read(path, max_bytes or MAX_BYTES)
    return _parquet(path, data, columns) if data.startswith(b"PAR1") else _json(path, data, key)


def require_record(place: str, row: object) -> Record:
    if not isinstance(row, dict):
        raise UserError(f'{place}: each row must be one JSON object, such as {{"task_id": "a-task", …}}.')
    return row


def read_distinct(path: Path, model: type[M], key: str, max_bytes: int = 0) -> list[M]:
    """Reads and validates the records. A row may be repeated, but different rows can't share an id."""
    found: dict[str, tuple[str, M]] = {}
    for place, value in read_values(path, key, max_bytes):
        try:
            row = model.model_validate(require_record(place, value))
        except ValidationError as error:
            raise UserError(f"{place}: {describe_fault(error)}") from None
        first, other = found.setdefault(getattr(row, key), (place, row))
        if other != row:
            raise UserError(f"{place}: {getattr(row, key)} is also at {first}, and differs. Remove one.")
    if not found:
        raise UserError(f"{path}: there are no rows in it.")
    return [row for _, row in found.values()]


def describe_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    problem = "this field is missing" if fault["type"] == "missing" else fault["msg"].rstrip(".")
    return ": ".join([*map(str, fault["loc"][:1]), f"{problem.removeprefix('Value error, ')}."])


def _read(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            is_gzip = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if is_gzip else file).read(max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path}: the gzip file is damaged. Download it again.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise UserError(f"{path}: the file is larger than the limit of {max_bytes // 2**20} MiB.")
    return data


def _parquet(path: Path, data: bytes, columns: Sequence[str]) -> Iterator[tuple[str, object]]:
    import polars as pl

    try:
        table = pl.read_parquet(
            data, columns=[c for c in pl.read_parquet_schema(data) if c in columns] or None
        )
        yield from ((f"{path}: row {n}", row) for n, row in enumerate(table.to_dicts(), 1))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise UserError(f"{path}: the Parquet file is damaged. Download it again.") from None


def _json(path: Path, data: bytes, key: str) -> Iterator[tuple[str, object]]:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise UserError(f"{path}: the file is not UTF-8. Save it with that encoding.") from None
    first = text.lstrip().partition("\n")[0].strip()
    if first.startswith("[") or (first.startswith("{") and first.endswith(("{", ","))):
        documents = [(1, text)]
    else:
        documents = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for line, document in documents:
        value = _parse(path, line, document)
        if isinstance(value, list):
            yield from ((f"{path}: row {number}", row) for number, row in enumerate(value, 1))
        elif isinstance(value, dict) and value and all(isinstance(row, dict) for row in value.values()):
            yield from ((f"{path}: {id:.80}", {key: id, **row}) for id, row in value.items())
        else:
            yield f"{path}:{line}", value


def _parse(path: Path, line: int, text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except (ValueError, RecursionError):
        problem = "a number is too long, or the nesting too deep"
    raise UserError(f"{path}:{line}: not valid JSON: {problem}. Give one object a line, or one list of them.")


def read_number(place: str, cell: str) -> float:
    """Reads a number with a decimal point or a decimal comma, unless the comma could mark thousands."""
    text = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", cell.strip().replace("−", "-"))
    if grouped := re.fullmatch(r"-?\d{1,3}([,.])\d{3}(?:\1\d{3})*(?!\1)[,.]\d+", text):
        text = text.replace(grouped[1], "")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise UserError(
            f"{place}: the comma in {text} could mark decimals or thousands. Use a point, or none."
        )
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    raise UserError(f"{place}: {cell!r:.40} is not a number. Write one such as 1234.5.")
