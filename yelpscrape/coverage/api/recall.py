"""Turning a finished cover into a map for the next run, and starting a cover from one."""

import numpy as np
import shapely

from yelpscrape.coverage.api.circles import CircleCover
from yelpscrape.coverage.api.density import Points
from yelpscrape.coverage.api.footprint import Floats, Footprint
from yelpscrape.coverage.api.growth import around_strays
from yelpscrape.coverage.api.refine import Refinery, surroundings
from yelpscrape.coverage.cutoff import ROWS_EACH
from yelpscrape.coverage.memory import MOST_REMEMBERED, PlaceMap
from yelpscrape.jobs.search import CAP
from yelpscrape.places.geometry import Circle
from yelpscrape.sources.api import PAGE_SIZE

# Just over 1, so that a remembered business counts as unseen until its ground is read.
REMEMBERED_WEIGHT = 1.02
MOST_GROWTH = 10
# After more growth than this, the earlier cells would be capped.
STILL_FITS = 1.08


def remember(cover: CircleCover, total: int) -> PlaceMap | None:
    density, ground = cover.density, cover.ground
    # Those that only an earlier map had are gone.
    seen = np.array([key in cover.witnesses.by_id for key in density.ids], dtype=bool)
    seen &= (density.weights == 1) | density.local
    if seen.sum() > MOST_REMEMBERED:
        return None
    points = density.points(seen)
    proven, membership = cover.claims.evidence.proven, cover.target.membership
    return PlaceMap(
        ids=points.ids.tolist(),
        positions=ground.degrees(points.positions)[:, ::-1].astype("<f4").tobytes(),
        reviews=points.reviews.astype("<f4").tobytes(),
        members=points.local.tobytes(),
        wanted=shapely.to_wkb(shapely.transform(ground.wanted, ground.degrees)),
        square=proven.square,
        scale=proven.scale,
        shown_between=cover.claims.shown_between,
        cells=[cell.circle for cell in cover.claims.cells],
        has_roaming=cover.pager.results.has_seen_no_storefront,
        total=total,
        kind=membership.kind if membership else None,
        is_mapped=cover.target.is_mapped,
        requests=cover.pager.requests - cover.earlier_requests + _skipped_by_name(cover, total),
    )


def _skipped_by_name(cover: CircleCover, total: int) -> int:
    """For a US place, a repeat reads only the first page of a capped search by name."""
    skips = cover.target.known and total >= CAP and not cover.pager.results.has_seen_no_storefront
    return CAP // PAGE_SIZE if skips else 0


def recall(cover: CircleCover, known: PlaceMap, total: int) -> None:
    """This guides where searches go. Only this run's answers mark ground as read."""
    ground = cover.ground
    points = Points(
        np.array(known.ids, dtype=object),
        ground.flat(np.frombuffer(known.positions, "<f4").reshape(-1, 2).astype(float)),
        np.frombuffer(known.reviews, "<f4").astype(float),
        np.frombuffer(known.members, bool),
    )
    growth = np.clip(total / max(known.total, 1), 1, MOST_GROWTH)
    cover.density.add(points, float(REMEMBERED_WEIGHT * growth))
    cover.remembers = True
    if cover.target.membership:
        wanted = shapely.transform(
            shapely.from_wkb(known.wanted), lambda xy: ground.flat(xy[:, ::-1])
        )
        ground.want(wanted.simplify(1).buffer(0))
        # The earlier run also found members off that ground, where its searches reached beyond it.
        ground.want(around_strays(ground, points.positions[points.local]))
    if known.shown_between:
        cover.claims.hope_for(Footprint(known.square, known.scale), known.shown_between)
        if known.square and growth < STILL_FITS and not cover.has_more_to_follow:
            cover.follow(_cells(cover, known, known.shown_between, points.positions))


def squares_of(cover: CircleCover, known: PlaceMap) -> Floats:
    """The bounds of the earlier run's cells."""
    footprint = Footprint(True, known.scale)
    return shapely.bounds([cover.ground.under(cell, footprint) for cell in known.cells])


def _cells(
    cover: CircleCover, known: PlaceMap, radii: tuple[float, float], positions: Floats
) -> list[Circle]:
    """The earlier run's cells, improved."""
    ground, scale = cover.ground, known.scale
    # The same cells may prove it a hair narrower this time.
    footprint = Footprint(True, scale * 0.997)
    squares = squares_of(cover, known)
    halves = radii[0] * scale / 2, radii[1] * scale
    rows_each = ROWS_EACH if cover.query.filters.min_reviews else 1
    made_up = surroundings(positions, squares)
    refinery = Refinery(ground.wanted, positions, made_up, halves, rows_each)
    return [
        ground.circle((each[:2] + each[2:]) / 2, (each[2] - each[0]) / 2, footprint)
        for each in refinery.refined(squares)
    ]
