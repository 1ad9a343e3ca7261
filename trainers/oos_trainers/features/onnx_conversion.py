"""Converts a sentence-transformers model to ONNX, and checks the result against torch."""

import math
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
import onnx
import torch
from onnx.external_data_helper import set_external_data
from tokenizers import Tokenizer
from torch import Tensor, nn

from oos_trainers.core.arrays import Floats
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.tensors import as_tensor
from oos_trainers.errors import InputError
from oos_trainers.features.adapter import applied, new_adapter
from oos_trainers.features.archives import unzipped, zipped
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.onnx_embedder import (
    ADAPTER,
    GRAPH,
    SETTINGS,
    TABLE,
    TOKENIZER,
    OnnxEmbedder,
    OnnxSettings,
)
from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

CHECKED_TEXTS: Final = [
    "",
    "hi",
    " My BIKE won't unlock?! ",
    "Ça coûte 5 €, велосипед 自転車 👍",
    "a text that is longer than any window " * 150,
]
TOLERANCE: Final = 1e-4


class _Graph(nn.Module):
    """The whole model, with its pooling, as a function of tensors."""

    def __init__(self, original: SentenceTransformerEmbedder) -> None:
        super().__init__()
        self.model = original.model

    def forward(self, input_ids: Tensor, attention_mask: Tensor, *adapter: Tensor) -> Tensor:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        with applied(adapter[0], self.model) if adapter else nullcontext():
            vectors: Tensor = self.model(features)["sentence_embedding"]
        return vectors[:, : self.model.truncate_dim]


def convert(
    original: SentenceTransformerEmbedder, folder: Path, takes_adapter: bool = False
) -> None:
    """Fill `folder`, or raise if the model cannot be converted or its vectors would change."""
    model = original.model
    if model.transformers_model is None or model.max_seq_length is None:
        raise ValueError("it is no transformer")
    if not original.pools_prompt:
        raise ValueError("it leaves its prompt out of the pooling")
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / TOKENIZER))
    prompt = model.prompts.get(model.default_prompt_name or "") or ""
    OnnxSettings(prompt, model.tokenizer.pad_token_id or 0, original.task_prompt).write(folder)

    # The example has padding, or the trace would leave the attention mask out.
    example = model.tokenizer(CHECKED_TEXTS[1:3], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    inputs = {name: example[name].to(model.device) for name in names}
    if takes_adapter:
        # It is rolled so that it has an effect to check.
        adapter = np.roll(new_adapter(model, np.random.default_rng(0)), 100, axis=0)
        inputs[ADAPTER] = as_tensor(adapter)

    def vectors(embedder: Embedder, texts: list[str]) -> Floats:
        return unit_length(embedder.adapted(texts, adapter) if takes_adapter else embedder(texts))

    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Graph(original).eval(),
            tuple(inputs.values()),
            str(folder / GRAPH),  # Over 2 GB, the exporter takes no other kind of path.
            input_names=list(inputs),
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
            dynamo=False,
        )
    _move_table_out(folder)
    converted, expected = OnnxEmbedder(folder), vectors(original, CHECKED_TEXTS)
    together, alone = vectors(converted, CHECKED_TEXTS), vectors(converted, CHECKED_TEXTS[1:2])
    errors = np.append(together - expected, alone - expected[1])
    if not np.abs(errors).max() <= TOLERANCE:
        raise ValueError(f"its vectors differ from torch's by {np.abs(errors).max():.2g}")


def _move_table_out(folder: Path) -> None:
    """ONNX Runtime maps such a file, so the vectors of tokens that never come take no memory."""
    graph = onnx.load(folder / GRAPH, load_external_data=False)
    table = max(graph.graph.initializer, key=lambda each: math.prod(each.dims))
    if table.HasField("raw_data"):  # In a model of over 2 GB it has a file already.
        set_external_data(table, TABLE)
        onnx.save(graph, folder / GRAPH)


def quantised(embedder: Embedder) -> Embedder:
    """The embedder with int8 weights."""

    def write(folder: Path) -> None:
        from onnxruntime.quantization import quantize_dynamic  # Only after telemetry is off.

        embedder.export(folder)
        if not (folder / SETTINGS).exists():
            raise InputError(f"{embedder.source} does not convert to ONNX. Export without --int8.")
        # Seven bits of range, because some processors overflow on all eight.
        quantize_dynamic(folder / GRAPH, folder / GRAPH, per_channel=True, reduce_range=True)
        for path in folder.iterdir():  # The new graph holds all of its weights.
            if path.name not in (GRAPH, SETTINGS, TOKENIZER):
                path.unlink()
        replace(OnnxSettings.read(folder), is_int8=True).write(folder)

    return unzipped(zipped(write), OnnxEmbedder).with_prompt(embedder.task_prompt)
