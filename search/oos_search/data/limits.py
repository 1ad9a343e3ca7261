"""Size limits on input files. Each is checked before the memory would be allocated."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Final

from oos_trainers.errors import InputError

if TYPE_CHECKING:
    from oos_trainers.model_selection.splits import Splits


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    fix: str

    def check(self, count: int, where: object) -> None:
        if count > self.most:
            raise self.exceeded(where)

    def exceeded(self, where: object) -> InputError:
        return InputError(f"{where} is over the limit of {self.most:,} {self.unit}. {self.fix}.")


BYTES: Final = Limit(128 * 2**20, "bytes, unpacked", "Keep only the texts and labels, or fewer")
FILES: Final = Limit(100_000, "files", "Give the export alone")
ROWS: Final = Limit(500_000, "rows", "Give a sample of them")
VALUES: Final = Limit(10_000_000, "cells or values", "Keep only the texts and labels")
YAML_NODES: Final = Limit(1_000_000, "YAML nodes", "Split the file")
YAML_ALIASES: Final = Limit(100, "YAML aliases", "Write their values out")
NESTING: Final = Limit(100, "levels of nesting", "Check that it is the right file")
CHARACTERS: Final = Limit(1_000_000, "characters in a text", "Shorten it")
LABEL_CHARACTERS: Final = Limit(1_000, "characters in a label", "Check --label-column")
LABELS_A_ROW: Final = Limit(100, "labels in a row", "Check --label-column")
CLASSES: Final = Limit(5_000, "classes", "Check --label-column")

_SMALLER: Final = "Give a sample of the rows, or choose another --method"
FUSION_WEIGHTS: Final = Limit(50_000_000, "rows times classes for fusion", _SMALLER)
FUSION_PAIRS: Final = Limit(2_000_000_000, "validation rows times rows for fusion", _SMALLER)


def check_for_fusion(splits: "Splits", where: object) -> None:
    rows = len(splits.train) + len(splits.validation)
    FUSION_WEIGHTS.check(rows * len(splits.classes), where)
    FUSION_PAIRS.check(rows * len(splits.validation), where)
