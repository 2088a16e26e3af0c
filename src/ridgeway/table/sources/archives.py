"""Compressed tables, unpacked to a scratch folder so that any format can be inside."""

import lzma
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from ridgeway.runtime.errors import UserError, quoted_list

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
ARCHIVE_SUFFIXES = (*_CODECS, ".xz", ".zip")


def unpack(path: Path, scratch: Path) -> Path:
    """Return the one file in an archive, unpacked under `scratch`."""
    try:
        name, packed = _open(path)
        # The archive's own names never become paths.
        unpacked = scratch / f"table{PurePosixPath(name).suffix[:10]}"
        with packed, unpacked.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except (
        OSError,
        EOFError,
        RuntimeError,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UserError(
            f"{path} cannot be unpacked: {error}.\nUnpack it yourself, and give the table inside."
        ) from error
    return unpacked


def _open(path: Path) -> tuple[str, IO[bytes]]:
    suffix = path.suffix.lower()
    if suffix == ".xz":
        return path.stem, lzma.open(path)
    if suffix != ".zip":
        return path.stem, pa.input_stream(str(path), _CODECS[suffix])
    with zipfile.ZipFile(path) as archive:
        names = [
            entry.filename
            for entry in archive.infolist()
            if not entry.is_dir() and not PurePosixPath(entry.filename).name.startswith(".")
        ]
        if len(names) != 1:
            raise UserError(
                f"{path} holds {quoted_list(names) or 'no file'}, and not just one table.\n"
                "Unpack it, and give the table to read."
            )
        return names[0], archive.open(names[0])
