"""The options that say how a collation is read and cleaned."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable import cleaning
from mdltable.collating import collate
from mdltable.errors import InputError
from mdltable.readers.collations.layers import RULES
from mdltable.readers.collations.variants import read_variants

Command = Callable[..., None]

_FOLDS = {
    "case": cleaning.fold_case,
    "punctuation": cleaning.fold_punctuation,
    "diacritics": cleaning.fold_diacritics,
}


def _choice(name: str, choices: list[str], text: str) -> Callable[[Command], Command]:
    return click.option(name, type=click.Choice(["auto", *choices]), default="auto", help=text)


_READING = {
    "witnesses": _choice("--witnesses", ["rows", "columns", "long"], "How a table is laid out."),
    "empty": _choice("--empty", ["missing", "omission"], "What an empty cell means."),
    "lacuna": click.option(
        "--lacuna",
        multiple=True,
        metavar="MARK",
        help="A mark for a lacuna, in place of the usual ones.",
    ),
    "omission": click.option(
        "--omission", multiple=True, metavar="MARK", help="The same for an omission."
    ),
    "layers": _choice("--layers", list(RULES), "What becomes of corrections such as 'E (a.c.)'."),
    "uncited": _choice("--uncited", ["lemma", "missing"], "What TEI's uncited witnesses read."),
    "header": click.option("--header/--no-header", default=None, help="The first row holds names."),
    "index": click.option("--index/--no-index", default=None, help="The first column holds names."),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    "encoding": click.option("--encoding", metavar="NAME", help="The encoding, such as cp1253."),
}
_CLEANING = [
    click.option(
        "--fold", type=click.Choice(list(_FOLDS)), multiple=True, help="Let this make no variant."
    ),
    click.option("--min-coverage", type=float, metavar="SHARE", help="Drop witnesses with less."),
]


def _collated(folder: str, encoding: str | None = None, **others: Any) -> pd.DataFrame:
    if unused := [f"--{name}" for name, value in others.items() if value not in (None, "auto")]:
        raise InputError(
            f"A folder of transcriptions takes no {' or '.join(unused)}. Leave it out."
        )
    return collate(folder, encoding=encoding)


def reads_collation(command: Command) -> Command:
    """Give a command the argument FILE and its options, and call it with the table and FILE."""

    @wraps(command)
    def reading(
        file: str, fold: tuple[str, ...], min_coverage: float | None, **options: Any
    ) -> None:
        given = {name: value for name in _READING if (value := options.pop(name)) != ()}
        variants = (_collated if Path(file).expanduser().is_dir() else read_variants)(file, **given)
        for name in fold:
            variants = _FOLDS[name](variants)
        if min_coverage is not None:
            variants = cleaning.drop_fragments(variants, min_coverage)
        command(variants, file, **options)

    # click lists parameters in the reverse of the order in which they are added.
    own = reading.__dict__.pop("__click_params__", [])
    for option in reversed([*_READING.values(), *_CLEANING]):
        option(reading)
    reading.__dict__["__click_params__"] += own
    return click.argument("file")(reading)
