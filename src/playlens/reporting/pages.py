"""The pages about one recording, one search or one round of labelling."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from playlens.base.files import head, reading
from playlens.base.times import clock
from playlens.base.types import WHOLE_FRAME
from playlens.reporting.comparison import Change, columns
from playlens.reporting.pacing import pacing, transition_map
from playlens.reporting.rendering import colours_of, data_url, render, url
from playlens.reporting.writers import table
from playlens.results.look import Look
from playlens.results.playback import Playback
from playlens.results.result import Result
from playlens.results.stored import PREVIEW_FILE, evidence_files
from playlens.results.summary import Group


def reviewable(
    folder: str, result: Result, looks: Mapping[str, Look], groups: Mapping[str, Group]
) -> dict[str, Any]:
    """`looks` and `groups` are by the anomalies' ids."""
    findings = [
        anomaly.model_dump()
        | {
            "look": looks[anomaly.id].model_dump() if anomaly.id in looks else None,
            "group": groups[anomaly.id].id if anomaly.id in groups else "",
        }
        for anomaly in result.anomalies or []
    ]
    return {
        "key": result.sha256 or folder,  # decisions follow the footage; live input has no digest
        # Corrections are of the modes that one analysis found.
        "analysis": _digest(
            repr((result.modes, result.settings.get("modes"))).encode(errors="replace")
        )[:8],
        "source": result.source,
        "location": result.location,
        "sha256": result.sha256,
        "reading": result.settings.get("reading", {}),
        "findings": findings,
    }


BROWSER_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm")


def is_our_page(path: Path) -> bool:
    return " · playlens</title>".encode() in head(path)


def is_comparison_page(path: Path) -> bool:
    return is_our_page(path) and "○ old · ● new".encode() in head(path)


def report_page(
    result: Result,
    folder: Path,
    files: Sequence[str],
    playback: Playback,
    looks: Mapping[str, Look] = {},
    groups: Mapping[str, Group] = {},
) -> str:
    """`files` are those that will lie in `folder`; `looks` and `groups` are by anomaly id."""
    colours, paced, present = colours_of(result.mode_names), pacing(result), set(files)
    evidence = [
        {role: name for role, name in evidence_files(rank).items() if name in present}
        for rank in range(1, len(result.anomalies or []) + 1)
    ]
    preview = {"url": PREVIEW_FILE, "start": result.start, "area": playback.area}
    data = {
        "recording": reviewable(folder.name, result, looks, groups),
        "checked": result.anomalies is not None,
        "start": result.start,
        "duration": result.duration,
        "whole": result.complete and not result.is_excerpt,
        "modes": [span.model_dump() for span in result.modes],
        "tracks": list(colours.items()),
        "evidence": evidence,
        "original": _original(result, folder, playback),
        "preview": preview if PREVIEW_FILE in present else None,
        "curve": playback.curve and playback.curve.model_dump(),
    }
    return render(
        "report.html",
        result=result,
        data=data,
        evidence=evidence,
        groups=groups,
        colours=colours,
        pacing=paced,
        map=transition_map(paced),
        settings=json.dumps(result.settings, indent=2, ensure_ascii=False),
    )


def _original(result: Result, folder: Path, playback: Playback) -> dict[str, Any] | None:
    source = Path(result.location)
    if source.suffix.lower() not in BROWSER_SUFFIXES:
        return None
    same_drive = source.anchor == folder.resolve().anchor
    return {
        "url": url(Path(os.path.relpath(source, folder.resolve())).as_posix())
        if same_drive
        else "",
        "start": 0,
        "area": WHOLE_FRAME,
        "fingerprint": playback.fingerprint and playback.fingerprint.model_dump(),
    }


def comparison_page(old: str, new: str, changes: Sequence[Change], warnings: Sequence[str]) -> str:
    rows = [(change, columns(change)) for change in changes]
    return render("comparison.html", old=old, new=new, rows=rows, warnings=warnings)


class SheetStill(NamedTuple):
    """`address` opens the footage at the moment."""

    jpeg: bytes
    address: str
    source: str
    start: float
    end: float
    note: str


def contact_sheet(query: str, stills: Sequence[SheetStill]) -> str:
    pictures = [data_url("image/jpeg", still.jpeg) for still in stills]
    return render("contact_sheet.html", query=query, hits=list(zip(stills, pictures, strict=True)))


def is_contact_sheet(path: Path) -> bool:
    return b'<meta name="playlens-search">' in head(path)


_MARK = b'<meta name="playlens-moments" content="'


@dataclass(frozen=True)
class Question:
    """`clip` is an MP4 in which the moment comes `lead` seconds in."""

    source: Path
    moment: float
    guess: list[str]
    clip: bytes
    lead: float


def moments_csv(columns: Sequence[str], questions: Sequence[Question]) -> str:
    return table(columns, [(str(q.source), q.moment, ";".join(q.guess)) for q in questions])


def label_page(questions: Sequence[Question], modes: Sequence[str], csv: str, command: str) -> str:
    """`csv` is the table written with it, and `command` is what to run on the saved answers."""
    moments = [
        {
            "source": str(question.source),
            "name": question.source.name,
            "moment": question.moment,
            "clock": clock(question.moment),
            "guess": question.guess,
            "lead": question.lead,
            "clip": data_url("video/mp4", question.clip),
        }
        for question in questions
    ]
    digest = _digest(csv.encode(errors="replace"))
    data = {"digest": digest, "modes": modes, "moments": moments}
    asked = [(str(own.source), own.moment) for own in questions]
    return render("label.html", data=data, asked=asked, command=command)


def is_label_page(path: Path) -> bool:
    return _MARK in head(path)


def label_digest(page: Path) -> str:
    return head(page).partition(_MARK)[2].partition(b'"')[0].decode(errors="replace")


def label_moments(page: Path) -> list[tuple[str, float]]:
    """The source and the time of each that it asks about. None if it can't save to a server."""
    with reading(page):
        listed = re.search(
            rb'<script id="asked" type="application/json">(.*?)</script>', page.read_bytes()
        )
    return [(source, time) for source, time in json.loads(listed[1])] if listed else []


def as_answered(csv: str) -> str:
    """With other line ends than the guesses have, so that it differs even if all were right."""
    return csv.replace("\r\n", "\n")


def is_unanswered(csv: Path, page: Path) -> bool:
    """Whether the table is still as it was written with this page."""
    return page.is_file() and _MARK + _digest(csv.read_bytes()).encode() in head(page)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
