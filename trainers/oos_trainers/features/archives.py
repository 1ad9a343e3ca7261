"""An embedder's folder as bytes, to travel inside another object."""

import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable
from pathlib import Path

from oos_trainers.features.embedder import Embedder


def zipped(write: Callable[[Path], None]) -> bytes:
    """Zip the folder that `write` fills."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as files:
        write(Path(folder))
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            # Timestamps are left out, so that the same seed gives the same bytes.
            files.writestr(zipfile.ZipInfo(str(path.relative_to(folder))), path.read_bytes())
    return archive.getvalue()


def unzipped(archive: bytes, open_folder: Callable[[Path], Embedder]) -> Embedder:
    """Open the embedder from a temporary folder, which lasts as long as the embedder does."""
    folder = Path(tempfile.mkdtemp(prefix="oos-embedder-"))
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    embedder = open_folder(folder)
    weakref.finalize(embedder, shutil.rmtree, folder, ignore_errors=True)
    return embedder
