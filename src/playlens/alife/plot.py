"""A run's populations and genes over time."""

import io

from matplotlib.figure import Figure

from playlens.alife.rules import CENSUS
from playlens.base.types import Array, runs

COLOURS = ("#000000", "#d55e00", "#009e73", "#0072b2", "#cc79a7")
SHADES = {"followers": "#0072b2", "random": "#cc79a7"}


def plot_run(census: Array, states: Array) -> bytes:
    """A PNG. Stretches of an abnormal state are shaded."""
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    populations, genes = figure.subplots(2, sharex=True)
    for axes, names, label in (
        (populations, CENSUS[:5], "animals"),
        (genes, CENSUS[6:], "mean weight of rabbits"),
    ):
        for name, colour in zip(names, COLOURS, strict=False):
            axes.plot(
                census[:, CENSUS.index(name)], colour, linewidth=1, label=name.replace("_", " ")
            )
        for state, shade in SHADES.items():
            for number, (first, last) in enumerate(runs(states == state)):
                axes.axvspan(
                    first,
                    last,
                    color=shade,
                    alpha=0.15,
                    linewidth=0,
                    label="" if number else f"state: {state}",
                )
        axes.set_ylabel(label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    genes.set(xlabel="step", ylim=(-1, 1))
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()
