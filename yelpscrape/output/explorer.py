"""The data that the report's script reads."""

import base64
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

from isal import igzip
from msgspec import json

from yelpscrape.items import Category
from yelpscrape.output.selection import BUSINESS_COLUMNS, Record
from yelpscrape.output.table import cells
from yelpscrape.places.geometry import Box, Circle, position
from yelpscrape.runs.report import Report
from yelpscrape.store.store import batches

CHUNK_SIZE = 250
# What the filters, the table and the map need of every business.
PLAIN_COLUMNS = """name rating review_count price street city postal_code phone website status
    is_in_run""".split()
# A town is framed if a square of this many degrees holds this share of its search's businesses.
FRAME_GRID, FRAMED_SHARE, FEWEST_FRAMED = 0.25, 0.005, 3
MARGIN = 0.002


def columns_of(records: Sequence[Record]) -> dict[str, list[object]]:
    columns = {name: [record[name] for record in records] for name in PLAIN_COLUMNS}
    kinds = (cast(list[Category], record["categories"] or []) for record in records)
    columns["categories"] = [[category["title"] for category in each] for each in kinds]
    columns["neighborhoods"] = [record["neighborhoods"] or [] for record in records]
    spots = [position(record) for record in records]
    for axis, name in enumerate(("latitude", "longitude")):
        columns[name] = [spot and round(spot[axis], 5) for spot in spots]
    return columns


def packed(records: Sequence[Record]) -> list[str]:
    """The full records, as the cells of a spreadsheet."""
    chunks = (
        [cells(record, BUSINESS_COLUMNS) for record in batch]
        for batch in batches(records, CHUNK_SIZE)
    )
    return [base64.b64encode(igzip.compress(json.encode(chunk))).decode() for chunk in chunks]


def cells_of(report: Report) -> list[dict[str, object]]:
    drawn: list[dict[str, object]] = []
    for search in report.searches:
        for cell in search.cells:
            area = cell.area
            if isinstance(area, Circle) and search.square:
                area = area._replace(radius=round(area.radius * search.square)).bounds
            drawn.append(
                area.bounds._asdict() | {"state": cell.state, "is_round": isinstance(area, Circle)}
            )
    return drawn


def frame_of(records: Sequence[Record], report: Report) -> Box | None:
    """Around every town. A few far-off businesses would shrink those to dots, so are left out."""
    grids: defaultdict[object, Counter[tuple[float, float]]] = defaultdict(Counter)
    placed = []
    for record in records:
        if spot := position(record):
            square = spot.latitude // FRAME_GRID, spot.longitude // FRAME_GRID
            grids[record["place"]][square] += 1
            placed.append((spot, record["place"], square))
    least = {
        place: min(max(FEWEST_FRAMED, FRAMED_SHARE * grid.total()), max(grid.values()))
        for place, grid in grids.items()
    }
    spots = [spot for spot, place, square in placed if grids[place][square] >= least[place]]
    boxes = [search.area.area.bounds for search in report.searches if search.area and search.cells]
    corners: Sequence[tuple[float, float]] = spots or [
        corner for box in boxes for corner in ((box.south, box.west), (box.north, box.east))
    ]
    if not corners:
        return None
    latitudes, longitudes = zip(*corners, strict=True)
    return Box(
        min(longitudes) - MARGIN,
        min(latitudes) - MARGIN,
        max(longitudes) + MARGIN,
        max(latitudes) + MARGIN,
    )
