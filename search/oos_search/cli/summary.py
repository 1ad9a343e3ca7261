"""Prints results as tables and sentences for the terminal."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Final

import click

from oos_search.cli.tables import printable, show_table
from oos_search.results import (
    Comparison,
    RankedTrial,
    Recalibrated,
    RegisteredModel,
    Result,
    SearchResult,
    SweepResult,
)
from oos_search.settings.fields import with_config
from oos_search.verdict import in_plain_words, truest_figures
from oos_trainers.calibration.protection import ProtectionCost
from oos_trainers.methods.names import trial_description
from oos_trainers.metrics.scores import LiveRates, Metrics

RATES: Final = ("answered_share", "precision", "eer", "far", "frr", "iser", "auroc")
TITLES: Final = {
    "answered_share": "answered",
    "precision": "right answers",
    "micro_f1": "micro-F1",
    "exact_share": "wholly right",
}
LEADERBOARD_COLUMNS: Final = {"loss": "loss", "eer": "EER", "iser": "ISER", "auroc": "AUROC"}
"""None depends on a threshold, because only the winner's threshold is ever set for use."""


def show_result(
    result: Result, given: Mapping[str, Any], as_json: bool, verbose: bool = False
) -> None:
    if as_json:
        click.echo(result.model_dump_json())
    elif isinstance(result, SweepResult):
        _show_sweep(result)
    else:
        _show_search(result, given, verbose)
    if isinstance(result, SearchResult):
        fail_if_any(result.missed)


def fail_if_any(missed: Sequence[str]) -> None:
    if missed:
        raise click.ClickException("\n".join(f"{printable(each)}." for each in missed))


def _show_search(result: SearchResult, given: Mapping[str, Any], verbose: bool) -> None:
    trials, count = result.trials, result.encodings_screened
    screened = f"{count:,} encodings screened; " if count else ""
    cut_short = " Its time ran out before the rest." if result.out_of_time else ""
    click.echo(
        f"Search {result.search} ({result.state}): {screened}trials: "
        f"{trials.completed} completed, {trials.stopped_early} stopped early, "
        f"{trials.failed} failed.{cut_short}"
    )
    if not (result.best and result.validation and result.model):
        if result.error:
            click.echo(result.error)
        _show_next(["status" if result.state == "running" else "resume", result.search], given)
        return
    if verbose:
        _show_details(result)
    click.echo()
    show_in_plain_words(*truest_figures(result))
    if not result.live:
        click.echo(
            "Real traffic has another mix, and is often harder. `oos-search review` measures it."
        )
    for point in filter(None, (result.operating_point, result.precision_point)):
        click.echo(f"{point}.")
    if result.teacher:
        click.echo(result.teacher)
    if (result.operating_point or result.precision_point) and not result.model.promoted:
        click.echo("The champion keeps its own threshold. `oos-search calibrate` moves that.")
    _show_protection(result.protected)
    click.echo(f"\nWhy this model won: `oos-search report {result.search}`, or --verbose.")
    _show_link(result)
    click.echo()
    show_version(result.model, given)


def show_in_plain_words(figures: Metrics | LiveRates, texts: str) -> None:
    click.echo("\n  ".join(map(printable, in_plain_words(figures, texts))))


def _show_details(result: SearchResult) -> None:
    assert result.best and result.validation, "The search has finished."
    _show_leaderboard(result)
    if result.why:
        click.echo(f"Trial {result.best.trial} wins: {result.why}.")
    _show_comparisons(result)
    if result.milliseconds_per_text:
        click.echo(
            f"The model reads {' + '.join(result.embedders)}, and takes "
            f"{result.milliseconds_per_text:.0f} ms for a text on this machine."
        )

    columns = {"winner, validation": result.validation}
    if result.test:
        columns["winner, test"] = result.test
    if result.baseline and result.baseline.test:
        columns["softmax baseline, test"] = result.baseline.test
    show_figures(columns)
    _show_other_texts(result)
    if not result.test:
        click.echo("The validation rows also picked the model, so they flatter it.")
    if result.refit:
        click.echo(
            "The table is of the winner before its last fit. The registered model has also "
            f"learnt the {result.refit.rows} test rows; --no-refit keeps the measured one."
        )
    if result.stand_in_classes:
        click.echo("The validation FAR and EER are estimates from left-out classes.")
    _show_lead(result)
    if result.openness:
        points = (f"{point.eer:.3f} at {point.openness:.2f}" for point in result.openness)
        click.echo(f"Its validation EER by openness, as classes are hidden: {', '.join(points)}.")


def _show_other_texts(result: SearchResult) -> None:
    """The table holds for texts like the data file's. These are the texts that will really come."""
    if topics := result.new_topics:
        click.echo(
            f"On topics that nobody has labelled: FAR {topics.far:.3f}, EER {topics.eer:.3f}."
        )
    if live := result.live:
        far, frr = _with_interval(live, "far"), _with_interval(live, "frr")
        click.echo(f"On live traffic, by {live.rows} labelled texts: FAR {far}, FRR {frr}.")


def show_calibration(result: Recalibrated) -> None:
    if result.precision_point:
        click.echo(f"{result.precision_point}.")
    basis = f": {result.operating_point}" if result.operating_point else ""
    click.echo(f"The threshold is {result.threshold:.3f}{basis}.")
    rows = [
        [
            _title(name),
            f"{result.before[name].value:.3f}",
            "{:.3f} ({:.3f}-{:.3f})".format(rate.value, *rate.interval),
            rate.on,
        ]
        for name, rate in result.after.items()
    ]
    show_table(["", "before", "now, 95 %", "on"], rows)
    _show_protection(result.protected)


def _show_protection(costs: Sequence[ProtectionCost]) -> None:
    if costs:
        rows = [
            [c.label, f"{c.right_before} to {c.right}", f"{c.wrong_before} to {c.wrong}"]
            for c in costs
        ]
        show_table(["protected, on validation", "right answers", "wrong answers"], rows)
        click.echo("What protection rejects comes on top of a named FRR.")


def show_version(model: RegisteredModel, given: Mapping[str, Any], as_json: bool = False) -> None:
    if as_json:
        click.echo(model.model_dump_json())
        return
    outcome = "is now the champion" if model.promoted else "is the challenger, not promoted"
    click.echo(f"{model.name} version {model.version} {outcome}: {model.reason}.")
    reference = model.name if model.promoted else f"models:/{model.name}/{model.version}"
    _show_next(["predict", reference, "a text to try"], given)


def _show_next(arguments: list[str], given: Mapping[str, Any]) -> None:
    command, options = ["oos-search", *arguments], with_config(given)
    for name in ("workspace", "tracking_uri"):
        command += [f"--{name.replace('_', '-')}", options[name]] if name in options else []
    click.echo(f"\nNext: {shlex.join(command)}")


def _show_sweep(result: SweepResult) -> None:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    header = [column.replace("_", "\n") for column in result.table[0]]
    # This is wider than a small terminal, because scrolling is better than wrapped numbers.
    show_table(header, [[cell(value) for value in row.values()] for row in result.table], width=160)
    click.echo(f"Table: {result.csv}\nPlot:  {result.plot}")
    _show_link(result)
    click.echo(f"\n{result.recommendation}".rstrip())


def _show_link(result: Result) -> None:
    if result.url:
        is_local = result.url.startswith("http://127.0.0.1:5000/")
        click.echo(f"The trials{', once `oos-search ui` runs' if is_local else ''}: {result.url}")


def show_figures(columns: Mapping[str, Metrics]) -> None:
    has_several = any(figures.micro_f1 is not None for figures in columns.values())
    rates = RATES + ("micro_f1", "exact_share") * has_several
    rows = [[_title(rate), *(_with_interval(f, rate) for f in columns.values())] for rate in rates]
    rows.append(["macro-F1", *(f"{figures.macro_f1:.3f}" for figures in columns.values())])
    rows.append(
        ["rows", *(f"{f.rows - f.oos_rows} in, {f.oos_rows} out" for f in columns.values())]
    )
    show_table(["95 %", *columns], rows)


def _show_leaderboard(result: SearchResult) -> None:
    def row(trial: RankedTrial) -> list[Any]:
        is_baseline = result.baseline and trial.trial == result.baseline.trial
        method = f"{trial.method} (baseline)" if is_baseline else trial.method
        figures = [f"{trial.metrics[name]:.3f}" for name in LEADERBOARD_COLUMNS]
        encoding = trial_description(trial.method, trial.params)
        is_member = len(result.ensemble) > 1 and trial.trial in members
        return [f"{trial.trial}{' *' if is_member else ''}", method, encoding, *figures]

    members = {trial.trial for trial in result.ensemble}
    shown = filter(None, [*result.leaderboard, result.best, *result.ensemble, result.baseline])
    rows = {trial.trial: row(trial) for trial in shown}
    show_table(
        ["trial", "on validation", "encoding or detector", *LEADERBOARD_COLUMNS.values()],
        list(rows.values()),
    )
    if len(result.ensemble) > 1:
        click.echo("The model averages the trials marked *.")


def _show_comparisons(result: SearchResult) -> None:
    def row(each: Comparison) -> list[str]:
        lead = (
            "{:+.3f} ({:+.3f} to {:+.3f})".format(each.lead.size, *each.lead.interval)
            if each.lead
            else ""
        )
        return [each.choice, f"{each.error:.3f}", lead, each.verdict]

    tables = {
        "at equal settings": result.comparisons,
        "with an encoder tuned toward": result.tuning_targets,
    }
    for title, rows in tables.items():
        if rows:
            show_table([title, result.objective.upper(), "lead, 95 %", ""], list(map(row, rows)))
    if result.tuning_targets and result.finalists[0].ships:
        click.echo("No tuned encoder ships, as the model is about as good without one, and faster.")


def _show_lead(result: SearchResult) -> None:
    if not result.baseline:
        return
    lead = result.baseline.winner_lead
    low, high = lead.interval
    direction = "below" if lead.size >= 0 else "above"
    noise = ", which is inside the noise" if lead.is_noise else ""
    click.echo(
        f"The winner's {result.objective.upper()} is {abs(lead.size):.3f} {direction} the "
        f"baseline's{noise} (lead: {low:.3f} to {high:.3f})."
    )


def _title(rate: str) -> str:
    return TITLES.get(rate, rate.upper())


def _with_interval(figures: Metrics | LiveRates, rate: str) -> str:
    if (value := getattr(figures, rate)) is None:
        return "-"
    low, high = figures.intervals[rate]
    return f"{value:.3f} ({low:.3f}-{high:.3f})"
