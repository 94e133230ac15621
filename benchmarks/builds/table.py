"""A scene's table: each measure, its target, and the cases that count against it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.builds.attribution import Build, attribute
from benchmarks.builds.masks import Extent, Mask, load_mask
from benchmarks.builds.plan import Scene
from benchmarks.builds.runs import Runs
from benchmarks.builds.scoring import Pair, Verdict, groups_per_change, mixed_groups
from benchmarks.common import print_table


@dataclass(frozen=True)
class Row:
    measure: str
    value: str
    target: str
    cases: Sequence[str]


def score(work: Path, scene: Scene, unchanged_minutes: float, pairs: bool) -> list[Row]:
    runs, clips = Runs(work, scene), scene.builds()
    extents: dict[str, Extent] = dict.fromkeys(scene.scattered, "scattered")
    extents |= dict.fromkeys(scene.whole_picture, "whole_picture")
    masks = {
        change: load_mask(scene.mask_file(work, change), extents.get(change, "local"))
        for change in scene.changes
    }
    builds, verdicts = {}, {}
    for clip in clips:
        findings, verdicts[clip.name] = runs.alone(clip)
        builds[clip.name] = attribute(clip.name, findings, {c: masks[c] for c in clip.changes})
    rows = [
        *finding_rows(list(builds.values()), masks),
        *group_rows("within a build", verdicts, builds),
        *group_rows("over all builds", {"all": runs.together(clips)}, builds),
    ]
    if pairs:
        rows += pair_rows(list(all_pairs(runs, builds, verdicts)))
    return [*rows, *unchanged_rows(runs, unchanged_minutes)]


def all_pairs(
    runs: Runs, builds: Mapping[str, Build], verdicts: Mapping[str, Verdict]
) -> Iterator[Pair]:
    clips = runs.scene.builds()
    for second in clips:
        others = [clip for clip in clips if clip != second]
        for first, verdict in zip(others, runs.knowing_each(second, others), strict=True):
            yield Pair(builds[first.name], verdicts[first.name], builds[second.name], verdict)


def finding_rows(builds: Sequence[Build], masks: Mapping[str, Mask]) -> Iterator[Row]:
    for noticeable, measure, target in (
        (True, "changes found, of those that cover 0.1% of the picture for a second", "95%"),
        (False, "smaller changes found", ""),
    ):
        cases = [(b, c) for b in builds for c in b.changes if masks[c].noticeable == noticeable]
        missed = [f"missed {c} in {build.name}" for build, c in cases if c not in build.found]
        if cases:
            found = len(cases) - len(missed)
            yield Row(
                measure, f"{found} of {len(cases)} ({found / len(cases):.0%})", target, missed
            )
    stray = [
        f"{build.name}: {finding.description}"
        for build in builds
        for finding in build.findings
        if not build.shown[finding.id]
    ]
    total = sum(len(build.findings) for build in builds)
    yield counted("findings that lie on no change", stray, total)


def group_rows(
    scope: str, verdicts: Mapping[str, Verdict], builds: Mapping[str, Build]
) -> Iterator[Row]:
    mixed, counts = [], {}
    for name, verdict in verdicts.items():
        mixed += [f"{listed(changes)} in {name}" for changes in mixed_groups(verdict, builds)]
        counts |= {f"{c} in {name}": n for c, n in groups_per_change(verdict, builds).items()}
    total = sum(len(verdict.groups) for verdict in verdicts.values())
    yield counted(f"groups that mix two changes, {scope}", mixed, total, "none")
    mean = f"{sum(counts.values()) / len(counts):.2f}" if counts else "-"
    split = [f"{count} for {case}" for case, count in counts.items() if count > 1]
    yield Row(f"groups for one change, {scope}", mean, "1.5", split)


def pair_rows(pairs: Sequence[Pair]) -> Iterator[Row]:
    yield counted(
        f"new faults hidden by known ones, over {len(pairs)} pairs",
        [f"{change} in {pair.name}" for pair in pairs for change in sorted(pair.hidden)],
        sum(len(pair.added) for pair in pairs),
        "none",
    )
    yield counted(
        "pairs with a new change in which every finding is known",
        [pair.name for pair in pairs if pair.wrongly_passes],
        sum(pair.has_new_change for pair in pairs),
        "none",
    )
    yield counted(
        "changes in both builds that come out as new",
        [f"{change} in {pair.name}" for pair in pairs for change in sorted(pair.new_again)],
        sum(len(pair.kept) for pair in pairs),
    )
    yield counted(
        "known faults called gone while still there",
        [f"{listed(changes)} in {pair.name}" for pair in pairs for changes in pair.wrongly_gone],
        sum(len(pair.lasting_faults) for pair in pairs),
    )


def unchanged_rows(runs: Runs, minutes: float) -> Iterator[Row]:
    clips, seconds = [], 0
    for clip in runs.scene.unchanged():
        if seconds < minutes * 60 and clip.video(runs.work).exists():
            clips.append(clip)
            seconds += clip.seconds
    if not clips:
        return
    for baselines, words, target in ((2, "two baselines", "none"), (1, "one baseline", "")):
        alarms = [
            f"{clip.folder}/{clip.name}: {finding.description}"
            for clip in clips
            for finding in runs.alone(clip, baselines)[0]
        ]
        measure = f"findings in {seconds / 60:.1f} minutes of unchanged replays, with {words}"
        yield Row(measure, str(len(alarms)), target, alarms)


def counted(measure: str, cases: Sequence[str], total: int, target: str = "") -> Row:
    return Row(measure, f"{len(cases)} of {total}", target, cases)


def listed(changes: Iterable[str]) -> str:
    return ", ".join(sorted(changes))


def print_rows(scene: str, rows: Sequence[Row], details: bool) -> None:
    print_table([scene, "Result", "Target"], [(r.measure, r.value, r.target) for r in rows])
    for row in rows:
        if details and row.cases:
            print(f"{row.measure}:", *row.cases, sep="\n- ", end="\n\n")
