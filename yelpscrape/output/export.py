"""Records into one file, in the format that its name says."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from yelpscrape.errors import UserError
from yelpscrape.output import exporters
from yelpscrape.output.parquet import ParquetExporter
from yelpscrape.output.xlsx import XlsxExporter
from yelpscrape.utils.files import whole_file
from yelpscrape.utils.text import counted

STANDARD_OUTPUT = "-"
FORMATS: dict[str, Callable[..., exporters.Exporter]] = {
    ".xlsx": XlsxExporter,
    ".csv": exporters.CsvExporter,
    ".json": exporters.JsonExporter,
    ".jsonl": exporters.JsonLinesExporter,
    ".geojson": exporters.GeoJsonExporter,
    ".parquet": ParquetExporter,
}


def export(
    records: Iterable[Mapping[str, object]],
    columns: Sequence[str],
    name: str,
    noun: str,
    *,
    if_none: str | None = None,
) -> None:
    """Says what it wrote. `if_none` is the error for when no record would replace a file."""
    path = Path(name).expanduser()
    suffix = ".jsonl" if name == STANDARD_OUTPUT else path.suffix.lower()
    if suffix not in FORMATS:
        raise UserError(f"can't tell the format of {path}: end its name in {', '.join(FORMATS)}")
    if suffix == ".geojson" and "latitude" not in columns:
        raise UserError(f"a {noun} has no position: export to another format")

    def write(file: IO[bytes]) -> tuple[int, list[str]]:
        exporter, written = FORMATS[suffix](file, fields_to_export=columns), 0
        exporter.start_exporting()
        for record in records:
            exporter.write(record)
            written += 1
        exporter.finish_exporting()
        return written, exporter.notes

    if name == STANDARD_OUTPUT:
        write(sys.stdout.buffer)
        return
    with whole_file(path) as file:
        written, notes = write(file)
        if if_none and not written and path.exists():
            raise UserError(f"{if_none}: {path} was left as it was")
    print(f"Wrote {counted(written, noun)} to {path}")
    for note in notes:
        print(f"Note: {note}")
