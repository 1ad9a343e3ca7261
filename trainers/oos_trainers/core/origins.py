"""Where a row came from, and what that lets it do. A new source of rows is added here."""

from enum import Flag, IntEnum, auto
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Ints, Mask


class Use(Flag):
    TRAIN = auto()
    """The model that ships learns it."""
    RECALL = auto()
    """A person labelled it, so the same text gets that label back."""
    RANK = auto()
    """Its left-out score ranks the trials."""
    VALIDATE = auto()
    """Its left-out score counts in the validation rates, and sets an objective's threshold."""
    CALIBRATE = auto()
    """It sets the threshold for a named rate, with a guarantee."""
    LIVE = auto()
    """It is a text of live traffic, and goes into the estimate of the live rates."""
    JUDGE = auto()
    """It is a fair sample, on which the gate compares two versions."""
    CARRY_OVER = auto()
    """It is in none of the user's data files, so the next search takes it from the champion."""


class Origin(IntEnum):
    """Saved models and records hold these numbers."""

    DATA = 0
    VALIDATION = 1
    """A validation file, or a row that the data marks as one for validation."""
    TEST = 2
    SET_ASIDE = 3
    """A validation row that was set aside for a named rate."""
    CHOSEN = 4
    """A row of a queue that a model chose."""
    DRAWN = 5
    """A row of a queue that was drawn at random from the traffic."""
    FIX = 6
    """A row of `add-class`, or of a plain file. A person may have picked it by its answer."""
    SAMPLE = 7
    """A random sample of traffic that `calibrate` was given."""
    MUST_PASS = 8
    TRAFFIC = 9
    """A row of a data file that is a fair sample of real messages."""
    DESCRIPTION = 10
    WRITTEN = 11
    """A row that a teacher made up."""
    STAND_IN = 12
    """A written row that has to validate, as the user has too few rows of their own."""
    TAUGHT = 13
    """A real message that a teacher labelled."""

    def may(self, use: Use) -> bool:
        return use in USES[self]


_LABELLED: Final = Use.TRAIN | Use.RECALL | Use.RANK
USES: Final = {
    Origin.DATA: _LABELLED | Use.VALIDATE | Use.JUDGE,
    Origin.VALIDATION: _LABELLED | Use.VALIDATE | Use.JUDGE,
    Origin.TEST: Use(0),
    Origin.SET_ASIDE: Use.CALIBRATE,
    Origin.CHOSEN: _LABELLED | Use.LIVE | Use.CARRY_OVER,
    Origin.DRAWN: _LABELLED | Use.LIVE | Use.JUDGE | Use.CARRY_OVER,
    Origin.FIX: _LABELLED | Use.CARRY_OVER,
    Origin.SAMPLE: Use.CALIBRATE | Use.LIVE | Use.JUDGE | Use.CARRY_OVER,
    Origin.MUST_PASS: Use(0),
    Origin.TRAFFIC: _LABELLED | Use.VALIDATE | Use.JUDGE | Use.LIVE,
    Origin.DESCRIPTION: Use.TRAIN,
    Origin.WRITTEN: Use.TRAIN | Use.CARRY_OVER,
    Origin.STAND_IN: Use.TRAIN | Use.RANK | Use.VALIDATE,
    Origin.TAUGHT: Use.TRAIN | Use.CARRY_OVER,
}
REVIEWED: Final = Use.RECALL | Use.CARRY_OVER
"""What the rows of queues and fixes share."""
FAIR_SAMPLE: Final = Use.LIVE | Use.JUDGE


def may(use: Use, origins: Ints) -> Mask:
    """Which of the rows have all of these uses."""
    return np.array([use in USES[origin] for origin in Origin])[origins]
