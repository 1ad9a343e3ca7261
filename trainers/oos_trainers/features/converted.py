"""A sentence-transformers model that runs on ONNX Runtime. It is converted once for each user."""

import logging
import re
import shutil
import tempfile
import zlib
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from oos_trainers.core.arrays import Floats
from oos_trainers.core.files import user_cache
from oos_trainers.core.gpu import has_gpu
from oos_trainers.errors import first_line
from oos_trainers.features.embedder import Embedder, fingerprint_of
from oos_trainers.features.onnx_embedder import CHECKSUM, FORMAT, OnnxEmbedder
from oos_trainers.features.word_vectors import WordVectors

if TYPE_CHECKING:
    from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

GPU_TEXTS: Final = 256
"""From this many texts at once, torch on a GPU is worth loading."""

ROOM_TO_CONVERT: Final = 2**31
_LACK_OF_ROOM: Final = re.compile(
    "no space|quota|memory|write failed|failed writing", re.IGNORECASE
)
CONVERTING_PACKAGES: Final = ("sentence-transformers", "torch", "transformers")

logger = logging.getLogger(__name__)


class ConvertedEmbedder(OnnxEmbedder):
    """It stands for the original, which is loaded only for what ONNX cannot do."""

    requirements = ("onnx", "onnxruntime", "sentence-transformers", "transformers")

    def __init__(self, folder: Path, source: str, revision: str | None) -> None:
        super().__init__(folder)
        self.source, self.revision = source, revision

    def __call__(self, texts: list[str]) -> Floats:
        if len(texts) >= GPU_TEXTS and self._on_gpu:
            return self._on_gpu(texts)
        return super().__call__(texts)

    @cached_property
    def _on_gpu(self) -> Embedder | None:
        return open_original(self.source, self.revision) if has_gpu() else None

    @property
    def is_tunable(self) -> bool:
        return True

    def word_vectors(self) -> WordVectors | None:
        return open_original(self.source, self.revision).word_vectors()

    def save(self, folder: Path) -> None:
        open_original(self.source, self.revision).save(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        """A model from the Hub is pickled as its name and revision, as in a saved model."""
        if self.revision:
            return open_converted, (self.source, self.revision), {"task_prompt": self.task_prompt}
        return super().__reduce__()


def open_original(source: str, revision: str | None) -> "SentenceTransformerEmbedder":
    # This import takes seconds, so it waits until it is needed.
    from oos_trainers.features.sentence_transformer import SentenceTransformerEmbedder

    return SentenceTransformerEmbedder(source, revision)


def open_converted(source: str, revision: str | None, takes_adapter: bool = False) -> Embedder:
    """Open the cached conversion, or make it. If that fails, say so and use torch."""
    root = user_cache()
    suffix = "-adaptable" if takes_adapter else ""
    folder = root / f"onnx-v{FORMAT}-{fingerprint_of(source, revision)}{suffix}"
    if _is_intact(folder):
        return ConvertedEmbedder(folder, source, revision)
    if (folder / CHECKSUM).exists():
        logger.warning("The ONNX copy of %s is damaged, and is made again.", source)
    original = open_original(source, revision)
    # Trying can take minutes, so a failure is remembered until a library changes.
    failure = root / f"{folder.name}-{'-'.join(map(version, CONVERTING_PACKAGES))}.failed"
    reason = failure.read_text("utf-8") if failure.exists() else None
    if reason is None:
        try:
            _convert(original, folder, takes_adapter)
            return ConvertedEmbedder(folder, source, revision)
        # The exporter passes on the errors of whatever code the model has.
        except Exception as error:
            reason = first_line(error)
            if not _may_pass(error, root):
                with suppress(OSError):
                    failure.write_text(reason, "utf-8")
    retry = f" To try again, delete {failure}." if failure.exists() else ""
    logger.warning("%s runs on torch, as it does not convert to ONNX: %s.%s", source, reason, retry)
    return original


def _may_pass(error: Exception, root: Path) -> bool:
    """The exporters report a full disk under errors of their own, and not always by name."""
    if isinstance(error, OSError | MemoryError) or _LACK_OF_ROOM.search(str(error)):
        return True
    return root.is_dir() and shutil.disk_usage(root).free < ROOM_TO_CONVERT


def _convert(original: "SentenceTransformerEmbedder", folder: Path, takes_adapter: bool) -> None:
    from oos_trainers.features.onnx_conversion import convert

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        convert(original, draft, takes_adapter)
        (draft / CHECKSUM).write_text(_checksum(draft), "ascii")
        if not _is_intact(folder):  # Another process may have finished first.
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)


def _is_intact(folder: Path) -> bool:
    """Damaged weights still load, and would change the answers in silence."""
    with suppress(OSError, ValueError):
        return (folder / CHECKSUM).read_text("ascii") == _checksum(folder)
    return False


def _checksum(folder: Path) -> str:
    """CRC-32, because it is checked at every load and only guards against accidents."""
    value = 0
    for path in sorted(set(folder.iterdir()) - {folder / CHECKSUM}):
        with path.open("rb") as file:
            while block := file.read(2**20):
                value = zlib.crc32(block, value)
    return f"{value:08x}"
