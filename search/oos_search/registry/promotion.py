"""Moves the `champion` alias: through the promotion gate, by force, or in a rollback."""

import shlex

from oos_search.registry.aliases import Aliases
from oos_search.registry.version_page import log_version_page
from oos_search.registry.versions import Registry, Version
from oos_search.results import RegisteredModel
from oos_search.tracking.store import Store
from oos_trainers.core.origins import FAIR_SAMPLE, Origin, Use
from oos_trainers.core.rows import Example, keys_of, labels_of, usable, with_origin
from oos_trainers.errors import InputError
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model_selection.gate import Gate, Verdict, WrongAnswer, wrong_answers
from oos_trainers.model_selection.splits import Splits, without_twins


class Promotion:
    def __init__(self, store: Store) -> None:
        self._registry, self._aliases = Registry(store), Aliases(store)
        self._store, self._embeddings = store, store.workspace.embeddings

    def challenge(self, version: Version, iser_tolerance: float) -> RegisteredModel:
        """Compare with the champion on the challenger's validation rows, never on test rows."""
        with self._aliases.locked_champion(version) as champion:
            if refusal := self._for_must_pass_rows(version):
                return self._record_verdict(version, refusal)
            if champion is None:
                return self._record_verdict(version, Verdict(True, "there was no champion"))
            if champion == version:
                return self._record_verdict(version, Verdict(True, "it was the champion already"))
            ours, theirs = (self._registry.record(each) for each in (version, champion))
            new, old = (
                with_cache(self._registry.model(each), self._embeddings)
                for each in (version, champion)
            )
            is_behind, rows = self._registry.is_later(champion, version), ours.splits.rows
            if is_behind and (lost := _lost(new, old, theirs.splits)):
                reason = f"it lacks {lost} that the champion got since; launch again to keep that"
                return self._record_verdict(version, Verdict(False, reason))
            n_changed = 0 if is_behind else _count_changed(old, theirs.splits, rows)
            # A challenger that was given no traffic is still judged on the champion's.
            live = without_twins(
                usable(FAIR_SAMPLE | Use.CARRY_OVER, theirs.splits.rows), usable(Use.JUDGE, rows)
            )
            rows = rows + with_origin(Origin.SAMPLE, live)
            verdict = Gate(ours.objective, iser_tolerance).compare(new, old, rows, n_changed)
            return self._record_verdict(version, verdict)

    def apply_verdict(self, version: Version, verdict: Verdict) -> RegisteredModel:
        with self._aliases.locked_champion(version):
            return self._record_verdict(version, verdict)

    def succeed(self, old: Version, new: Version, relation: str) -> RegisteredModel:
        """Make `new` the champion, without the gate, if it was derived from the champion."""
        with self._aliases.locked_champion(new) as champion:
            standing = "the champion" if champion == old else "not the champion"
            reason = f"it {relation} version {old.number}, {standing}"
            verdict = self._for_must_pass_rows(new) or Verdict(champion == old, reason)
            if (
                champion
                and champion != old
                and old.number in self._aliases.earlier_champions(champion)
            ):
                advice = f"To change version {champion.number}, run the command again on {old.name}"
                verdict = Verdict(False, f"{reason} any more. {advice}", may_be_forced=False)
            model = self._record_verdict(new, verdict)
        log_version_page(self._store, new)
        return model

    def missed(self, version: Version) -> list[str]:
        return [f"A row that must pass fails: {row}" for row in self._failed_rows(version)]

    def _failed_rows(self, version: Version) -> list[WrongAnswer]:
        """The rows that the version must pass, and does not."""
        if not (rows := self._registry.record(version).splits.must_pass):
            return []
        model = with_cache(self._registry.model(version), self._embeddings)
        return wrong_answers(model, rows)

    def _for_must_pass_rows(self, version: Version) -> Verdict | None:
        if not (failed := self._failed_rows(version)):
            return None
        return Verdict(False, f"it fails {len(failed)} of the rows that must pass: {failed[0]}")

    def rollback(self, champion: Version) -> RegisteredModel:
        name = champion.name
        with self._aliases.locked_champion(champion):
            if not (earlier := self._aliases.earlier_champions(champion)):
                raise InputError(
                    f"{name} has no earlier champion. To choose a version, run "
                    f"`oos-search promote models:/{name}/N --force`."
                )
            version = self._registry.find(f"models:/{name}/{earlier[-1]}")
            verdict = Verdict(True, f"version {champion.number} was rolled back")
            restored = self._registered_model(version, verdict)
            self._aliases.tag_outcome(version, "promoted", verdict.reason)
            self._aliases.tag_outcome(
                champion, "rolled back", f"version {version.number} was restored"
            )
            self._aliases.drop_challenger(version)
            # No store call may follow: if it failed, the retry would go one more version back.
            self._aliases.set_champion(version, "rollback")
        return restored

    def _record_verdict(self, version: Version, verdict: Verdict) -> RegisteredModel:
        if not verdict.promoted and verdict.may_be_forced:
            uri = shlex.quote(f"models:/{version.name}/{version.number}")
            advice = f"To ship it, run: oos-search promote {uri} --force"
            verdict = Verdict(False, f"{verdict.reason}. {advice}")
        model = self._registered_model(version, verdict)  # It may download, so before any move.
        self._aliases.record(version, verdict)
        return model

    def _registered_model(self, version: Version, verdict: Verdict) -> RegisteredModel:
        return RegisteredModel(
            name=version.name,
            version=version.number,
            promoted=verdict.promoted,
            reason=verdict.reason,
            path=self._registry.folder(version),
        )


def _lost(new: Model, champion: Model, its_rows: Splits) -> str | None:
    """What the owner gave the champion by hand, and a challenger would take away."""
    if champion.fitted.protected.keys() - new.fitted.protected.keys():
        return "a protected class"
    fixes = [row.text for row in its_rows.rows if row.origin is Origin.FIX]
    return None if new.fitted.has_learnt(fixes).all() else "a fix"


def _count_changed(champion: Model, its_rows: Splits, rows: list[Example]) -> int:
    """The rows that the champion learnt, and that `rows` lack or have under another label."""
    learnt = usable(Use.RECALL, its_rows.rows)
    if stored := champion.fitted.stored_rows:  # An older record lacks some.
        learnt += usable(Use.RECALL, stored.examples(champion.classes))
    rows = [row for row in rows if row.origin is not Origin.MUST_PASS]
    before, now = (set(zip(keys_of(each), labels_of(each), strict=True)) for each in (learnt, rows))
    return len(before - now)
