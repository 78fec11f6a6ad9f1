"""`scrapy export`: stored records into one file."""

from collections.abc import Callable
from pathlib import Path

from yelpscrape.errors import UserError
from yelpscrape.items import REVIEW_FIELDS
from yelpscrape.output import exporters
from yelpscrape.output.selection import Selection
from yelpscrape.utils.files import whole_file

FORMATS: dict[str, Callable[..., exporters.Exporter]] = {
    ".xlsx": exporters.XlsxExporter,
    ".csv": exporters.CsvExporter,
    ".json": exporters.JsonExporter,
    ".jsonl": exporters.JsonLinesExporter,
    ".geojson": exporters.GeoJsonExporter,
}


def export(selection: Selection, path: Path, *, reviews: bool) -> tuple[int, list[str]]:
    """Returns how many were written, and notes on the file."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise UserError(f"can't tell the format of {path}: end its name in {', '.join(FORMATS)}")
    if reviews and suffix == ".geojson":
        raise UserError("reviews have no position: export them to another format")
    written = 0
    with whole_file(path) as file:
        exporter = FORMATS[suffix](file, fields_to_export=REVIEW_FIELDS if reviews else None)
        exporter.start_exporting()
        for record in selection.reviews() if reviews else selection.businesses():
            exporter.export_item(record)
            written += 1
        if not written and path.exists():
            raise UserError(
                f"nothing to export from {selection.store.description}: {path} was left as it was"
            )
        exporter.finish_exporting()
    return written, exporter.notes
