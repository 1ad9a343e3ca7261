import json

from benchmarks import ledger


def test_a_figure_is_reused_only_by_the_code_that_made_it(tmp_path, monkeypatch):
    def figure(commit, measured):
        monkeypatch.setattr(ledger, "running_commit", lambda: commit)
        return ledger.remembered(tmp_path, {"set": "a"}, lambda: measured)

    assert [figure("one", 1), figure("one", 2), figure("two", 3)] == [1, 1, 3]
    entries = map(json.loads, (tmp_path / "ledger.jsonl").read_text().splitlines())
    assert [entry["commit"] for entry in entries] == ["one", "two"]
