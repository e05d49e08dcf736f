"""Writing a file whole, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mdltable.errors import InputError

PathLike = str | os.PathLike[str]

# How the names of unfinished work begin.
SCRATCH = ".mdltable-"


@contextmanager
def staged(target: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `target` if the block succeeds."""
    with writing(target) as final:
        final.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=final.parent) as scratch:
            draft = Path(scratch) / final.name
            yield draft
            flush(draft)
            if final.is_file():
                copy_access(final, draft)
            draft.replace(final)


@contextmanager
def writing(target: PathLike) -> Iterator[Path]:
    """Yield the real path of `target`, and name it if the system refuses anything in the block."""
    try:
        yield Path(target).expanduser().resolve()
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {target}: {reason}. Choose another path.") from error


def copy_access(old: Path, new: Path) -> None:
    """Give a file the group and permissions of the one that it replaces, where that is allowed."""
    with suppress(OSError, AttributeError):
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(old, new)


def flush(file: Path) -> None:
    """Put a file on the disk before a rename relies on it."""
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())
