"""The values that decide the normal detector's alarms and its calibration."""

from dataclasses import dataclass
from typing import NamedTuple

from playlens.places.contrast import PlaceSettings

# Kinds of fault that no other visit to their place can speak for or against.
PASSING = ("frozen", "black", "blank", "stutter", "tearing", "dialog")


class TailFit(NamedTuple):
    """How the thresholds of one sort of signal are fitted.

    Attributes:
        budget_share: Their part of the false alarms that are allowed.
        independent: As how many independent channels they act; most of them rise together.
        shapes: Of the generalised Pareto tail, for each window.
        rare_peak: A peak of up to so many thresholds is the game's own, and lifts its threshold.
        room: Times the fitted threshold, for each window. Fresh footage brings views that are
            not in the tail at all, such as a camera inside a bush, and most are brief.
    """

    budget_share: float
    independent: float
    shapes: tuple[float, float, float]
    rare_peak: float
    room: tuple[float, float, float] = (1, 1, 1)


@dataclass(frozen=True)
class NormalSettings:
    """A tick is a tenth of a second. Heights are in thresholds: 0 is usual, and 1 is an alarm."""

    # Events
    release_height: float = 0.75  # hysteresis: an alarm lasts while its signal stays above this
    plain_height: float = 1.5  # from here a fault's own edges are sharp enough to time it by
    hint_height: float = 0.65  # from here a trained signal may name a fault that others found
    reason_share: float = (
        0.4  # of the strongest signal's height, which one needs to give the reason
    )
    edge_ticks: int = 2  # in which a fault is partly there
    merge_ticks: int = 10  # a viewer takes alarms this close for one
    longest_tail_ticks: int = 25  # under the threshold; the longest window explains no more
    longest_lead_ticks: int = 4  # by which a finding may begin before a threshold is crossed...
    watchable_ticks: int = 20  # ...unless that leaves it shorter than this
    blip_ticks: int = 5  # so brief an alarm may be an edge of a fault that only its switches show
    untimed_share: float = 0.35  # of a paired alarm; up to it, other signals saw only a part

    # Tracks, and faults that are in view at once
    track_share: float = 0.5  # of a signal's height at its peak; below it, its box is only noise
    separate_ticks: int = 10  # two faults overlap this long, and start or end this far apart
    separate_rank: int = 2  # the vaguest signal that can vouch for a second fault
    separate_area: float = 0.3  # the most of the picture that a box covers and still tells a place
    separate_overlap: float = 0.2  # the share of the smaller one's box that may lie in the other's

    # New levels, and screens between play. A gain is what is left of a score there.
    new_level_gap_ticks: int = 300  # a new level has corners that look like the old ones
    trained_gain: float = 0.8  # nearly all, for a fault that looks alike in any game
    one_class_gain: float = 0.35  # little, for what is only unlike the good footage
    own_style_height: float = 1.2  # of a trained signal, which soft art may show throughout
    screen_gain: float = 0.5  # of a one-class signal, on a title card or a menu
    hud_gone_share: float = 0.8  # of the HUD, which such a screen lacks

    # Findings that the checks can name better
    still_share: float = 0.6  # of a finding, in a still; a running median smears its edges
    same_start_seconds: float = 2.0  # between a dialog and the finding that it caused

    # A night's runs together
    places: PlaceSettings = PlaceSettings()  # noqa: RUF009
    lap_seconds: float = 60  # of a recording, which count as a run of their own...
    most_laps: int = 4  # ...though never more than so many
    copy_share: float = 0.4  # of the distance to good views, within which a run repeats another
    sighting_gap: int = 5  # keyframes without a fault, after which its next sighting is another
    weak_alarm: float = 1.3  # thresholds, under which an alarm needs a second visit to bear it out
    plain_alarm: float = 2.0  # from which it stands even on a lasting fault, or if it is brief
    brief_alarm: float = 1.0  # seconds
    crowd_chance: float = 0.0001  # that one of the agents' signals differs so much in a clean night
    crowd_floor: float = 0.2  # of a signal's floor, by which a whole night must differ
    changed_scenery: float = 3  # times the threshold, where a lasting fault is always in view

    # Dismissed alarms
    dismissal_ticks: int = 15  # an alarm spreads half the longest window, and a little more
    dismissal_room: float = 1.2  # times the dismissed height, since no two runs are quite the same

    # Loading screens and pauses in the good footage
    allowance_room: float = 2.0  # times what was seen: loading takes longer on a busy machine
    pause_seconds: float = 1.0  # a briefer still is part of play, and is learned as that
    still_by_nature: float = 0.25  # the share of the time from which a game is, as turn-based ones
    most_looks: int = 200  # of a kind, to bound the model's size; the longest are kept
    same_still: float = 0.75  # the share of a still that another check saw too, if it is the same
    cut_seconds: float = 0.3  # on each side of one, in which the picture cuts to it and back

    # Calibration
    false_alarms_per_hour: float = 3.0  # unless another budget is given; the rooms are set for it
    folds: int = 4  # with fewer, the rest is too unlike the whole
    peak_gap_ticks: int = 40  # peaks nearer than this are one occurrence
    ticks_a_peak: int = 200  # a tail is fitted to one peak for so much footage...
    peak_counts: tuple[int, int] = (4, 30)  # ...but to at least and at most so many
    faulty_share: float = 0.01  # of the training footage, which may hold faults unnoticed
    ticks_a_fault: int = 15  # a typical length, which turns that share into a count of peaks
    outlier_cap: float = 1.5  # a peak that may be a fault counts up to this times the next good one
    suspect_share: float = 0.03  # of the footage; an alarm that is commoner is part of the game
    least_new_level: float = 0.35  # in its units; another encoder brings a plain game nearly there
    scales_a_margin: float = 9  # a signal's margin is this many of the smallest scale of its tail
    trained: TailFit = TailFit(0.4, 2.5, (0, 0, 0), 1.5, (1.4, 1.4, 0.9))  # noqa: RUF009
    # Two surprises at once have a shorter tail.
    paired: TailFit = TailFit(0.3, 1, (-0.2, -0.2, -0.2), 1.5)  # noqa: RUF009
    one_class: TailFit = TailFit(0.3, 40, (0.03, 0.07, 0.02), 2, (1.15, 1.15, 1.15))  # noqa: RUF009

    def is_weak(self, kind: str, score: float, seconds: float) -> bool:
        if kind in (*PASSING, "unfamiliar"):
            return False
        if seconds < self.brief_alarm:
            return score < self.plain_alarm
        # A lost HUD is a share of it, which can't go far over its threshold.
        return score < self.weak_alarm and kind != "hud_missing"
