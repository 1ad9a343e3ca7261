"""Turns the content of an older record into today's, one format at a time."""

from collections.abc import Callable, Iterable
from typing import Any, Final

from oos_trainers.core.origins import Origin


def _to_format_2(content: Any) -> Any:
    match content:
        case {"proposal": proposal, **rest}:
            roles = {
                "is_baseline": "baseline",
                "is_default": "default",
                "is_in_portfolio": "portfolio",
            }
            role = next((role for flag, role in roles.items() if proposal.get(flag)), "sampled")
            return rest | {"proposal": proposal | {"role": role}, "tags": rest.get("links", {})}
        case _:
            return content


def _to_format_3(content: Any) -> Any:
    """Each kind of row had a list of its own, in a search's splits and in a version's record."""
    match content:
        case {"train": train, "validation": validation, "test": test}:
            cut = content.get("cut_by_hash", ())
            given = Origin.DATA if "validation" in cut else Origin.VALIDATION
            rows = _rows(train, Origin.DATA, "train") + _rows(validation, given, "validation")
            rows += _rows(test, Origin.DATA if "test" in cut else Origin.TEST, "test")
            return content | _with_other_rows(rows, content)
        case {"objective": _, "examples": validation}:
            added = {row["text"] for row in content.get("reviewed", ())}
            validation = [row for row in validation if row["text"] not in added]
            rows = _rows(content.get("training", ()), Origin.DATA, "train")
            rows += _rows(validation, Origin.DATA if rows else Origin.VALIDATION, "validation")
            return content | {"splits": _with_other_rows(rows, content)}
        case _:
            return content


def _with_other_rows(rows: list[Any], old: dict[str, Any]) -> dict[str, Any]:
    origin_of = dict.fromkeys(old.get("drawn_at_random", ()), Origin.DRAWN)
    origin_of |= dict.fromkeys(old.get("hand_picked", ()), Origin.FIX)
    for row in old.get("reviewed", ()):
        rows += _rows([row], origin_of.get(row["text"], Origin.CHOSEN))
    calibrating = Origin.SAMPLE if old.get("is_calibration_live") else Origin.SET_ASIDE
    rows += _rows(old.get("calibration", ()), calibrating)
    rows += _rows(old.get("must_pass", ()), Origin.MUST_PASS)
    return {"rows": rows, "superseded": None, "review": old.get("review")}


def _rows(old: Iterable[Any], origin: Origin, side: str | None = None) -> list[Any]:
    return [row | {"origin": origin, "side": side} for row in old]


STEPS: Final[tuple[Callable[[Any], Any], ...]] = (_to_format_2, _to_format_3)
