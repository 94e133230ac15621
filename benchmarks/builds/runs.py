"""Run playlens on the clips. Results are kept, and reused while playlens is the same."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import playlens
from benchmarks.builds.attribution import Finding
from benchmarks.builds.plan import Clip, Scene
from benchmarks.builds.scoring import Group, Verdict

SUMMARY = "summary.json"


class Runs:
    def __init__(self, work: Path, scene: Scene) -> None:
        self.work, self.scene = work, scene
        self.output = work / scene.name / "out"

    def alone(self, clip: Clip, baselines: int = 2) -> tuple[list[Finding], Verdict]:
        folder = self._folder(clip, baselines)
        (result,) = self._analyze([clip], folder, baselines).results
        return [as_finding(anomaly) for anomaly in result.anomalies], read_verdict(folder)

    def together(self, clips: Sequence[Clip]) -> Verdict:
        folder = self._folder_with_results("together", clips)
        self._analyze(clips, folder)
        return read_verdict(folder)

    def knowing_each(self, clip: Clip, others: Sequence[Clip]) -> list[Verdict]:
        """In a folder apart, since each run overwrites the summary that others are to know."""
        folder = self._folder_with_results("pairs", [clip])
        verdicts = []
        for other in others:
            self._analyze([clip], folder, known=[self._folder(other) / SUMMARY])
            verdicts.append(read_verdict(folder))
        return verdicts

    def _folder(self, clip: Clip, baselines: int = 2) -> Path:
        return self.output / f"baselines_{baselines}" / clip.folder / clip.name

    def _folder_with_results(self, name: str, clips: Sequence[Clip]) -> Path:
        """Starts with what `alone` stored, so that no video is compared twice."""
        folder = self.output / name
        if folder.exists():
            shutil.rmtree(folder)
        for clip in clips:
            for stored in filter(Path.is_dir, self._folder(clip).iterdir()):
                shutil.copytree(stored, folder / stored.name, dirs_exist_ok=True)
        return folder

    def _analyze(
        self, clips: Sequence[Clip], folder: Path, baselines: int = 2, known: Sequence[Path] = ()
    ) -> Any:
        good = [clip.video(self.work) for clip in self.scene.baselines(clips[0].route)]
        videos = [clip.video(self.work) for clip in clips]
        analyzed = playlens.analyze(videos, folder, baseline=good[:baselines], known=known)
        if analyzed.failures:  # or a replay that could not be read would count as clean
            raise RuntimeError(f"playlens failed: {analyzed.failures}")
        return analyzed


def as_finding(anomaly: Any) -> Finding:
    region = anomaly.region
    box = (region.left, region.top, region.right, region.bottom) if region else (0, 0, 1, 1)
    peak = (anomaly.start + anomaly.end) / 2 if anomaly.peak is None else anomaly.peak
    boxes = getattr(anomaly, "track", None) or [(peak, *box)]
    where = " ".join(f"{edge:.2f}" for edge in box)
    when = f"{anomaly.start:.1f} to {anomaly.end:.1f} s"
    return Finding(anomaly.id, boxes, f"{when}, at {where}: {anomaly.reason}")


def read_verdict(folder: Path) -> Verdict:
    summary = json.loads((folder / SUMMARY).read_text("utf-8"))
    groups = [
        Group(
            group["id"],
            [(Path(finding["source"]).stem, finding["id"]) for finding in group["findings"]],
            group["known"],
        )
        for group in summary["groups"]
    ]
    return Verdict(groups, [fault["id"] for fault in summary["gone"]])
