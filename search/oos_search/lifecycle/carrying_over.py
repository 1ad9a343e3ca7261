"""Gives a new search what its model's champion knows of live traffic."""

from dataclasses import replace
from typing import TYPE_CHECKING

from oos_search.data.queues import KnownTraffic
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.registry.references import CHAMPION
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.protection import check_protected
from oos_trainers.core.rows import classes_of
from oos_trainers.core.text import normalise
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.storage import load_fitted
from oos_trainers.model_selection.splits import Splits, without_twins

if TYPE_CHECKING:
    from oos_search.registry.versions import ValidationRows


def carried_over(settings: SearchSettings, splits: Splits) -> tuple[SearchSettings, Splits]:
    """The champion's named rate, protected classes and rows of its own join the user's."""
    given, known, notes = settings, KnownTraffic(), []
    if champion := _champion(settings):
        rows, fitted = champion
        # The rows of `add-class` are among both, and their classes were never in the data.
        of_data = without_twins(rows.examples + rows.training, rows.reviewed)
        old_classes = set(classes_of(of_data)) & set(fitted.classes)
        # Two bots whose files are both called train.csv get the same name, and share nothing else.
        if 2 * len(old_classes & set(splits.classes)) >= len(old_classes):
            settings, known = _taken_over(settings, splits, rows, fitted, old_classes)
        elif rows.reviewed or fitted.named_rate or fitted.protected or rows.is_calibration_live:
            notes.append("Nothing carries over: the data lacks most of the champion's classes.")
    splits, kept = settings.with_traffic(splits, known), []
    if settings.target_rate and not given.target_rate:
        kept.append(f"--max-{settings.target_rate.rate} {settings.target_rate.limit:g}")
    check_protected(given.protect, splits.classes)
    protect = tuple(name for name in settings.protect if name in splits.classes)
    settings = settings.model_copy(update={"protect": protect})
    kept += [f"--protect {name}" for name in protect if name not in given.protect]
    if splits.is_calibration_live:
        kept.append(f"{len(splits.calibration)} calibration rows")
    if known.reviewed:
        kept.append(f"{len(known.reviewed)} reviewed or added rows")
    if kept:
        notes.append(
            f"From the champion, these carry over: {', '.join(kept)}. --no-carry-over drops them."
        )
    return settings, replace(splits, warnings=splits.warnings + notes)


def _champion(settings: SearchSettings) -> "tuple[ValidationRows, FittedClassifier] | None":
    if settings.no_carry_over or not Workspace(settings.workspace).has_store(settings.tracking_uri):
        return None
    with ModelCatalogue(settings.workspace, settings.tracking_uri).opened() as store:
        from oos_search.registry.versions import Registry

        registry = Registry(store)
        if not (champion := registry.look_up(settings.model_name, CHAMPION)):
            return None
        return registry.validation_rows(champion), load_fitted(registry.folder(champion))


def _taken_over(
    settings: SearchSettings,
    splits: Splits,
    rows: "ValidationRows",
    fitted: FittedClassifier,
    old_classes: set[str],
) -> tuple[SearchSettings, KnownTraffic]:
    if fitted.named_rate and not settings.target_rate:
        rate, limit = fitted.named_rate
        settings = settings.model_copy(update={f"max_{rate}": limit})
    protect = tuple(dict.fromkeys([*fitted.protected, *settings.protect]))
    settings = settings.model_copy(update={"protect": protect})

    # A class that has left the data takes its rows with it, and a new one takes over its texts.
    gone = old_classes - set(splits.classes)
    data = splits.train + splits.validation + splits.test
    taken = {normalise(row.text) for row in data if row.label and row.label not in fitted.classes}
    reviewed, calibration = (
        [row for row in side if row.label not in gone and normalise(row.text) not in taken]
        for side in (rows.reviewed, rows.calibration if rows.is_calibration_live else [])
    )
    return settings, KnownTraffic(
        reviewed, rows.drawn_at_random, rows.hand_picked, rows.review, calibration
    )
