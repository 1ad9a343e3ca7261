"""Finished trials on disk. This, not Tune's state or MLflow, is the record of a search.

trials/0007.json         the record, written last
trials/0007/             its artifacts
trials/0007.safetensors  its candidate, or only its scores, if it can still be part of the winner
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from oos_search.tuning.artifacts import write_artifacts
from oos_search.tuning.trial import Proposal, Step, TrialRecord
from oos_search.workspace import records
from oos_trainers.core.component import read_component, stored_kind, write_component
from oos_trainers.training.candidate import Candidate, TrialScores

ENSEMBLE_CANDIDATES: Final = 32
"""This many of the best trials may join an ensemble."""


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
        candidate = steps[record.best_step].candidate if record.state != "failed" else None
        places = ENSEMBLE_CANDIDATES if isinstance(candidate, TrialScores) else 1
        rivals = [*self.ranked([record.proposal.method])[:places], record] if candidate else []
        dropped = [r for r in sorted(rivals, key=_rank)[places:] if r.proposal.is_sampled]
        if candidate and record not in dropped:
            write_component(candidate, self._path(record, ".safetensors"))
        records.write(self._path(record, ".json"), record)
        self.records.append(record)
        for loser in dropped:
            self._path(loser, ".safetensors").unlink(missing_ok=True)

    def loss_to_beat(self, proposal: Proposal) -> float:
        """A trial's weights are kept only if its loss is no higher than this."""
        rivals = (
            r for r in self.records if r.proposal.method == proposal.method and r.state != "failed"
        )
        best = min((record.metrics["loss"] for record in rivals), default=math.inf)
        return best if proposal.is_sampled else math.inf

    def files_to_resume(self) -> Iterator[Path]:
        """The records, and the candidates that can still be part of the winner."""
        places: Counter[str] = Counter()
        yield from (self._path(record, ".json") for record in self.records)
        for record in self.ranked(()):
            if (path := self._path(record, ".safetensors")).exists():
                places[record.proposal.method] += 1
                is_scores = stored_kind(path) == TrialScores.kind
                kept = ENSEMBLE_CANDIDATES if is_scores else 1
                if places[record.proposal.method] <= kept or not record.proposal.is_sampled:
                    yield path

    def ranked(self, methods: Sequence[str]) -> list[TrialRecord]:
        """These methods' trials that did not fail, best first. Empty `methods` means all."""
        allowed = (r for r in self.records if not methods or r.proposal.method in methods)
        usable = (record for record in allowed if record.state != "failed")
        return sorted(usable, key=_rank)

    def baseline(self) -> TrialRecord | None:
        return next(
            (r for r in self.records if r.proposal.is_baseline and r.state != "failed"), None
        )

    def seconds_spent(self) -> float:
        """The wall-clock time during which at least one trial was running."""
        spent, counted_to = 0.0, 0.0
        for record in sorted(self.records, key=lambda record: record.started):
            spent += max(0, record.ended - max(record.started, counted_to))
            counted_to = max(counted_to, record.ended)
        return spent

    def drop_candidates(self) -> None:
        for path in self._folder.glob("*.safetensors"):
            path.unlink()

    def counts(self) -> Counter[str]:
        return Counter(record.state for record in self.records)

    def candidate(self, record: TrialRecord) -> Candidate:
        return read_component(self._path(record, ".safetensors"), Candidate)

    def scores(self, record: TrialRecord) -> TrialScores:
        return read_component(self._path(record, ".safetensors"), TrialScores)

    def artifacts(self, record: TrialRecord) -> Path:
        return self._path(record, "")

    def _path(self, record: TrialRecord, suffix: str) -> Path:
        return self._folder / f"{record.proposal.number:04}{suffix}"


def _rank(record: TrialRecord) -> tuple[float, int]:
    return record.metrics["loss"], record.proposal.number
