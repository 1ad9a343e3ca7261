"""A model's two main figures in plain words, for the terminal, the pages and MLflow."""

from collections.abc import Iterator

from oos_search.results import SearchResult
from oos_trainers.metrics.scores import LiveRates, Metrics


def truest_figures(result: SearchResult) -> tuple[Metrics | LiveRates, str]:
    """The figures that are most true of real messages, and the texts that they are true of."""
    if live := result.live:
        return live, f"messages of live traffic, by {live.rows} labels"
    if test := result.test:
        return test, f"messages like the {test.rows} test rows"
    assert result.validation, "The search has finished."
    return result.validation, "messages like the validation rows, which flatter the model"


def in_plain_words(figures: Metrics | LiveRates, texts: str) -> Iterator[str]:
    """The first line is a heading for the others."""

    def count(name: str) -> str:
        low, high = figures.intervals[name]
        return f"{100 * getattr(figures, name):.0f} % ({100 * low:.0f} to {100 * high:.0f})"

    yield f"Of {texts}:"
    if figures.answered_share is not None:
        yield f"{count('answered_share')} get an answer."
    micro_f1 = figures.micro_f1 if isinstance(figures, Metrics) else None
    if figures.precision is not None:
        right = "are right" if micro_f1 is None else "have all their labels right"
        yield f"{count('precision')} of those answers {right}."
    if micro_f1 is not None:
        yield f"{count('micro_f1')} is the micro-F1, which counts each missing or wrong label."
        yield f"{count('exact_share')} get just the right labels, or are rightly turned away."
    if figures.sure_share is not None:
        sure = f"{100 * figures.sure_share:.0f} %"
        yield f"{sure} are answered or rejected so surely that a program can act on it."
    if figures.far is not None:
        yield f"{count('far')} of the off-topic ones get an answer all the same."
    if figures.frr is not None:
        yield f"{count('frr')} of the real requests are turned away."
