"""Publishes a search's outcome to MLflow: runs, a registered version, and maybe a new champion.

Every step is idempotent, so publishing can be repeated after a crash.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oos_search.process.progress import Progress
from oos_search.registry.aliases import Aliases
from oos_search.registry.promotion import Promotion
from oos_search.registry.references import CHAMPION
from oos_search.registry.versions import Registry, Version, VersionRecord
from oos_search.report.page import report_page
from oos_search.results import RegisteredModel, Result, SearchResult, SweepResult
from oos_search.settings.base import Settings
from oos_search.settings.search import SearchSettings
from oos_search.tracking.copier import copying_trials
from oos_search.tracking.links import describe_search, describe_sweep, trials_page, ui_address
from oos_search.tracking.runs import Runs
from oos_search.tracking.store import STORE_ERRORS, Store, store_of, with_retries
from oos_search.tuning.journal import Journal
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.files import write_atomically
from oos_trainers.core.origins import Origin
from oos_trainers.model_selection.gate import Verdict
from oos_trainers.model_selection.splits import Splits


class Publisher:
    def __init__(self, folder: SearchFolder, settings: Settings) -> None:
        self._folder, self._settings, self._store = folder, settings, store_of(folder, settings)
        self.runs = Runs(self._store, folder, settings, settings.trial_settings)

    @contextmanager
    def logging_trials(self) -> Iterator[None]:
        """Log trials as they finish. If the block fails, end the search's run."""
        try:
            with copying_trials(self._folder, self._settings.trial_settings):
                yield
        except BaseException as error:
            with suppress(*STORE_ERRORS, OSError):  # Resuming logs whatever is missed here.
                self.runs.end("FAILED" if isinstance(error, Exception) else "KILLED")
            raise

    def publish(self, progress: Progress) -> None:
        """Log the outcome that computing wrote, and store the result."""
        progress.stage("Recording in MLflow")
        folder = self._folder
        result = with_retries(lambda: _log_outcome(folder, self._settings, self._store, self.runs))
        records.write(folder.result, result)
        shutil.rmtree(folder.model, ignore_errors=True)
        Journal(folder.trials).drop_scores()


def fetch_model(folder: SearchFolder, settings: Settings, model: RegisteredModel) -> None:
    """Download a model that a cluster job registered into the workspace."""
    registry = Registry(store_of(folder, settings))
    registry.folder(registry.find(f"models:/{model.name}/{model.version}"))


def _log_outcome(folder: SearchFolder, settings: Settings, store: Store, runs: Runs) -> Result:
    result: Result = records.read(folder.outcome, settings.result_type)
    runs.sync()
    result.run_id = runs.parent_id
    result.url = f"{ui_address(store.uri)}/{trials_page(runs.experiment_id, runs.parent_id)}"
    splits = records.read(folder.splits, Splits)
    runs.log_datasets(splits)
    if isinstance(result, SearchResult) and isinstance(settings, SearchSettings) and result.best:
        listed = *result.leaderboard, *result.ensemble, *result.comparisons, *result.tuning_targets
        for trial in filter(None, (result.best, result.baseline, *listed)):
            trial.run_id = runs.run_id(trial.trial)
        runs.log_winner(result.best, result.ensemble, result.metrics())
        command = records.read(folder.command, dict) if folder.command.exists() else {}
        rows = [row for row in splits.rows if row.origin is not Origin.TEST]
        record = VersionRecord(
            settings.objective, Splits(rows, splits.superseded, review=splits.review), **command
        )
        name = settings.model_name
        version = Registry(store).register(folder.model, record, name, runs.parent_id)
        _consider_for_champion(version, result, settings, Promotion(store))
        runs.describe(description := describe_search(result, runs.experiment_id))
        store.client.update_model_version(version.name, str(version.number), description)
        Aliases(store).show_champion(Registry(store).look_up(name, CHAMPION))
        write_atomically(
            folder.report,
            report_page(folder, settings, result, Aliases(store).standing(version)).encode(),
        )
    elif isinstance(result, SweepResult):
        runs.describe(describe_sweep(result, runs.experiment_id))
    with tempfile.TemporaryDirectory() as scratch:
        records.write(copy := Path(scratch, folder.result.name), result)
        runs.log_result(copy)
    runs.end("FINISHED")
    return result


def _consider_for_champion(
    version: Version, result: SearchResult, settings: SearchSettings, promotion: Promotion
) -> None:
    # Test rows can fail the job, but they never choose the champion.
    figures, side = (result.live, "live") if result.live else (result.validation, "validation")
    if missed := settings.requirements.missed_by(figures, side):
        result.model = promotion.apply_verdict(version, Verdict(False, missed[0]))
    else:
        result.model = promotion.challenge(version, settings.iser_tolerance)
    # A threshold that suits live traffic need not suit rows that were cut from the data file.
    test = result.test if settings.test or not result.live else None
    result.missed = missed + settings.requirements.missed_by(test, "test")
    result.missed += promotion.missed(version)
