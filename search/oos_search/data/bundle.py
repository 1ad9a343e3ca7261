"""Collects the JSON, YAML and Markdown files of a folder or archive, without unpacking to disk."""

import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path, PurePosixPath
from typing import Final, TypeAlias

from oos_search.data import limits
from oos_search.data.source import Source
from oos_trainers.errors import InputError, first_line

SUFFIXES: Final = (".json", ".yml", ".yaml", ".md")
TARS: Final = (".tar", ".tgz")
NEVER_DATA: Final = ("__MACOSX", "node_modules", "site-packages")

Bundle: TypeAlias = dict[PurePosixPath, Source]


def is_bundle(source: Source) -> bool:
    return Path(source.location).expanduser().is_dir() or source.suffix in (".zip", *TARS)


def files_of(source: Source) -> Bundle:
    """Map each file's relative path to its source, sorted by path.

    A source that is neither a folder nor an archive gives a bundle of that one file.
    """
    if (folder := Path(source.location).expanduser()).is_dir():
        return dict(sorted(_in_folder(folder), key=itemgetter(0)))
    if source.suffix == ".zip":
        return dict(sorted(_in_archive(source), key=itemgetter(0)))
    if source.suffix in TARS:
        return dict(sorted(_in_tar(source), key=itemgetter(0)))
    return {PurePosixPath(source.stem + source.suffix): source}


def root_in(files: Bundle, name: str, pattern: str) -> tuple[PurePosixPath, Source] | None:
    """Find the one file of this name beside which some file matches `pattern`, and its folder."""
    roots = {path.parents[pattern.count("/")] for path in files if path.match(pattern)}
    found = [
        (p.parent, source) for p, source in files.items() if p.name == name and p.parent in roots
    ]
    if len(found) > 1:
        raise InputError(f"{found[0][1]} and {found[1][1]} are two agents. Give one.")
    return next(iter(found), None)


@contextmanager
def archive(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as opened:
            limits.FILES.check(len(opened.infolist()), source)
            # `zipfile` decompresses the other methods (bzip2, LZMA) with no bound on memory.
            if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in opened.infolist()):
                raise zipfile.BadZipFile("its compression is not the usual one")
            yield opened
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot unpack {source} ({first_line(error)}). Save it again.") from None


def unpack(opened: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with opened.open(entry) as file:
        # The read is bounded, because the stream may expand far beyond its declared size.
        return file.read(entry.file_size + 1)


def _in_archive(source: Source) -> Iterator[tuple[PurePosixPath, Source]]:
    with archive(source) as opened:
        # Some Windows tools write backslashes as path separators.
        paths = {e: PurePosixPath(e.filename.replace("\\", "/")) for e in opened.infolist()}
        wanted = [entry for entry, path in paths.items() if _is_wanted(path)]
        limits.BYTES.check(sum(entry.file_size for entry in wanted), source)
        for entry in wanted:
            yield paths[entry], Source(f"{source}/{paths[entry]}", unpack(opened, entry))


def _in_tar(source: Source) -> Iterator[tuple[PurePosixPath, Source]]:
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(source.content), mode="r:") as opened:
            for count, entry in enumerate(opened, start=1):
                limits.FILES.check(count, source)
                if _is_wanted(path := PurePosixPath(entry.name)) and entry.isfile():
                    limits.BYTES.check(size := size + entry.size, source)
                    content = file.read() if (file := opened.extractfile(entry)) else b""
                    yield path, Source(f"{source}/{path}", content)
    except tarfile.TarError as error:
        raise InputError(f"Cannot unpack {source} ({first_line(error)}). Save it again.") from None


def _in_folder(folder: Path) -> Iterator[tuple[PurePosixPath, Source]]:
    files = size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = filter(_may_hold_data, folders)
        limits.FILES.check(files := files + len(names), folder)
        for path in (Path(parent, name) for name in names):
            if _is_wanted(relative := PurePosixPath(path.relative_to(folder))) and path.is_file():
                limits.BYTES.check(size := size + path.stat().st_size, folder)
                yield relative, Source(str(path))


def _is_wanted(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES and all(map(_may_hold_data, path.parts))


def _may_hold_data(name: str) -> bool:
    return not name.startswith(".") and name not in NEVER_DATA
