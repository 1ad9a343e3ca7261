"""The report's charts, as SVG. They contain no user text, so they are embedded unescaped."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Final

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oos_search.results import FinalistCost
from oos_trainers.metrics.scores import LabelledScores, OpennessPoint

FONT_SIZE: Final = 11.5


def error_curve(scored: LabelledScores, threshold: float) -> Markup:
    figure, axes = _panel("FRR: in-scope texts rejected", "FAR: out-of-scope texts accepted")
    rates = scored.rates(threshold)
    axes.plot(scored.curve.frr, scored.curve.far)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="equal errors")
    axes.plot(
        np.array([rates.frr]), np.array([rates.far]), "o", color="C3", label="the model's threshold"
    )
    axes.set(xlim=(-0.01, 1), ylim=(-0.01, 1))
    return _svg(figure, axes)


def histograms(scored: LabelledScores, threshold: float) -> Markup:
    figure, axes = _panel("out-of-scope score", "rows")
    bins = np.histogram_bin_edges(scored.oos_score, 30).tolist()
    for name, kind in (("in scope", ~scored.is_oos), ("out of scope", scored.is_oos)):
        axes.hist(scored.oos_score[kind], bins, alpha=0.6, label=f"{name} ({kind.sum()})")
    axes.axvline(threshold, color="C3", label="threshold")
    return _svg(figure, axes)


def pareto_front(trials: pd.DataFrame) -> Markup:
    """Plot each trial's FAR against its ISER. The first row of `trials` must be the winner."""
    figure, axes = _panel("ISER: wrong intents", "FAR")
    # Trials often tie, as CES does with its start. Hollow markers of several shapes all show.
    groups = zip(trials.groupby("encoding"), cycle("os^vDPX<>"))
    for colour, ((encoding, rows), marker) in enumerate(groups):
        edge = f"C{colour}"
        axes.scatter(
            rows.iser, rows.far, 40, marker=marker, fc="none", ec=edge, label=str(encoding)
        )
    ordered = trials.sort_values(["iser", "far"])
    front = ordered[ordered.far < ordered.far.cummin().shift(fill_value=np.inf)]
    axes.step(front.iser, front.far, where="post", color="black", linewidth=1, label="front")
    winner = trials.head(1)
    axes.scatter(winner.iser, winner.far, s=180, fc="none", ec="black", label="best trial")
    axes.locator_params(axis="x", nbins=4)
    return _svg(figure, axes)


def eer_by_dimensions(trials: pd.DataFrame, screened: pd.DataFrame | None) -> Markup:
    figure, axes = _panel("N: dimensions of the codes", "EER")
    if screened is not None:
        eers = screened.groupby("dimensions").eer
        sizes = eers.min().index
        axes.fill_between(sizes, eers.min(), eers.max(), alpha=0.15, label="screened: range")
        axes.plot(sizes, eers.median(), label="screened: median")
    axes.scatter(trials.dimensions, trials.eer, s=22, color="C1", label="trials", zorder=3)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda size, _: f"{size:g}" if f"{size:g}"[0] in "25" else "")
    return _svg(figure, axes)


def eer_by_cost(finalists: Sequence[FinalistCost]) -> Markup:
    figure, axes = _panel("milliseconds for an answer", "EER")
    axes.plot(
        [each.milliseconds for each in finalists],
        [each.eer for each in finalists],
        "o-",
        label="tuned encoders",
    )
    for each in finalists:
        point = each.milliseconds, each.eer
        axes.annotate(
            str(each.tuned_encoders),
            point,
            (0, 11),
            textcoords="offset points",
            ha="center",
            size=FONT_SIZE,
        )
        if each.ships:
            axes.scatter(*point, s=180, fc="none", ec="black", label="what ships")
    axes.set_xlim(0, 1.2 * finalists[-1].milliseconds)
    axes.set_ylim(0, 1.25 * max(0.01, *(each.eer for each in finalists)))
    return _svg(figure, axes)


def openness_curve(points: Sequence[OpennessPoint]) -> Markup:
    figure, axes = _panel("openness (share of the classes known)", "")
    along = [point.openness for point in points]
    axes.plot(along, [point.macro_f1 for point in points], "o-", label="macro-F1")
    axes.plot(along, [point.eer for point in points], "s-", label="EER")
    axes.set_xticks(along, [f"{p.openness:.2f}\n({p.known_share:.0%})" for p in points])
    axes.set_ylim(0, 1)
    return _svg(figure, axes)


def importance(shares: Mapping[str, float]) -> Markup:
    figure, axes = _panel("share of the loss explained", "")
    axes.barh(list(shares), list(shares.values()))
    axes.invert_yaxis()
    return _svg(figure, axes)


def _panel(horizontal: str, vertical: str) -> tuple[Figure, Axes]:
    # It is no wider than a phone, so its text is never scaled down.
    figure = Figure(figsize=(4.6, 4), layout="constrained")
    axes = figure.add_subplot()
    axes.set_xlabel(horizontal, fontsize=FONT_SIZE)
    axes.set_ylabel(vertical, fontsize=FONT_SIZE)
    axes.tick_params(which="both", labelsize=FONT_SIZE)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure, axes: Axes) -> Markup:
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=2, fontsize=FONT_SIZE, frameon=False)
    axes.yaxis.get_offset_text().set_fontsize(FONT_SIZE)
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
