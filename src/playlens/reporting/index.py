"""The page of a whole run: its verdict, its faults, its recordings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from playlens.reporting.pacing import pacing
from playlens.reporting.pages import reviewable
from playlens.reporting.rendering import colours_of, counted, render, url
from playlens.results.look import Look
from playlens.results.result import Anomaly, Result
from playlens.results.stored import REPORT_FILE, UNVISITED_FILE, evidence_files
from playlens.results.summary import Entry, Status, Summary

WORST_FIRST: tuple[Status, ...] = ("failed", "partial", "findings", "unchecked", "clean")
BUILD_WORDS = {
    "last_good": "last good",
    "first_seen": "first in",
    "fixed_in": "fixed in",
    "back_in": "back in",
}


@dataclass(frozen=True)
class Place:
    """Where a fault occurs. `recording` and `index` find it in the page's data."""

    source: str
    anomaly: Anomaly
    recording: int
    index: int
    link: str
    files: dict[str, str]  # by their roles

    @property
    def still(self) -> str | None:
        return self.files.get("still")


def verdict(summary: Summary) -> tuple[str, str]:
    """Its tone ("good", "warn" or "bad"), and its words."""
    statuses = Counter(entry.status for entry in summary.recordings)
    known = sum(group.known for group in summary.groups)
    back = sum(bool(own.record and own.record.state == "regressed") for own in summary.groups)
    problems = (
        (len(summary.groups) - known - back, "new fault", ""),
        (back, "fault", " back after a fix"),
        (statuses["failed"], "input", " not analysed"),
        (statuses["partial"], "recording", " read only in part"),
    )
    if said := [counted(count, noun) + rest for count, noun, rest in problems if count]:
        return "bad", ", ".join(said)
    if not summary.saw_everything:
        return "warn", "Not checked for anomalies"
    return "good", f"No new faults, {known} known" if known else "No faults"


def index_page(
    summary: Summary,
    results: Mapping[str, Result],
    looks: Mapping[str, Mapping[str, Look]],
    files: Mapping[str, Collection[str]],
    unreadable: Sequence[str] = (),
) -> str:
    """`results`, `looks` and the names of the `files` that are there are by folder name."""
    judged = {e.folder: results[e.folder] for e in summary.recordings if e.folder}
    places = {
        (result.source, anomaly.id): Place(
            result.source, anomaly, number, index,
            f"./{url(folder)}/{REPORT_FILE}#finding-{anomaly.id}",
            {
                role: f"./{url(folder)}/{name}"
                for role, name in evidence_files(index + 1).items() if name in files.get(folder, ())
            },
        )
        for number, (folder, result) in enumerate(judged.items())
        for index, anomaly in enumerate(result.anomalies or [])
    }  # fmt: skip
    timed = [(pacing(result), result.seconds) for result in judged.values() if result.mode_names]
    seconds = sum(length for _, length in timed)
    shares = defaultdict[str, float](float)
    for own, length in timed:
        for mode, share in [*own.shares.items(), ("no mode", own.idle_share)]:
            shares[mode] += share * length / seconds
    groups = [(g, [places[own.source, own.id] for own in g.findings]) for g in summary.groups]
    data = {
        "date": summary.date,
        "recordings": [
            reviewable(folder, result, looks.get(folder, {}), summary.groups_in(result.source))
            for folder, result in judged.items()
        ],
        "groups": [[(p.recording, p.index, p.link, p.files) for p in own] for _, own in groups],
    }

    def badness(entry: Entry) -> tuple[int, float]:
        anomalies = results[entry.folder].anomalies if entry.folder else None
        return WORST_FIRST.index(entry.status), -max((a.score for a in anomalies or []), default=0)

    statuses = Counter(entry.status for entry in summary.recordings)
    modes = dict.fromkeys(mode for result in results.values() for mode in result.mode_names)
    return render(
        "index.html",
        summary=summary,
        verdict=verdict(summary),
        shares=sorted(shares.items(), key=lambda pair: -pair[1]),
        modes_alone=bool(timed) and set(statuses) == {"unchecked"},
        unvisited_file=UNVISITED_FILE,
        counts={status: statuses[status] for status in WORST_FIRST if statuses[status]},
        excerpts=sum(result.is_excerpt for result in judged.values()),
        groups=groups,
        entries=sorted(summary.recordings, key=badness),
        results=results,
        pacing=pacing,
        build_words=BUILD_WORDS,
        unreadable=unreadable,
        colours=colours_of(list(modes)),
        data=data,
    )
