"""The data, validation and test files of one search, and the warnings about them."""

from dataclasses import dataclass, replace
from typing import Self

from oos_search.data.faults import faults_of_rows, faults_of_splits
from oos_search.data.languages import look_foreign
from oos_search.data.reading import FileContents, Reader
from oos_trainers.core.examples import Example, texts_of
from oos_trainers.model_selection.splits import Splits, split


@dataclass(frozen=True)
class InputFiles:
    data: FileContents
    validation: FileContents | None
    test: FileContents | None

    @classmethod
    def read(cls, reader: Reader, data: str, validation: str | None, test: str | None) -> Self:
        return cls(
            reader.read(data),
            reader.read(validation, "validation") if validation else None,
            reader.read(test, "test") if test else None,
        )

    def splits(self, embedder_is_chosen: bool) -> Splits:
        given = (file.examples if file else None for file in (self.validation, self.test))
        splits = split(self.data.examples, *given)
        warnings = [*self.warnings(embedder_is_chosen), *faults_of_splits(splits)]
        return replace(splits, warnings=warnings)

    def warnings(self, embedder_is_chosen: bool) -> list[str]:
        """Return the warnings that do not depend on how the rows are split."""
        files = [file for file in (self.data, self.validation, self.test) if file]
        examples: list[Example] = [row for file in files for row in file.examples]
        warnings = [note for file in files for note in file.notes]
        if not (embedder_is_chosen or self.data.language) and look_foreign(texts_of(examples)):
            warnings.append(
                "The texts do not look English, and the default embedder knows no other language. "
                "Give --language, such as `--language de`, for a multilingual one."
            )
        return [*warnings, *faults_of_rows(self.data.examples, examples)]
