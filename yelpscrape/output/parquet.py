"""Parquet, with real types. It needs the `parquet` extra."""

from datetime import datetime
from importlib.util import find_spec
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from msgspec import json

from yelpscrape.errors import UserError
from yelpscrape.items import BusinessRecord, ReviewRecord
from yelpscrape.output.exporters import Exporter, Record
from yelpscrape.output.table import TIMES

ROWS_IN_A_GROUP = 5_000
# Their values are of several types, so they are JSON text.
AS_JSON = ("attributes", "old", "new")


def _arrow_type(hint: Any) -> Any:
    import pyarrow as pa

    if type(None) in get_args(hint):
        return _arrow_type(get_args(hint)[0])
    if get_origin(hint) is list:
        return pa.list_(_arrow_type(get_args(hint)[0]))
    if is_typeddict(hint):
        return pa.struct({name: _arrow_type(each) for name, each in get_type_hints(hint).items()})
    plain = {
        bool: pa.bool_(),
        int: pa.int64(),
        float: pa.float64(),
        datetime: pa.timestamp("ms", "UTC"),
    }
    return plain.get(hint, pa.string())


class ParquetExporter(Exporter):
    def start_exporting(self) -> None:
        if not find_spec("pyarrow"):
            raise UserError("Parquet needs one more package: pip install pyarrow")
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        model = ReviewRecord if "reply_text" in self.columns else BusinessRecord
        hints = get_type_hints(model) | {"searches": list[str]} | dict.fromkeys(TIMES, datetime)
        self._schema = pa.schema(
            {title: _arrow_type(hints.get(name)) for name, title in self.columns.items()}
        )
        self._writer = ParquetWriter(self.file, self._schema)
        self._group: list[Record] = []

    def write(self, item: Record) -> None:
        self._group.append(item)
        if len(self._group) >= ROWS_IN_A_GROUP:
            self._flush()

    def finish_exporting(self) -> None:
        self._flush()
        self._writer.close()

    def _flush(self) -> None:
        import pyarrow as pa

        columns = [[_value(name, item.get(name)) for item in self._group] for name in self.columns]
        self._writer.write_table(pa.table(columns, schema=self._schema))
        self._group = []


def _value(name: str, value: object) -> object:
    if value is not None and name in TIMES:
        return datetime.fromisoformat(str(value))
    return json.encode(value).decode() if value is not None and name in AS_JSON else value
