"""Labelled recordings to examples: stretches, corrections, and answers about single moments."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from playlens.base import progress
from playlens.base.errors import collecting
from playlens.base.times import clock
from playlens.base.types import Picture
from playlens.footage.frames import Frame
from playlens.footage.images import jpeg_of
from playlens.footage.options import LONGEST_RECORDING, ReadOptions
from playlens.footage.reader import Reader
from playlens.labels.timelines import LabelledVideo
from playlens.modes import active_learning
from playlens.modes.head import correction_radius
from playlens.modes.pictures import Pictures
from playlens.modes.play_area import PlayArea
from playlens.modes.teaching import PictureExample, modes_at, spread_moments
from playlens.pipeline.analyser import Plan
from playlens.pipeline.mode_model import ModeModel
from playlens.pipeline.mode_stage import BATCH, play_area_of
from playlens.tasks.sampled import sample_recording

FRAMES_A_MODE = 120  # a minute's worth; each costs a quarter of a second, and more add little
MOSTLY_CORRECTED = 0.5  # of a recording; then the review is a labelling of it
ROUNDED = 0.002  # seconds by which a written time may fall short of its frame's

Shown = tuple[float, Picture]  # a frame's time and picture


def reading_for(video: LabelledVideo, given: ReadOptions) -> ReadOptions:
    """A review's own framing holds, as far as the options that were given don't replace it."""
    if not (own := video.reading):
        return given
    ignore = list(dict.fromkeys([*own.ignore, *given.ignore]))
    return replace(given, crop=given.crop or own.crop, ignore=ignore, fps=own.fps)


def _stretch_at(video: LabelledVideo, time: float) -> Hashable:
    return video.path, *(span for span in video.spans if span.start <= time < span.end)


class Examples:
    def __init__(
        self, mode_model: ModeModel, plan: Plan, warnings: list[str], failures: list[str]
    ) -> None:
        self._mode_model, self._plan = mode_model, plan
        self._warnings, self._failures = warnings, failures

    def of(self, videos: Sequence[LabelledVideo]) -> list[PictureExample]:
        labelled = [video for video in videos if not video.answers]
        moments = spread_moments([video.spans for video in labelled], FRAMES_A_MODE)
        examples = []
        for video, own in zip(labelled, moments, strict=True):
            with collecting(self._failures):
                examples += self._stretches(video, [time for time, _ in own])
        return examples + self._answers([video for video in videos if video.answers])

    def _stretches(self, video: LabelledVideo, times: list[float]) -> list[PictureExample]:
        reader = Reader(video.path, reading_for(video, self._plan.reading))
        examples = list(self._frames(video, reader, times).values())
        labelled = sum(span.end - span.start for span in video.spans)
        is_sparse = labelled < MOSTLY_CORRECTED * (reader.expected_seconds or math.inf)
        if not (examples and video.corrected and is_sparse):
            return examples
        assert video.reading
        as_reported = replace(reader.options, start=video.reading.start, end=video.reading.end)
        corrections = self._corrections(video, as_reported, examples, whole_frames=True)
        # Phrases judge the play area and taught modes the whole frame, so it must hold in both.
        if area := play_area_of(Reader(video.path, as_reported)):
            cropped = self._frames(video, Reader(video.path, reader.options), times, area).values()
            corrections += self._corrections(video, as_reported, [*cropped], whole_frames=False)
        return corrections

    def _corrections(
        self,
        video: LabelledVideo,
        as_reported: ReadOptions,
        examples: list[PictureExample],
        whole_frames: bool,
    ) -> list[PictureExample]:
        """With the very frames that the report judged, so that even a short radius mends it."""
        plan = replace(self._plan, reading=as_reported)
        seen = sample_recording(video.path, plan, closely=False, whole_frames=whole_frames)
        stretches = {example.stretch: [example] for example in examples}
        others = []
        for time, row in zip(seen.sample_times.tolist(), seen.sample_rows, strict=True):
            if own := stretches.get(_stretch_at(video, time)):
                own.append(
                    own[0].showing(seen.pictures, row, f"{video.path.name} at {clock(time)}")
                )
            else:
                others.append(row)
        corrected = []
        for stretch, (_, *sampled) in stretches.items():
            own = [example for example in examples if example.stretch == stretch] + sampled
            vectors = np.array([example.vector for example in own], np.float32)
            radius = correction_radius(vectors, seen.pictures.vectors[others])
            corrected += [example._replace(radius=radius) for example in own]
        return corrected

    def _frames(
        self, video: LabelledVideo, reader: Reader, times: list[float], area: PlayArea | None = None
    ) -> dict[float, PictureExample]:
        """The frame that was on screen at each time, in order, and none twice."""
        options, examples = reader.options, {}
        taken: dict[float, Shown] = {}
        waiting = sorted((t for t in times if options.start <= t < options.stop), reverse=True)

        def take(frame: Frame, until: float) -> None:
            due = []
            while waiting and waiting[-1] < until:
                due.append(waiting.pop())
            if due:
                picture = frame.picture(self._mode_model.pixels)
                taken[due[-1]] = frame.time, area.of(picture) if area else picture
            if len(taken) == BATCH:
                examples.update(self._examples(video, taken))
                taken.clear()

        shown = None
        for frame in reader.frames("Learning from"):
            take(shown or frame, frame.time + 1e-9)
            shown = frame
        if shown:
            take(shown, reader.duration)
        said = (f"{video.path}: {warning}" for warning in reader.warnings)
        self._warnings += [warning for warning in said if warning not in self._warnings]
        return examples | self._examples(video, taken)

    def _examples(
        self, video: LabelledVideo, taken: Mapping[float, Shown]
    ) -> dict[float, PictureExample]:
        """By their labelled times. Together, so that each core has a picture."""
        pictures, examples = [picture for _, picture in taken.values()], {}
        encodings = self._mode_model.encode(pictures, remember=True) if pictures else []
        for (time, (shown, picture)), seen in zip(taken.items(), encodings, strict=True):
            source, modes = f"{video.path.name} at {clock(shown)}", modes_at(video.spans, time)
            example = seen.example(modes or [], source, _stretch_at(video, time))
            examples[time] = example._replace(jpeg=jpeg_of(picture))
        return examples

    def _answers(self, videos: Sequence[LabelledVideo]) -> list[PictureExample]:
        answers: list[PictureExample] = []
        sampled, answer_clock, frame_clock = [], [], []
        for number, video in enumerate(videos):
            with collecting(self._failures):
                seen = sample_recording(video.path, self._plan, closely=True)
                offset = 2 * number * LONGEST_RECORDING
                own = self._moments(video)
                answers += own.values()
                answer_clock += [offset + time for time in own]
                frame_clock += (offset + seen.times).tolist()
                sampled.append(seen)
                self._warnings += seen.warnings
        if not answers:
            return []
        _, labels = np.unique([";".join(answer.modes) for answer in answers], return_inverse=True)
        stretches = active_learning.stretches_of(labels, np.array(answer_clock)).tolist()
        answers = [a._replace(stretch=own) for a, own in zip(answers, stretches, strict=True)]
        asked = Pictures(
            np.array([answer.vector for answer in answers], np.float32),
            np.array([answer.layout for answer in answers]),
            np.array([answer.sketch for answer in answers]),
        )
        frames = Pictures.joined([seen.pictures for seen in sampled])
        sources = [f"{seen.path.name} at {clock(time)}" for seen in sampled for time in seen.times]
        pairs = active_learning.propagate(
            asked, labels, np.array(answer_clock), frames, np.array(frame_clock)
        )
        return answers + [
            answers[answer].showing(frames, frame, sources[frame])._replace(inferred=True)
            for frame, answer in pairs
        ]

    def _moments(self, video: LabelledVideo) -> dict[float, PictureExample]:
        """By seeking, since they are few and may be hours apart."""
        reader = Reader(video.path, self._plan.reading)
        times = sorted({span.start + ROUNDED for span in video.spans})
        if not reader.seekable:
            return self._frames(video, reader, times)
        taken = {}
        for time in progress.track(times, f"Learning from {video.path.name}"):
            if reader.options.start <= time < reader.options.stop:
                for frame in reader.between(time, time + 1e-6):
                    taken[time] = frame.time, frame.picture(self._mode_model.pixels)
        return self._examples(video, taken)
