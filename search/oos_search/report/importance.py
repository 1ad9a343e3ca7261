"""Estimates how much each hyperparameter affected the trials' losses."""

from collections.abc import Sequence
from typing import Final

import pandas as pd

from oos_search.tuning.trial import TrialRecord

MIN_TRIALS: Final = 5


def importances(records: Sequence[TrialRecord]) -> dict[str, float]:
    """Return the importances in a random forest fitted to the trials' losses, largest first."""
    sampled = [record for record in records if record.proposal.draws]
    draws = pd.DataFrame([record.proposal.draws for record in sampled]).astype(object)
    draws = draws.loc[:, draws.nunique() > 1]
    if len(sampled) < MIN_TRIALS or draws.empty:
        return {}
    from sklearn.ensemble import RandomForestRegressor  # It takes a second to import.

    # Fill gaps with the mode. A missing setting would only encode the trial's method again.
    filled = draws.fillna(draws.mode().iloc[0]).infer_objects()
    features = pd.get_dummies(filled, prefix_sep="=")
    forest = RandomForestRegressor(n_estimators=50, random_state=0)
    forest.fit(features.to_numpy(float), [record.metrics["loss"] for record in sampled])
    shares = pd.Series(forest.feature_importances_, features.columns.str.split("=").str[0])
    return {str(name): share for name, share in shares.groupby(level=0).sum().nlargest(10).items()}
