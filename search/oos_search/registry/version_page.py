"""The report of a version by itself, which is all that one made with no search has."""

from oos_search.plots.templates import render
from oos_search.registry.aliases import Aliases
from oos_search.registry.versions import Registry, Version
from oos_search.tracking.store import Store
from oos_trainers.calibration.live import live_rates
from oos_trainers.calibration.protection import protection_costs
from oos_trainers.metrics.intervals import metrics_with_intervals
from oos_trainers.model.storage import load_fitted


def log_version_page(store: Store, version: Version) -> bytes:
    fitted, run = (
        load_fitted(Registry(store).folder(version)),
        store.client.get_run(version.run_id).data,
    )
    page = render(
        "version.html",
        standing=Aliases(store).standing(version),
        tags=run.tags,
        decision=fitted.decision,
        validation=metrics_with_intervals(fitted.answered_left_out, fitted.threshold),
        live=live_rates(fitted.left_out, fitted.threshold),
        protected=protection_costs(fitted),
    )
    if "from_version" in run.tags:
        store.client.log_text(version.run_id, page, "report.html")
    return page.encode()
