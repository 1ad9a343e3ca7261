"""Finished trials on disk. This, not Tune's state or MLflow, is the record of a search.

trials/0007.json         the record, written last
trials/0007/             its artifacts
trials/0007.safetensors  its recipe and scores, if it can still be part of the winner
trials/.7+9-*            the fits of an ensemble of those trials, until the search is published
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from oos_search.tuning.artifacts import write_artifacts
from oos_search.tuning.trial import Step, TrialRecord
from oos_search.workspace import records
from oos_trainers.core.component import write_component

ENSEMBLE_CANDIDATES: Final = 32
"""This many of the best sampled trials may join an ensemble, and so may all the others."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.records: list[TrialRecord] = []
        self.refresh()

    def refresh(self) -> None:
        """Load the records that another thread or process has added."""
        known = {record.proposal.number for record in self.records}
        paths = (path for path in self._folder.glob("*.json") if path.stem.isdecimal())
        new = sorted(path for path in paths if int(path.stem) not in known)
        for path in new:
            with suppress(records.DamagedRecordError):  # A resumed search runs that trial again.
                self.records.append(records.read(path, TrialRecord))

    def add(self, record: TrialRecord, steps: Sequence[Step]) -> None:
        self.artifacts(record).mkdir(parents=True, exist_ok=True)
        write_artifacts(record, steps, self.artifacts(record))
        trial = steps[record.best_step].trial if record.has_result else None
        rivals = [*self._sampled(), record] if trial and _is_one_of_many(record) else []
        losers = sorted(rivals, key=_rank)[ENSEMBLE_CANDIDATES:]
        if trial and not any(loser is record for loser in losers):
            write_component(trial, self.kept(record))
        records.write(self._path(record, ".json"), record)
        self.records.append(record)
        for loser in losers[:1]:
            self.kept(loser).unlink(missing_ok=True)

    def ranked(self) -> list[TrialRecord]:
        """The trials that have a result, best first."""
        return sorted((record for record in self.records if record.has_result), key=_rank)

    def contenders(self) -> list[TrialRecord]:
        """The trials whose recipes and scores are kept, best first."""
        dropped = {record.proposal.number for record in self._sampled()[ENSEMBLE_CANDIDATES:]}
        return [record for record in self.ranked() if record.proposal.number not in dropped]

    def files_to_resume(self) -> Iterator[Path]:
        yield from (self._path(record, ".json") for record in self.records)
        yield from map(self.kept, self.contenders())

    def seconds_spent(self) -> float:
        """The wall-clock time during which at least one trial was running."""
        spent, counted_to = 0.0, 0.0
        for record in sorted(self.records, key=lambda record: record.started):
            spent += max(0, record.ended - max(record.started, counted_to))
            counted_to = max(counted_to, record.ended)
        return spent

    def drop_scores(self) -> None:
        for path in self._folder.glob("*.safetensors"):
            path.unlink()

    def counts(self) -> Counter[str]:
        return Counter(record.state for record in self.records)

    def kept(self, record: TrialRecord) -> Path:
        return self._path(record, ".safetensors")

    def last_fit(self, members: Sequence[TrialRecord], name: str) -> Path:
        """The name is hidden, so that a cluster's job does not send the file home."""
        numbers = "+".join(str(record.proposal.number) for record in members)
        return self._folder / f".{numbers}-{name}.safetensors"

    def artifacts(self, record: TrialRecord) -> Path:
        return self._path(record, "")

    def _sampled(self) -> list[TrialRecord]:
        return [record for record in self.ranked() if _is_one_of_many(record)]

    def _path(self, record: TrialRecord, suffix: str) -> Path:
        return self._folder / f"{record.proposal.number:04}{suffix}"


def _is_one_of_many(record: TrialRecord) -> bool:
    """Trials with previews are few and dear, and may help an ensemble though weak alone."""
    return record.proposal.is_sampled and not record.previews


def _rank(record: TrialRecord) -> tuple[float, int]:
    return record.metrics["loss"], record.proposal.number
