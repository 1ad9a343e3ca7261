"""From a search's journal to its winner: an ensemble of trials if they allow one, or one trial."""

from collections.abc import Sequence
from dataclasses import dataclass

from oos_search.tuning.journal import ENSEMBLE_CANDIDATES, Journal
from oos_search.tuning.trial import TrialRecord
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.ensemble import Ensemble, Member, pick_members
from oos_trainers.model_selection.evaluation import Evaluation, measured_scores
from oos_trainers.model_selection.final_fit import Winner
from oos_trainers.model_selection.picking import optimism, pick_winner
from oos_trainers.model_selection.trial import FinishedTrial


@dataclass(frozen=True)
class Choice:
    winner: Winner
    records: list[TrialRecord]
    """The trials that make up the winner, best first."""
    reason: str


def choose_winner(
    ranked: Sequence[TrialRecord], journal: Journal, evaluation: Evaluation
) -> Choice:
    record_of = {record.proposal.number: record for record in ranked}
    if not evaluation.by_unseen_classes:
        contenders = [r for r in ranked if r is ranked[0] or r.proposal.is_default]
        trials = [finished_trial(record, journal) for record in contenders]
        trial, reason = pick_winner(trials, len(ranked), evaluation)
        return Choice(trial, [record_of[trial.number]], reason)

    kept = [r for n, r in enumerate(ranked) if n < ENSEMBLE_CANDIDATES or not r.proposal.is_sampled]
    members = pick_members([_member(record, journal) for record in kept], evaluation.problem)
    added = sum(not member.is_in_portfolio for member in members)
    reason = (
        f"it has the lowest validation loss in an ensemble of {len(members)}, of which "
        f"{len(members) - added} are the portfolio's and {added} were found by the search"
    )
    return Choice(
        Ensemble(members, evaluation.problem),
        [record_of[member.number] for member in members],
        reason if len(members) > 1 else "no other trial can improve on it in an ensemble",
    )


def optimism_of(winner: Winner, ranked: Sequence[TrialRecord], objective: Objective) -> float:
    """Compare with the default or, if that has not run, with the median trial."""
    unpicked = next((r for r in ranked if r.proposal.is_default), ranked[len(ranked) // 2])
    scores = measured_scores(winner.candidate.scores)
    return optimism(scores, unpicked.metrics[objective], objective)


def finished_trial(record: TrialRecord, journal: Journal) -> FinishedTrial:
    proposal, candidate = record.proposal, journal.candidate(record)
    method = METHODS[proposal.method](**proposal.params)
    return FinishedTrial(
        proposal.number, method, proposal.seed, record.best_step, candidate, proposal.is_default
    )


def _member(record: TrialRecord, journal: Journal) -> Member:
    proposal, scores = record.proposal, journal.scores(record)
    method = METHODS[proposal.method](**proposal.params)
    return Member(
        proposal.number, method, proposal.seed, record.best_step, scores, proposal.is_in_portfolio
    )
