"""Gives a new search what its model's champion knows of live traffic."""

from dataclasses import replace

from oos_search.registry.catalogue import ModelCatalogue
from oos_search.registry.references import CHAMPION
from oos_search.settings.search import SearchSettings
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.protection import check_protected
from oos_trainers.core.labels import label_of
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import classes_of, usable
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.storage import load_fitted
from oos_trainers.model_selection.splits import Splits, without_keys
from oos_trainers.teaching.teacher import Teacher


def carried_over(
    settings: SearchSettings, splits: Splits, teacher: Teacher | None = None
) -> tuple[SearchSettings, Splits]:
    """The champion's named rate, protected classes and rows of its own join the user's."""
    given, earlier, notes = settings, None, []
    champion, forgotten = _known_of_model(settings)
    if champion:
        rows, fitted = champion
        of_data = usable(Use.VALIDATE, [*rows.rows, *(rows.superseded or ())]) + rows.of(
            Origin.DESCRIPTION
        )
        old_classes = set(classes_of(of_data)) & set(fitted.classes)
        gone = old_classes - set(splits.classes)
        # Two bots whose files are both called train.csv get the same name, and share nothing else.
        if 2 * len(gone) <= len(old_classes):
            settings = _with_goal_of(fitted, settings)
            # A class that has left the data takes with it the rows that have no other.
            staying = (row for row in rows.rows if not row.label or set(row.classes) - gone)
            earlier = replace(
                rows, rows=[replace(r, label=label_of(set(r.classes) - gone)) for r in staying]
            )
        elif rows.has_users_texts or fitted.decision.operating_point or fitted.protected:
            notes.append("Nothing carries over: the data lacks most of the champion's classes.")
    splits, kept = (
        without_keys(
            settings.with_queues(without_keys(splits, forgotten), earlier, teacher), forgotten
        ),
        [],
    )
    if settings.target_rate and not given.target_rate:
        kept.append(settings.target_rate.flag)
    if settings.min_precision and not given.min_precision:
        kept.append(f"--min-precision {settings.min_precision:g}")
    check_protected(given.protect, splits.classes)
    protect = tuple(name for name in settings.protect if name in splits.classes)
    settings = settings.model_copy(update={"protect": protect})
    kept += [f"--protect {name}" for name in protect if name not in given.protect]
    if sample := usable(Use.CARRY_OVER, splits.calibration):
        kept.append(f"{len(sample)} calibration rows")
    if earlier and (held := set(earlier.reviewed) & set(splits.reviewed)):
        kept.append(f"{len(held)} reviewed or added rows")
    if earlier and (held := set(earlier.taught + earlier.of(Origin.WRITTEN)) & set(splits.rows)):
        kept.append(f"{len(held)} rows of a teacher")
    if kept:
        notes.append(
            f"From the champion, these carry over: {', '.join(kept)}. --no-carry-over drops them."
        )
    return settings, replace(splits, warnings=splits.warnings + notes)


def _known_of_model(
    settings: SearchSettings,
) -> tuple[tuple[Splits, FittedClassifier] | None, set[int]]:
    """Its champion, if that is to carry over, and the keys of the texts that it has forgotten."""
    if not Workspace(settings.workspace).has_store(settings.tracking_uri):
        return None, set()
    with ModelCatalogue(settings.workspace, settings.tracking_uri).opened() as store:
        from oos_search.registry.forgotten import forgotten_keys
        from oos_search.registry.versions import Registry

        registry, forgotten = Registry(store), forgotten_keys(store, settings.model_name)
        if settings.no_carry_over or not (
            champion := registry.look_up(settings.model_name, CHAMPION)
        ):
            return None, forgotten
        return (registry.record(champion).splits, load_fitted(registry.folder(champion))), forgotten


def _with_goal_of(fitted: FittedClassifier, settings: SearchSettings) -> SearchSettings:
    goal = Goal.of(fitted).changed(settings.target_rate, settings.min_precision)
    rate = {f"max_{goal.target_rate.rate}": goal.target_rate.limit} if goal.target_rate else {}
    protect = tuple(dict.fromkeys([*fitted.protected, *settings.protect]))
    return settings.model_copy(
        update=rate | {"protect": protect, "min_precision": goal.min_precision}
    )
