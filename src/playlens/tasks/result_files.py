"""Writing one recording's folder."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

from playlens.base.errors import PlaylensError
from playlens.base.files import staged, unused, write_file, writing
from playlens.detectors.protocol import Verdict
from playlens.footage.reader import Reader
from playlens.pipeline.analyser import Analysis
from playlens.pipeline.evidence import Footage, fingerprint, write_evidence
from playlens.pipeline.side_by_side import write_baseline_media
from playlens.reporting import pages
from playlens.reporting.rendering import is_our_style, style_sheet
from playlens.reporting.writers import WRITERS
from playlens.results.look import Look, Looks
from playlens.results.playback import Curve, Fingerprint, Playback, load_playback
from playlens.results.result import Result, load_result
from playlens.results.stored import (
    LOOKS_FILE,
    PLAYBACK_FILE,
    PREVIEW_FILE,
    REPORT_FILE,
    RESULT_FILE,
    STYLE_FILE,
    VECTORS_FILE,
    VIEWS_FILE,
    Damaged,
    as_json,
    load,
)
from playlens.results.summary import Group

ALWAYS_WRITTEN = (REPORT_FILE, STYLE_FILE, PREVIEW_FILE, PLAYBACK_FILE, RESULT_FILE, *WRITERS)
_SOMETIMES_WRITTEN = re.compile(
    rf"anomaly-\d+(-normal|-baseline|-recording|-heat|-both)?\.(mp4|jpg)"
    rf"|{re.escape(VECTORS_FILE)}|{re.escape(LOOKS_FILE)}|{re.escape(VIEWS_FILE)}"
)


def write_analysis(analysis: Analysis, folder: Path, reader: Reader | None) -> None:
    """`reader` gives the anomalies' evidence; live input has only its preview."""
    result, verdict = analysis.result, analysis.verdict
    curve = Curve.of(*verdict.scores) if verdict.scores else None
    playback = Playback(area=analysis.coverage.area, curve=curve, fingerprint=_fingerprint(result))
    with staged(folder, last=RESULT_FILE) as stage:
        (stage / PREVIEW_FILE).write_bytes(analysis.arrays["preview"]["video"].tobytes())
        if "vectors" in (seen := analysis.arrays.get("modes", {})):
            kept = {name: seen[name] for name in ("times", "rows", "vectors", "estimated")}
            (stage / VECTORS_FILE).write_bytes(safetensors.numpy.save(kept, {"format": "1"}))
        if verdict.kept is not None:
            arrays = {name: np.ascontiguousarray(own) for name, own in verdict.kept.items()}
            (stage / VIEWS_FILE).write_bytes(safetensors.numpy.save(arrays, {"format": "1"}))
        looks = (
            _write_evidence(result, playback, stage, verdict, reader) if result.anomalies else {}
        )
        if reader and result.anomalies:
            write_baseline_media(reader, result.anomalies, analysis.counterparts, stage)
        files = [path.name for path in stage.iterdir()]
        write_file(stage / REPORT_FILE, pages.report_page(result, folder, files, playback, looks))
        write_file(stage / STYLE_FILE, style_sheet())
        for name, writer in WRITERS.items():
            write_file(stage / name, writer(result))
        write_file(stage / PLAYBACK_FILE, as_json(playback))
        write_file(stage / RESULT_FILE, as_json(result))
        _set_aside_edits(folder, result)
    for path in folder.iterdir():
        if _SOMETIMES_WRITTEN.fullmatch(path.name) and path.name not in files:
            with contextlib.suppress(OSError):
                path.unlink()


def _fingerprint(result: Result) -> Fingerprint | None:
    """Taken at the worst finding, since that is where a mended build's replay differs."""
    source = Path(result.location)
    if not result.sha256 or source.suffix.lower() not in pages.BROWSER_SUFFIXES:
        return None
    middle = round(result.start + result.seconds / 2, 3)
    return fingerprint(source, result.anomalies[0].peak if result.anomalies else middle)


def _write_evidence(
    result: Result, playback: Playback, folder: Path, verdict: Verdict, reader: Reader | None
) -> dict[str, Look]:
    if reader:
        footage = Footage(reader, reader.area)
    else:
        footage = Footage.of_preview(folder / PREVIEW_FILE, playback.area, result.start)
    looks = write_evidence(footage, result, verdict.good_view, folder, cut=bool(reader))
    for anomaly, finding in zip(result.anomalies or [], verdict.findings, strict=False):
        if anomaly.id in looks:
            looks[anomaly.id] = looks[anomaly.id].model_copy(
                update={"footprint": finding.footprint}
            )
    write_file(folder / LOOKS_FILE, as_json(Looks(looks=looks)))
    return looks


def stored_looks(folder: Path, result: Result) -> dict[str, Look]:
    """Release 0.1 stored none, and no still past the 50th; the preview then gives both.

    A finding without a look is a group of its own, and is known only in the same footage.
    """
    if result.anomalies:
        with contextlib.suppress(PlaylensError):
            if (folder / LOOKS_FILE).exists():
                with contextlib.suppress(Damaged):
                    return load(folder / LOOKS_FILE, Looks).looks
            return _write_evidence(result, load_playback(folder), folder, Verdict(), None)
    return {}


def write_page(folder: Path, result: Result, groups: Mapping[str, Group]) -> None:
    """From what is stored in `folder`. Tables are written only where they are missing."""
    playback, looks = load_playback(folder), stored_looks(folder, result)
    files = [path.name for path in folder.iterdir()]
    _set_aside_foreign_pages(folder)
    contents = {
        PLAYBACK_FILE: as_json(playback),  # first, since release 0.1's page held the only copy
        STYLE_FILE: style_sheet(),
        REPORT_FILE: pages.report_page(result, folder, files, playback, looks, groups),
    } | {name: WRITERS[name](result) for name in WRITERS.keys() - files}
    for name, text in contents.items():
        if not _holds(folder / name, text):
            write_file(folder / name, text)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode(errors="replace")


def _set_aside_edits(folder: Path, result: Result) -> None:
    """A table that isn't what its result gives is someone's work, such as corrected labels."""
    results = [result]
    with contextlib.suppress(PlaylensError):
        results.append(load_result(folder / RESULT_FILE))
    for name, writer in WRITERS.items():
        if (path := folder / name).exists() and not any(_holds(path, writer(r)) for r in results):
            _set_aside(path)
    _set_aside_foreign_pages(folder)


def _set_aside_foreign_pages(folder: Path) -> None:
    for name, is_ours in ((REPORT_FILE, pages.is_our_page), (STYLE_FILE, is_our_style)):
        if (path := folder / name).is_file() and not is_ours(path):
            _set_aside(path)


def _set_aside(path: Path) -> None:
    with writing(path):
        path.rename(unused(path, "edited"))
