"""Writing a file or folder whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mdltable.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def staged(target: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `target` if the block succeeds."""
    final = Path(target).expanduser().resolve()
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".mdltable-", dir=final.parent) as scratch:
            draft = Path(scratch) / final.name
            yield draft
            if draft.is_dir() and final.is_dir():
                _swap_folder(draft, final, Path(scratch) / f"{final.name}.old")
            else:
                draft.replace(final)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {target}: {reason}. Choose another path.") from error


def _swap_folder(draft: Path, final: Path, aside: Path) -> None:
    """A rename cannot replace a full folder, so the old one steps aside first."""
    final.rename(aside)
    try:
        draft.rename(final)
    except BaseException:
        aside.rename(final)
        raise
