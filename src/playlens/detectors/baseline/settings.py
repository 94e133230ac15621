"""What decides a comparison with a baseline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReplaySettings:
    """A tick is 0.1 s, and a cell an 80th of the width. Shares are of the picture unless said."""

    # A patch's threshold is some levels plus a share of its contrast. Each of the two is a multiple
    # of the pair's usual error, within limits: less is not seen, and more is no encoder's doing.
    noise_room: float = 3.0
    least_levels: float = 4.0
    most_levels: float = 8.0
    least_share: float = 0.3
    most_share: float = 0.7
    texture_levels: float = 3.0  # a loss of contrast, in levels...
    texture_share: float = 0.25  # ...and of the lesser contrast: just over H.264 at CRF 30
    detail_levels: float = 1.0  # the same over a wide area...
    detail_share: float = 0.8  # ...where an encoder smooths away less
    wide_levels: float = 5.0  # a wide area's mean; more than rounding and a fitted tone leave

    # What differs among baselines is ignored around its place and time, since a third run's
    # particles fall neither where the first's did nor the second's.
    variation_ticks: int = 4
    variation_cells: int = 4
    variation_room: float = 2.0  # times as much as they differ
    varied: float = 0.8  # thresholds; baselines that differ by less differ by their encoders' noise
    brief_seconds: float = 0.75  # while they differ too, so brief a change is more of the same
    blind_share: float = 0.5  # once so much is ignored, a picture is unchecked...
    most_blind: float = 0.1  # ...and so is the recording, after this share of its time
    straying: float = 0.7  # of the time for which the best baseline is in step

    # Changes of the whole run
    whole_run: float = 0.85  # the share of the time from which a change holds throughout
    kept_detail: float = 0.7  # the share that another size, scaler or encoder leaves...
    kept_when_small: float = 0.45  # ...and a very small size
    other_pace: float = 0.06  # a share of the speed...
    least_slip: float = 0.8  # ...and the seconds that it must add up to
    pace_ticks: int = 20  # over which a pace is measured
    fewer_pictures: float = 0.7  # a share of the baseline's new pictures...
    fewer_seconds: int = 3  # ...for so long
    lively_levels: float = 1.0  # from frame to frame; in less motion, repeats can't be told

    # Time, in seconds
    longest_drop: float = 0.45  # of frames that a capture may lose, or hold, in a row...
    dropped_frames: int = 3  # ...or so many, in a recording of only a few a second
    longer_wait: float = 2  # times the baseline's, as on a busy machine...
    wait_slack: float = 6  # ...and so much more, as with a cold cache
    other_wait: float = 0.15  # by which two waits differ before their spinners fall out of step
    loose_ends: float = 2.0  # of play, by which two captures of one replay may start or stop apart

    # What lasts
    lasting_ticks: int = 5  # a spark or a muzzle flash is briefer...
    lasting_window: int = 9  # ...of so many ticks in a row, or twice as many in all
    glaring_share: float = 0.1  # over this much...
    glaring_score: float = 2  # ...at so many thresholds...
    glaring_ticks: int = 3  # ...fewer ticks suffice

    # A second look, at the recordings' own size
    suspect: float = 0.75  # thresholds, from which a lasting change gets one
    most_suspects: int = 12  # the strongest; each costs a few seeks
    stands_out: float = 2.5  # times the score of all but a twentieth of the picture

    # Following one thing
    faint: float = 0.7  # thresholds, down to which a change's own surroundings belong to it
    edge_share: float = 0.25  # of the strongest difference nearby; less is that one's blur
    unchanged_levels: float = 2.5  # an encoder moves any cell this much
    travel_cells: int = 2  # by which it may stray from where the optical flow takes it
    blink_ticks: int = 5  # for which it may be hidden and still be followed
    look_memory: float = 0.8  # the share of its look that is kept from tick to tick
    least_fit: float = 0.05  # overlap times likeness, for a patch to be more of it
    all_over: float = 0.85  # a change of so much of the picture is one thing
    crowd: int = 15  # so are this many things that come together all over it
    touching_cells: int = 2
    together: float = 0.75  # the share of its time that a part spends touching its whole
    kinship: float = 0.3  # the share of it that has a shade of that whole, before or after...
    fringe_cells: int = 6  # ...unless it is as small as a fringe, where two colours blend
    fringe_width: float = 1.5  # cells; or as thin
    out_of_sight_ticks: int = 100  # over which the camera's turns still say where it is...
    drift: float = 0.3  # ...give or take this share of the way

    # A flicker that both recordings have, such as unseeded sparks
    flicker_cells: int = 4  # around it, within which its more and its less cancel
    persistence: float = 0.5  # the share of a lasting change that is there a tick later
    imbalance: float = 0.35  # the share that doesn't cancel, if one recording has more of it
    restlessness: float = 0.35  # of the difference: how much the baseline itself flickers there
    slight_score: float = 1.5  # thresholds; under it, a brief change there is more of the same

    # Its words
    same_pattern: float = 0.5  # the share of its detail that a lit or repainted surface keeps
    flat_detail: float = 1.5  # levels; less is no pattern
    lost_outline: float = 1.6  # times as strong as what is left where a thing is gone

    # Fine print, in grey levels at the recordings' own size
    print_blur: float = 0.7  # pixels at up to 540 rows; evens out two encoders' edges
    steady_levels: int = 25  # what an encoder and a moving backdrop leave of a letter's pixel
    ink_levels: int = 45  # the contrast of a letter's edge
    print_levels: float = 40  # by which a pixel must differ...
    print_noise_room: float = 5  # ...and times the difference of the usual edge
    least_print_share: float = 3e-5  # seven pixels at 640x360: one stroke of a small digit
    tallest_label: float = 0.12  # of the height; more is scenery before a still camera
    longest_rest: float = 5  # seconds for which scenery may hold as still as a HUD...
    resting_cells: int = 4  # ...and how far a camera moves that rests for longer
    tallest_stamp: float = 0.036  # of the height, for a build number...
    stamp_margin: float = 0.05  # ...this near the top or the bottom...
    stamp_share: float = 0.0007  # ...of which no more than this differs
