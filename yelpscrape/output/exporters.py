"""The file formats, as Scrapy exporters: feeds and `scrapy export` both write through them."""

import re
import shutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from itemadapter import ItemAdapter
from msgspec import json
from scrapy.exporters import BaseItemExporter, XmlItemExporter

from yelpscrape.errors import UserError
from yelpscrape.output.table import TIMES, cells, csv_header, csv_line, titles, without_controls
from yelpscrape.utils.text import counted

Record = Mapping[str, object]

MOST_XLSX_ROWS = 1_048_575
MOST_CELL = 32_767
CUT_MARK = "[cut]"
WIDTHS = {
    **dict.fromkeys(("id", "business_id", "alias", "street", "neighborhoods"), 26),
    **dict.fromkeys(("name", "categories", "url", "website", "menu_url", "image_url"), 34),
    **dict.fromkeys(("hours", "attributes", "text", "reply_text"), 50),
    **dict.fromkeys(("phone", "city", "timezone", "place", *TIMES), 19),
}


class Exporter(BaseItemExporter):
    def __init__(self, file: IO[bytes], delimiter: str = ",", **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self.file, self.delimiter = file, delimiter
        self.columns = titles(self.fields_to_export)

    @property
    def notes(self) -> list[str]:
        """What the user must be told of the file."""
        return []

    def export_item(self, item: object) -> None:
        # A user's pipeline may have turned the record into an item of another kind.
        self.write(item if isinstance(item, dict) else ItemAdapter(item).asdict())

    def write(self, item: Record) -> None:
        raise NotImplementedError


class JsonLinesExporter(Exporter):
    def write(self, item: Record) -> None:
        self.file.write(self._encode(self._chosen(item)) + b"\n")

    def _chosen(self, item: Record) -> Record:
        if not self.fields_to_export:
            return item
        return {title: item.get(name) for name, title in self.columns.items()}

    def _encode(self, value: Record) -> bytes:
        # Escaped like the lower control codes, so that the file is safe to print.
        return json.encode(value).replace(b"\xc2\x9b", b"\\u009b").replace(b"\xc2\x9d", b"\\u009d")


class JsonExporter(JsonLinesExporter):
    opening, closing = b"[", b"\n]\n"
    _separator = b"\n"

    def start_exporting(self) -> None:
        self.file.write(self.opening)

    def write(self, item: Record) -> None:
        text = self._encode(self._chosen(item))
        self.file.write(
            self._separator + (json.format(text, indent=self.indent) if self.indent else text)
        )
        self._separator = b",\n"

    def finish_exporting(self) -> None:
        self.file.write(self.closing)


class GeoJsonExporter(JsonExporter):
    opening, closing = b'{"type":"FeatureCollection","features":[', b"\n]}\n"

    def _chosen(self, item: Record) -> Record:
        point = [item.get("longitude"), item.get("latitude")]
        geometry = None if None in point else {"type": "Point", "coordinates": point}
        return {
            "type": "Feature",
            "id": item.get("id"),
            "geometry": geometry,
            "properties": super()._chosen(item),
        }


class XmlExporter(XmlItemExporter):
    """Scrapy's, which would write None as text, and characters that XML forbids."""

    def export_item(self, item: object) -> None:
        super().export_item(_for_xml(ItemAdapter(item).asdict()))


def _for_xml(value: object) -> object:
    if isinstance(value, dict):
        return {re.sub(r"^(?=\d)", "_", name): _for_xml(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_for_xml(each) for each in value]
    return without_controls(value) if isinstance(value, str) else "" if value is None else value


class CsvExporter(Exporter):
    def start_exporting(self) -> None:
        self.file.write(csv_header(self.columns, self.delimiter))

    def write(self, item: Record) -> None:
        self.file.write(csv_line(cells(item, self.columns), self.delimiter))


class XlsxExporter(Exporter):
    def start_exporting(self) -> None:
        import xlsxwriter

        # Rows go to a scratch file as they come, so memory stays flat.
        self._scratch = TemporaryDirectory()
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "remove_timezone": True}
        self._book = xlsxwriter.Workbook(f"{self._scratch.name}/book.xlsx", options)
        self._sheet = self._book.add_worksheet("Yelp")
        self._text = self._book.add_format({"num_format": "@"})
        self._time = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._row = self._cut = 0

    @property
    def notes(self) -> list[str]:
        cut = f"{counted(self._cut, 'text')} had to be cut to a cell's {MOST_CELL:,} characters"
        return [f"{cut}, and marked {CUT_MARK}; other formats have it all"] if self._cut else []

    def _write_header(self) -> None:
        heading = self._book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
        for column, (name, title) in enumerate(self.columns.items()):
            self._sheet.set_column(column, column, WIDTHS.get(name, len(title) + 4))
            self._sheet.write_string(0, column, title, heading)
        self._sheet.freeze_panes(1, 0)

    def write(self, item: Record) -> None:
        if not self._row:
            # As in Scrapy's own formats, the first item gives the columns.
            self.columns = titles(self.fields_to_export or list(item))
            self._write_header()
        row = self._row = self._row + 1
        if row > MOST_XLSX_ROWS:
            raise UserError(f"a sheet holds {MOST_XLSX_ROWS:,} rows: export fewer, or use .csv")
        sheet = self._sheet
        for column, (name, value) in enumerate(
            zip(self.columns, cells(item, self.columns), strict=True)
        ):
            if value is None or value == "":
                continue
            if name in TIMES:
                sheet.write_datetime(row, column, datetime.fromisoformat(value), self._time)
            elif isinstance(value, str):
                self._write_text(row, column, value)
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float):
                sheet.write_number(row, column, value)
            else:
                self._write_text(row, column, str(value))

    def _write_text(self, row: int, column: int, text: str) -> None:
        # Excel counts an emoji as two characters.
        if 2 * len(text) > MOST_CELL and len(units := text.encode("utf-16-le")) > 2 * MOST_CELL:
            text = units[: 2 * (MOST_CELL - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK
            self._cut += 1
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], self._text)
        else:
            self._sheet.write_string(row, column, text, self._text)

    def finish_exporting(self) -> None:
        if not self._row:
            self._write_header()
        self._sheet.autofilter(0, 0, self._row, len(self.columns) - 1)
        with self._scratch:
            self._book.close()
            with Path(self._book.filename).open("rb") as book:
                shutil.copyfileobj(book, self.file)
