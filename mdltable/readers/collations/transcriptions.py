"""A folder of plain transcriptions, one .txt file for each witness."""

from pathlib import Path

import pandas as pd

from mdltable.atomic import PathLike
from mdltable.errors import InputError, listing
from mdltable.readers.collations.alignment import tidy
from mdltable.readers.file import File, log
from mdltable.table.columns import check_unique


def read_transcriptions(folder: PathLike, encoding: str | None = None) -> dict[str, str]:
    """The text of each witness, by the name of its file. Hidden files and lock files are none."""
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except OSError as error:
        raise InputError(
            f"Cannot read the folder {folder}: {error.strerror}. "
            "Give a folder with a .txt file for each witness."
        ) from error
    visible = [path for path in entries if not path.name.startswith((".", "~$"))]
    paths = [path for path in visible if path.suffix.lower() == ".txt"]
    if not paths:
        raise InputError(f"{folder} has no .txt files. Give it one for each witness.")
    if others := [path.name for path in visible if path.suffix.lower() != ".txt"]:
        log.info("%s: not .txt files, so left out: %s", folder, listing(others))
    sigla = [tidy(path.stem) for path in paths]
    check_unique(pd.Index(sigla), f"witnesses of {folder}")
    return {
        siglum: File.read(path, encoding).text for siglum, path in zip(sigla, paths, strict=True)
    }
