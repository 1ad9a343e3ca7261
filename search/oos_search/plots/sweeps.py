"""The summary plot of each kind of sweep."""

from pathlib import Path
from typing import Final

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

METRICS: Final = {"eer": "EER", "macro_f1": "macro-F1", "pooled_f1": "pooled F1"}

DODGE_POINTS: Final = 4
PANE_PIXELS: Final = (860, 560)
"""MLflow shows a picture at its own size, in a pane that is about this large on a laptop."""


def draw_encodings(table: pd.DataFrame, path: Path) -> None:
    by_size = table.dropna(subset="dimensions").astype({"dimensions": int})
    kinds = {"random-encoding": "trained networks", "screened": "closed-form screen"}
    shown = [method for method in kinds if method in set(by_size.method)]
    figure = Figure(figsize=(10, 0.8 + 2.7 * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), 3, sharey="col", squeeze=False)
    for method, row in zip(shown, panels, strict=True):
        for rate, axes in zip(("eer", "far", "iser"), row, strict=True):
            _rate_by_size(axes, by_size[by_size.method == method], rate)
            others = table[table.dimensions.isna()].to_dict("records")
            for number, other in enumerate(others):
                # Each line's dashes fall in the others' gaps, so that equal lines all show.
                dashes = (2 * number, (2, 2 * len(others)))
                level, colour = other[f"{rate}_mean"], f"C{number + 3}"
                axes.axhline(level, color=colour, linestyle=dashes, label=other["method"])
            axes.set(title=f"{rate.upper()}, {kinds[method]}", xlabel="N")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    _save(figure, path)


def _rate_by_size(axes: Axes, rows: pd.DataFrame, rate: str) -> None:
    # Strings are spaced evenly on the axis. As numbers, 20 and 21 would overlap.
    sizes = rows.dimensions.astype(str)
    mean, spread = rows[f"{rate}_mean"], rows[f"{rate}_std"].fillna(0)
    axes.errorbar(sizes, mean, spread, fmt="o-", capsize=3, label="mean ± SD, validation rows")
    axes.plot(sizes, rows[f"{rate}_min"], "v-", label="minimum, validation rows")
    axes.plot(sizes, rows[f"{rate}_fresh"], "s--", label="that same encoding, fresh rows")


def draw_tail_sizes(table: pd.DataFrame, path: Path) -> None:
    _draw_metrics(table, path, panel="distance", line="k", along="tail_size", scale="log")


def draw_openness(table: pd.DataFrame, path: Path) -> None:
    _draw_metrics(table, path, panel="classes", line="detector", along="openness", scale="linear")


def _draw_metrics(
    table: pd.DataFrame, path: Path, *, panel: str, line: str, along: str, scale: str
) -> None:
    columns = list(table.groupby(panel, sort=False))
    figure = Figure(figsize=(2.5 + 3.5 * len(columns), 6.6), layout="constrained")
    panels = figure.subplots(len(METRICS), len(columns), sharey="row", squeeze=False)
    for (title, rows), column in zip(columns, panels.T, strict=True):
        for axes, (score, name) in zip(column, METRICS.items(), strict=True):
            lines = rows.sort_values(along).groupby(line)
            for number, (label, points) in enumerate(lines):
                mean, spread = points[f"{score}_mean"], points[f"{score}_std"].fillna(0)
                # Each line is drawn a little further right, so that equal ones all show.
                shift = DODGE_POINTS * (number - (len(lines) - 1) / 2) / 72
                drawn = axes.errorbar(
                    points[along], mean, spread, fmt="o-" if number < 10 else "s--", capsize=3
                )
                drawn.set_label(str(label))
                for artist in drawn.get_children():
                    artist.set_transform(offset_copy(axes.transData, figure, shift))
            axes.set(title=f"{panel}: {title}", xlabel=along.replace("_", " "), xscale=scale)
            axes.set_ylabel(f"{name}, mean ± SD")
            axes.set_xticks(ticks := rows[along].unique(), [f"{tick:.3g}" for tick in ticks])
            axes.minorticks_off()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", title=line)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=min(PANE_PIXELS / figure.get_size_inches()))


PLOTS: Final = {
    "encodings": draw_encodings,
    "openness": draw_openness,
    "tail-size": draw_tail_sizes,
}
