"""The tables of Prakhya, Venkataram and Kalita: python -m benchmarks.second_paper DATA"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from benchmarks.documents import DOCUMENT_SETS, documents, drawn, write_sides
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.searches import search
from oos_search import api
from oos_search.data.reading import Reader
from oos_search.ray_backend.local import running_ray
from oos_search.registry.catalogue import ModelCatalogue
from oos_trainers.core.rows import Example

BASELINES = ("svm", "cbs-svm", "weibull-svm", "ncm", "kernel-ridge")


def openness(data: Path, out: Path, name: str, **options: Any) -> pd.DataFrame:
    def run() -> list[dict[str, Any]]:
        texts = documents(data, name)
        files = write_sides(texts, texts, out / "documents" / name)
        return api.sweep(
            "openness", workspace=out, quiet=True, head="cnn", **files, **options
        ).table

    table = pd.DataFrame(remembered(out, {"sweep": "openness", "set": name, **options}, run))
    scores = ["macro_f1_mean", "pooled_f1_mean"]
    return table.pivot_table(scores, "detector", ["classes", "known"], sort=False)


def main_tables(data: Path, out: Path, draws: int) -> pd.DataFrame:
    """Table III of the paper, with each single detector beside the ensemble."""
    options = {"draws": draws, "method": list(BASELINES)}
    shares = {10: [25, 50, 75, 100], 20: [25, 50, 75]}  # The paper leaves the last cell empty.

    def table(name: str) -> pd.DataFrame:
        halves = (
            openness(data, out, name, classes=c, known=k, **options) for c, k in shares.items()
        )
        return pd.concat(halves, axis=1).sort_index(axis=1)

    return pd.concat({name: table(name) for name in DOCUMENT_SETS})


def small_domains(data: Path, out: Path, draws: int) -> pd.DataFrame:
    """Table IV. The shares give 2, 3 and 4 known classes of 3, 4 and 5."""
    return openness(data, out, "amazon50", classes=[3, 4, 5], known=[50, 75, 80], draws=draws)


def half_known(data: Path, out: Path, draws: int) -> pd.DataFrame:
    """Whole searches on 20 Newsgroups, with no out-of-scope row to pick by."""

    def run(draw: int) -> dict[str, Any]:
        texts = documents(data, "20newsgroups")
        files = write_sides(texts, drawn(texts, 10, draw), out / "documents" / f"half-{draw}")
        return search(out, name=f"half-{draw}", method="open-ensemble", trials=16, **files)

    results = [remembered(out, {"half-known": draw}, partial(run, draw)) for draw in range(draws)]
    table = pd.DataFrame(result["test"] for result in results)[["macro_f1", "pooled_f1", "eer"]]
    return pd.concat([table, table.mean().to_frame("mean").T])


def new_classes(data: Path, out: Path, draws: int) -> pd.DataFrame:
    """A search of eight products and `add-class` with two more, against a search of all ten."""

    def run(method: str, draw: int) -> dict[str, dict[str, float]]:
        texts = documents(data, "amazon50")
        ten, models = drawn(texts, 10, draw), {}
        for stage, known in (("eight", ten[:8]), ("all ten", ten)):
            files = write_sides(texts, known, out / "documents" / f"known-{len(known)}")
            name = f"{method}-{draw}-{stage}-{time.time_ns()}"
            models[stage] = api.launch(
                name=name, method=method, trials=3, workspace=out, quiet=True, **files
            ).model
        more = [Example(text, label) for label in ten[8:] for text in texts[label][:140]]
        models["added"] = ModelCatalogue(out).add_rows(models["eight"].name, more).model

        test = [row for row in Reader().read(str(files["test"])).examples if row.label in ten]
        rows, figures = pd.DataFrame(test), {}
        for stage, model in models.items():
            right = rows.label == [p.label for p in api.load(model.path).predict(list(rows.text))]
            is_old = rows.label.isin(ten[:8])
            figures[stage] = {"old classes": right[is_old].mean(), "new": right[~is_old].mean()}
        return figures

    runs = {
        (method, draw): pd.DataFrame(
            remembered(out, {"new-classes": method, "draw": draw}, partial(run, method, draw))
        ).T
        for method in ("fusion", "ncm", "open-ensemble")
        for draw in range(draws)
    }
    return pd.concat(runs).groupby(level=[0, 2], sort=False).mean()


def tail_size_cost(data: Path, out: Path, draws: int) -> pd.DataFrame:
    """Seconds for the default 40 settings and for one, with Ray running and embeddings cached."""
    texts = documents(data, "20newsgroups")
    files = write_sides(texts, texts, out / "documents" / "20newsgroups")

    def seconds(**grid: Any) -> float:
        start = time.perf_counter()
        api.sweep("tail-size", workspace=out, quiet=True, draws=draws, **files, **grid)
        return time.perf_counter() - start

    single = {"tail_size": 20, "distance": "eucos", "k": 3}
    _, one, forty = seconds(**single), seconds(**single), seconds()
    return pd.DataFrame([{"one setting": one, "forty": forty, "ratio": forty / one}])


PARTS: dict[str, Callable[[Path, Path, int], pd.DataFrame]] = {
    part.__name__.replace("_", "-"): part
    for part in (main_tables, small_domains, half_known, new_classes, tail_size_cost)
}


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=list(PARTS))
@click.option("--draws", default=3)
def main(data: Path, out: Path, parts: list[str], draws: int) -> None:
    with running_ray(cpus=None):
        for part in parts:
            click.echo(f"\n{part}\n{PARTS[part](data, out, draws).round(3).to_string()}")


if __name__ == "__main__":
    main()
