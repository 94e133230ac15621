"""`map`: the places that players went through, from the previews in an output folder."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playlens.base import progress
from playlens.base.errors import PlaylensError, collecting
from playlens.base.files import locked, prepare_file, write_file, write_keeping_edits
from playlens.base.types import SMALL_PIXELS, WHOLE_FRAME, Array, PathLike
from playlens.footage.contents import content_digest
from playlens.footage.images import jpeg_of
from playlens.footage.options import ReadOptions
from playlens.pipeline.core import read_through
from playlens.pipeline.evidence import Footage
from playlens.pipeline.route_stage import RouteStage, route_of
from playlens.places import routes
from playlens.places.routes import Route
from playlens.reporting.map_page import MOST_LISTED, map_page
from playlens.reporting.pages import is_our_page
from playlens.reporting.writers import table
from playlens.results.game_map import Place, Visit, tallied
from playlens.results.result import Result, results_in
from playlens.results.stored import MAP_FILE, PLACES_FILE, PREVIEW_FILE
from playlens.results.summary import last_run


@dataclass(frozen=True)
class GameMap:
    """`table` has the `visits`."""

    page: Path
    table: Path
    places: list[Place]
    visits: list[Visit]
    failures: list[str]


def map(folder: PathLike = "playlens-out") -> GameMap:
    """Draw the places of all the recordings in `folder`, which `analyze` wrote.

    It needs no recording, no normal model and no download.
    """
    folder, failures = Path(folder), list[str]()
    stored = results_in(folder, failures)
    if stored:
        prepare_file(folder / MAP_FILE, "a page", is_our_page)
    results = {path.relative_to(folder).as_posix(): own for path, own in stored.items()}
    taken: dict[str, Route] = {}
    for name in progress.track(list(results), "Following the players"):
        with collecting(failures):
            taken[name] = _route(folder / name / PREVIEW_FILE, results[name])
    if not taken:
        missing = f"{folder}: holds no results; give the folder that `playlens analyze` wrote"
        raise PlaylensError("\n".join(failures) or missing)
    visits, views = _visits(taken, results)
    places = tallied(results, visits, last_run(folder, results))
    pictures = _pictures(folder, results, views[:MOST_LISTED])
    rows = [visit for own in visits.values() for visit in own]
    with locked(folder / MAP_FILE):
        write_keeping_edits(folder / PLACES_FILE, table(Visit._fields, rows))
        write_file(folder / MAP_FILE, map_page(places, pictures, results, visits))
    return GameMap(folder / MAP_FILE, folder / PLACES_FILE, places, rows, failures)


def _route(preview: Path, result: Result) -> Route:
    options, stage = ReadOptions(crop=WHOLE_FRAME), RouteStage()
    coverage, arrays = read_through(preview, content_digest(preview), options, [stage])
    if coverage.damage:
        raise PlaylensError(
            f"{preview}: {coverage.damage[0]}; delete its folder, and analyze again"
        )
    route = route_of(arrays[stage.name], result.seconds)
    return route._replace(times=route.times + result.start)


def _in_the_world(route: Route, result: Result) -> Array:
    modeless = np.ones(len(route.times), bool)
    for span in result.modes:
        modeless[slice(*np.searchsorted(route.times, (span.start, span.end)))] = False
    return ~routes.menus(route, modeless)


def _visits(
    taken: Mapping[str, Route], results: Mapping[str, Result]
) -> tuple[dict[str, list[Visit]], list[tuple[str, float]]]:
    """By recording; and for each place, the recording and the time of its picture."""
    playing = [_in_the_world(route, results[name]) for name, route in taken.items()]
    kept = np.concatenate(playing)
    times, outlines, cuts = (np.concatenate(own) for own in zip(*taken.values(), strict=True))
    owners = np.repeat(np.arange(len(taken)), [len(own) for own in playing])
    shots = np.cumsum(cuts | ~kept | (np.diff(owners, prepend=-1) > 0))
    leaders = np.full(len(kept), -1)
    if kept.any():
        leaders[kept] = np.flatnonzero(kept)[routes.places_of(outlines[kept], shots[kept])]
    found, seconds = defaultdict[str, list[Visit]](list), Counter[int]()
    for number, (name, route) in enumerate(taken.items()):
        result, own = results[name], leaders[owners == number]
        edges = np.r_[route.times, result.duration].round(3).tolist()
        for first, end in routes.visits(own):
            found[name].append(Visit(result.source, edges[first], edges[end], int(own[first])))
            seconds[int(own[first])] += end - first
    ranks = {leader: rank for rank, (leader, _) in enumerate(seconds.most_common(), start=1)}
    visits = {name: [v._replace(place=ranks[v.place]) for v in found[name]] for name in taken}
    names = list(taken)
    return visits, [(names[owners[leader]], float(times[leader])) for leader in ranks]


def _pictures(
    folder: Path, results: Mapping[str, Result], views: list[tuple[str, float]]
) -> list[bytes]:
    found = {}
    for name in {name for name, _ in views}:
        footage = Footage.of_preview(folder / name / PREVIEW_FILE, WHOLE_FRAME, results[name].start)
        for time, frame in footage.frames_at((t for own, t in views if own == name), "Picturing"):
            found[name, time] = jpeg_of(frame.picture(SMALL_PIXELS))
    return [found.get(view, b"") for view in views]
