"""An embedder on ONNX Runtime, which needs no torch.

model.onnx      token ids and an attention mask in, sentence embeddings out
table.bin       the tokens' vectors, unless the graph holds them
tokenizer.json  the tokenizer, with its truncation
onnx.json       the folder's format, and `OnnxSettings`
"""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Final, Self

import numpy as np
from tokenizers import Encoding, Tokenizer

from oos_trainers.core.arrays import Floats
from oos_trainers.errors import InputError
from oos_trainers.features.archives import unzipped, zipped
from oos_trainers.features.embedder import MAX_TOKENS, Embedder, length_batches, whole_words_of

# ONNX Runtime reports to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

FORMAT: Final = 1
GRAPH: Final = "model.onnx"
TABLE: Final = "table.bin"
TOKENIZER: Final = "tokenizer.json"
SETTINGS: Final = "onnx.json"
ADAPTER: Final = "adapter"
"""The third input of a graph that was converted to take one."""
CHECKSUM: Final = "checksum"
"""Only a folder of the cache has it. A saved model keeps its own checksums."""
BATCH_TOKENS: Final = 512


@dataclass(frozen=True)
class OnnxSettings:
    prompt: str
    padding_id: int
    task_prompt: str = ""
    is_int8: bool = False
    """An int8 graph scales its inputs by the whole batch, so it is run on one text at a time."""

    def write(self, folder: Path) -> None:
        (folder / SETTINGS).write_text(json.dumps({"format": FORMAT, **asdict(self)}), "utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = json.loads((folder / SETTINGS).read_bytes())
        if stored.pop("format") > FORMAT:
            raise InputError(f"{folder} was written by a newer release. Upgrade oos-search.")
        return cls(**stored)


class OnnxEmbedder(Embedder):
    requirements: ClassVar[tuple[str, ...]] = ("onnxruntime",)

    @staticmethod
    def takes(source: str) -> bool:
        return Path(source, SETTINGS).is_file()

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), None)
        self._folder, self._settings = folder, OnnxSettings.read(folder)
        self.task_prompt = self._settings.task_prompt
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        if (self._tokenizer.truncation or {}).get("max_length", 0) > MAX_TOKENS:
            self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else _usable_cores()
        # Threads that spin while they wait are many times slower than one thread on busy cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, providers=["CPUExecutionProvider"]
        )
        adapters = (each for each in self._session.get_inputs() if each.name == ADAPTER)
        self._no_adapter = {each.name: np.zeros(each.shape, np.float32) for each in adapters}

    def __call__(self, texts: list[str]) -> Floats:
        return self._vectors(texts, self._no_adapter)

    def adapted(self, texts: list[str], adapter: Floats) -> Floats:
        return self._vectors(texts, {ADAPTER: np.asarray(adapter, np.float32)})

    def _vectors(self, texts: list[str], more_inputs: dict[str, Floats]) -> Floats:
        token_ids = [encoding.ids for encoding in self._encoded(texts)]
        token_budget = 1 if self._settings.is_int8 else BATCH_TOKENS
        batches = length_batches(list(map(len, token_ids)), token_budget)
        vectors = np.concatenate(
            [self._run([token_ids[row] for row in rows], more_inputs) for rows in batches]
        )
        return np.asarray(vectors[np.argsort(np.concatenate(batches))])

    def count_cut(self, texts: Sequence[str]) -> int:
        return sum(bool(encoding.overflowing) for encoding in self._encoded(texts))

    def whole_words(self) -> list[str]:
        return whole_words_of(self._tokenizer.get_vocab())

    def save(self, folder: Path) -> None:
        self.export(folder)

    def export(self, folder: Path) -> None:
        shutil.copytree(self._folder, folder, ignore=lambda *_: [CHECKSUM], dirs_exist_ok=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled, so a copy gets the files."""
        return unzipped, (zipped(self.export), OnnxEmbedder), {"task_prompt": self.task_prompt}

    def _encoded(self, texts: Sequence[str]) -> list[Encoding]:
        prompted = [self._settings.prompt + text for text in texts]
        return self._tokenizer.encode_batch_fast(prompted)

    def _run(self, token_ids: list[list[int]], more_inputs: dict[str, Floats]) -> Floats:
        lengths = np.array(list(map(len, token_ids)))
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(mask.shape, self._settings.padding_id, np.int64)
        padded[mask] = np.concatenate(token_ids)
        inputs = {"input_ids": padded, "attention_mask": mask.astype(np.int64), **more_inputs}
        return np.asarray(self._session.run(None, inputs)[0])


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
