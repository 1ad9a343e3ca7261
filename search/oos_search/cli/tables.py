"""Tables for the terminal. `predict` prints with these alone, which keeps its imports few."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from oos_trainers.model.prediction import Prediction


def show_predictions(predictions: Sequence[Prediction]) -> None:
    rows = []
    for p in predictions:
        answer = " | ".join(p.labels) or f"out of scope (nearest: {p.ranking[0].label})"
        if p.label and (others := [name for name in p.shortlist or () if name not in p.labels]):
            answer += f" (or {', '.join(others[:3])})"
        confidence = "-" if p.confidence is None else f"{p.confidence:.2f}"
        confidence = "teacher" if p.reason == "teacher" else confidence + ", sure" * p.sure
        rows.append([p.text, answer, confidence, f"{p.oos_score:.3f}"])
        rows += [[f"  request: {r.text}", r.label] for r in p.requests if len(p.requests) > 1]
        rows += [[f"  unhandled: {text}"] for text in p.unhandled if p.label]
        rows += [
            [f"  like: {row.text} ({row.similarity:.2f})", row.label or "out of scope"]
            for row in p.nearest or ()
        ]
    threshold = f", rejected over {predictions[0].threshold:.3f}" if predictions else ""
    show_table(["text", "answer", "confidence", f"score{threshold}"], rows)


def show_table(
    header: Sequence[str], rows: Sequence[Sequence[Any]], width: int | None = None
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)


def printable(text: str) -> str:
    """Replace control characters, so that a user's text cannot send terminal escape codes."""
    return "".join(" " if ord(c) < 0x20 or 0x7F <= ord(c) < 0xA0 else c for c in text)
