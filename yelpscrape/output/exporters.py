"""The file formats, as Scrapy exporters: feeds and `scrapy export` both write through them."""

import re
from collections.abc import Mapping
from typing import IO, Any

from itemadapter import ItemAdapter
from msgspec import json
from scrapy.exporters import BaseItemExporter, XmlItemExporter

from yelpscrape.output.table import cells, csv_header, csv_line, titles, without_controls

type Record = Mapping[str, object]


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
