"""The plot that each sweep ends in."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def draw_encodings(table: pd.DataFrame, path: Path) -> None:
    by_size = table.dropna(subset="dimensions").astype({"dimensions": int})
    kinds = {"random-encoding": "trained networks", "screened": "closed-form screen"}
    shown = [method for method in kinds if method in set(by_size.method)]
    figure = Figure(figsize=(13, 0.6 + 3.6 * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), 3, sharey="col", squeeze=False)
    for method, row in zip(shown, panels, strict=True):
        for rate, axes in zip(("eer", "far", "iser"), row, strict=True):
            _rate_by_size(axes, by_size[by_size.method == method], rate)
            for colour, other in enumerate(table[table.dimensions.isna()].to_dict("records"), 3):
                level = other[f"{rate}_mean"]
                axes.axhline(level, color=f"C{colour}", linestyle=":", label=other["method"])
            axes.set(title=f"{rate.upper()}, {kinds[method]}", xlabel="N")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=110)


def _rate_by_size(axes: Axes, rows: pd.DataFrame, rate: str) -> None:
    sizes = rows.dimensions
    mean, spread = rows[f"{rate}_mean"], rows[f"{rate}_std"].fillna(0)
    axes.errorbar(sizes, mean, spread, fmt="o-", capsize=3, label="mean ± SD, validation rows")
    axes.plot(sizes, rows[f"{rate}_min"], "v-", label="minimum, validation rows")
    axes.plot(sizes, rows[f"{rate}_fresh"], "s--", label="that same encoding, fresh rows")
    axes.set_xscale("log")
    axes.set_xticks(sizes, sizes.astype(str), fontsize=8)
    axes.minorticks_off()
