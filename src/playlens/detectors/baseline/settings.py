"""What decides a comparison with a baseline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReplaySettings:
    """A tick is 0.1 s, and a cell an 80th of the width. Shares are of the picture unless said."""

    # What lasts
    lasting_ticks: int = 5  # a spark or a muzzle flash is briefer...
    lasting_window: int = 9  # ...of so many ticks in a row
    glaring_share: float = 0.1  # over this much...
    glaring_score: float = 2  # ...at so many thresholds...
    glaring_ticks: int = 3  # ...fewer ticks suffice

    # Following one thing
    faint: float = 0.7  # thresholds, down to which a change's own surroundings belong to it
    edge_share: float = 0.25  # of the strongest difference nearby; less is that one's blur
    unchanged_levels: float = 2.5  # an encoder moves any cell this much
    travel_cells: int = 2  # by which it may stray from where the optical flow takes it
    blink_ticks: int = 5  # for which it may be hidden and still be followed
    look_memory: float = 0.8  # the share of its look that is kept from tick to tick
    least_fit: float = 0.05  # overlap times likeness, for a patch to be more of it
    touching_cells: int = 2
    together: float = 0.75  # the share of its time that a part spends touching its whole
    out_of_sight_ticks: int = 100  # over which the camera's turns still say where it is...
    drift: float = 0.35  # ...give or take this share of the way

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
    tallest_stamp: float = 0.036  # of the height, for a build number...
    stamp_margin: float = 0.05  # ...this near the top or the bottom...
    stamp_share: float = 0.0007  # ...of which no more than this differs
