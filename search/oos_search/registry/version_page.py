"""The report of a version by itself, which is all that one made with no search has."""

from oos_search.plots.templates import render
from oos_search.registry.aliases import Aliases
from oos_search.registry.versions import Registry, Version
from oos_search.tracking.store import Store
from oos_search.verdict import in_plain_words
from oos_trainers.calibration.live import live_rates
from oos_trainers.calibration.protection import protection_costs
from oos_trainers.model.storage import load_fitted


def log_version_page(store: Store, version: Version) -> bytes:
    fitted, run = (
        load_fitted(Registry(store).folder(version)),
        store.client.get_run(version.run_id).data,
    )
    validation, live = fitted.validation_metrics(), live_rates(fitted)
    texts = "messages of live traffic" if live else "messages like the validation rows"
    page = render(
        "version.html",
        standing=Aliases(store).standing(version),
        tags=run.tags,
        decision=fitted.decision,
        validation=validation,
        live=live,
        verdict=list(in_plain_words(live or validation, texts)),
        protected=protection_costs(fitted),
    )
    if "from_version" in run.tags:
        store.client.log_text(version.run_id, page, "report.html")
    return page.encode()
