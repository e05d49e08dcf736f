"""Replacing the files of a folder all at once, in a way that survives a kill at any step.

No portable call swaps two folders, and a swap would lose the folder's permissions and strand any
shell that stands in it. So the folder stays. The new files are written to a hidden draft inside
it, and one rename makes that draft `PENDING`. From then on readers prefer its files, which
move up one by one. The folder's own files are never a mixture of old and new, and they are
complete whenever the keystone, the file that lists the others, is among them.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from mdltable.atomic import SCRATCH, PathLike, copy_access, writing
from mdltable.errors import InputError, listing

DRAFT, PENDING = f"{SCRATCH}draft", f"{SCRATCH}pending"
# An empty file with this suffix stands in a draft for an old file that has no successor.
_GONE = ".gone"

Content = TypeVar("Content")


def write_folder(
    target: PathLike,
    files: Mapping[str, bytes | memoryview],
    keystone: str,
    listed: Callable[[Path], Collection[str]],
) -> None:
    """Make `files` the folder's content. It may hold only what `listed` finds in its keystone."""
    with writing(target) as folder:
        if not folder.exists() and _create(folder, files):
            return
        with _locked(folder):
            _settle(folder, keystone)
            old = {entry.name for entry in folder.iterdir() if not entry.name.startswith(SCRATCH)}
            if foreign := old.difference(listed(folder) if keystone in old else ()):
                raise InputError(
                    f"{target} holds files that are no part of a saved result "
                    f"({listing(sorted(foreign))}). Save to a new folder."
                )
            try:
                shutil.rmtree(draft := folder / DRAFT, ignore_errors=True)
                _fill(draft, files, lambda name: folder / (name if name in old else keystone))
                for name in old.difference(files):
                    (draft / f"{name}{_GONE}").touch()
                draft.rename(folder / PENDING)
            finally:
                shutil.rmtree(folder / DRAFT, ignore_errors=True)
                _settle(folder, keystone)


def read_folder(
    folder: Path, keystone: str, read: Callable[[Callable[[str], bytes]], Content]
) -> Content:
    """What `read` makes of a function from names to bytes. It runs again if a write intervened."""
    while True:
        before = _stamp(folder, keystone)
        try:
            content = read(partial(_current, folder))
        except InputError:
            if _stamp(folder, keystone) == before:
                raise
        else:
            if _stamp(folder, keystone) == before:
                return content


def _current(folder: Path, name: str) -> bytes:
    with suppress(FileNotFoundError):
        return (folder / PENDING / name).read_bytes()
    return (folder / name).read_bytes()


def _stamp(folder: Path, keystone: str) -> tuple[int, int] | None:
    """What tells one write from another, and stays as the keystone moves up."""
    for path in folder / PENDING / keystone, folder / keystone, folder:
        with suppress(OSError):
            status = path.stat()
            return status.st_ino, status.st_mtime_ns
    return None


def _create(folder: Path, files: Mapping[str, bytes | memoryview]) -> bool:
    """Make a new folder by one rename. False if another writer has made it meanwhile."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder.parent) as scratch:
        _fill(draft := Path(scratch) / DRAFT, files, folder.joinpath)
        try:
            draft.rename(folder)
        except OSError:
            if folder.is_dir():
                return False
            raise
    return True


def _fill(
    draft: Path, files: Mapping[str, bytes | memoryview], predecessor: Callable[[str], Path]
) -> None:
    draft.mkdir()
    for name, content in files.items():
        with (draft / name).open("wb") as stream:
            copy_access(predecessor(name), draft / name)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())


def _settle(folder: Path, keystone: str) -> None:
    """Move the pending files up, if there are any. This may be cut off, and run again."""
    if not (pending := folder / PENDING).is_dir():
        return
    entries = sorted(pending.iterdir(), key=lambda entry: entry.name == keystone)
    for entry in reversed(entries):
        (folder / entry.name.removesuffix(_GONE)).unlink(missing_ok=True)
    for entry in entries:
        entry.unlink() if entry.suffix == _GONE else entry.rename(folder / entry.name)
    pending.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Writers take turns, where the system can lock a folder. A lock dies with its process."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        # Closing would not free a lock that a forked child has inherited.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
