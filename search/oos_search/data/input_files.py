"""The data, validation and test files of one search, and the warnings about them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from oos_search.data.faults import faults_of_rows, faults_of_splits
from oos_search.data.languages import is_english, look_foreign
from oos_search.data.reading import FileContents, Reader
from oos_trainers.core.rows import IN_SCOPE, Example, classes_of
from oos_trainers.model_selection.splits import Splits, split


@dataclass(frozen=True)
class InputFiles:
    data: FileContents
    validation: FileContents | None
    test: FileContents | None

    @classmethod
    def read(cls, reader: Reader, data: str, validation: str | None, test: str | None) -> Self:
        contents = reader.read(data, may_lack_labels=True, may_describe=True)
        read = partial(reader.read, may_lack_labels=classes_of(contents.examples) == (IN_SCOPE,))
        return cls(
            contents,
            read(validation, "validation") if validation else None,
            read(test, "test") if test else None,
        )

    @property
    def is_english(self) -> bool:
        """By the data's stated language or, if it has none, by the look of its texts."""
        if self.data.language:
            return is_english(self.data.language)
        return not look_foreign(
            [row.text for row in self.data.examples + self.data.descriptions if row.side != "test"]
        )

    def splits(self, is_traffic: bool = False) -> Splits:
        given = (file.examples if file else None for file in (self.validation, self.test))
        splits = split(
            self.data.examples,
            *given,
            is_traffic=is_traffic,
            descriptions=[r for r in self.data.descriptions if r.label],
        )
        warnings = [*self.warnings(), *faults_of_splits(splits)]
        return replace(splits, warnings=warnings, is_english=self.is_english)

    def warnings(self) -> list[str]:
        """Return the warnings that do not depend on how the rows are split."""
        files = [file for file in (self.data, self.validation, self.test) if file]
        examples: list[Example] = [row for file in files for row in file.examples]
        notes = [note for file in files for note in file.notes]
        return [*notes, *faults_of_rows(self.data.examples, examples)]
