"""The task of a search's workers: train a proposed method, and report each of its steps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oos_search.tuning.trial import KEPT_ITS_START, Proposal, Step
from oos_trainers.core.rows import Rows
from oos_trainers.encodings.topology import RULES
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.evaluation import Evaluation, step_metrics


@dataclass(frozen=True)
class TrainingTask:
    evaluation: Evaluation
    test: Rows | None = None
    """A sweep's test rows. They are measured at every step, but never used for selection."""
    for_baseline: Evaluation | None = None
    """How the baseline is evaluated, if it cannot be evaluated like the other trials."""

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        evaluation = (self.for_baseline if proposal.is_baseline else None) or self.evaluation
        problem, method = evaluation.problem, METHODS[proposal.method](**proposal.params)
        for candidate in evaluation.candidates(method, proposal.seed):
            metrics = step_metrics(candidate, problem.objective, self.test)
            kept = candidate.scores if evaluation.by_unseen_classes else candidate
            classifier = candidate.classifier
            rule = classifier.detector if isinstance(classifier.detector, RULES) else None
            tags, start = classifier.tags, candidate.start_codes
            if start is not None:
                is_unmoved = np.allclose(start, classifier.codes, atol=1e-6)
                tags["ces"] = KEPT_ITS_START if is_unmoved else "moved its codes"
            yield Step(metrics, problem.classes, classifier.codes, kept, tags, rule, start)
