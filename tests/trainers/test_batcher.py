import asyncio

import pytest

from oos_trainers.serving import batcher as module
from oos_trainers.serving.batcher import Batcher, OverloadedError
from oos_trainers.serving.served_model import Answers, ModelIdentity, ServedModel
from tests.samples import tiny_model


class Recording:
    """A real model, which notes the batches that it is given."""

    def __init__(self, model):
        self._model, self.batches = model, []

    def predict(self, texts, **options):
        self.batches.append(texts)
        return self._model.predict(texts, **options)


@pytest.fixture
def model(embedder):
    return Recording(tiny_model(embedder))


def run(model, scenario):
    return asyncio.run(scenario(Batcher(ServedModel(ModelIdentity("tiny", None), model))))


def test_waiting_requests_share_a_batch_unless_their_options_differ(model):
    async def scenario(batcher):
        asked = [batcher.answer([f"text {n}"], top_k=1 + n // 4) for n in range(5)]
        return await asyncio.gather(*asked, batcher.answer([]))

    *answers, empty = run(model, scenario)
    assert [a.predictions[0].text for a in answers] == [f"text {n}" for n in range(5)]
    assert [len(a.predictions[0].ranking) for a in answers] == [1, 1, 1, 1, 2]
    assert (list(map(len, model.batches)), empty.predictions) == ([4, 1, 0], [])


def test_a_small_request_passes_a_large_one_which_stops_when_abandoned(model):
    async def scenario(batcher):
        large = asyncio.create_task(batcher.answer([f"text {n}" for n in range(1000)]))
        await asyncio.sleep(0)
        await batcher.answer(["small"])
        large.cancel()
        await batcher.answer(["after"])
        return batcher.waiting_texts

    assert run(model, scenario) == 0
    assert sum(map(len, model.batches)) <= 4 * module.TURN_TEXTS


def test_a_full_queue_refuses(model, monkeypatch):
    monkeypatch.setattr(module, "MAX_WAITING_TEXTS", 3)

    async def scenario(batcher):
        asked = (batcher.answer(["a", "b"]) for _ in range(2))
        return await asyncio.gather(*asked, return_exceptions=True)

    assert [type(each) for each in run(model, scenario)] == [Answers, OverloadedError]


def test_a_short_request_waits_for_one_long_text_at_most(model):
    async def scenario(batcher):
        long = [asyncio.create_task(batcher.answer(["a mail " * 170] * 40)) for _ in range(3)]
        await asyncio.sleep(0.01)
        before = len(model.batches)
        await batcher.answer(["short"])
        for each in long:
            each.cancel()
        return before

    before = run(model, scenario)
    assert "short" in model.batches[before] and max(map(len, model.batches)) <= 2
