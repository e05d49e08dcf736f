"""A table of names and numbers, such as the dates of witnesses or the weights of loci."""

import re

import pandas as pd

from mdltable.atomic import PathLike
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import tidy
from mdltable.readers.file import File
from mdltable.readers.grid import read_grid
from mdltable.table.columns import check_unique
from mdltable.table.formulas import unguard

# A comma before exactly three digits may group thousands, so it is not taken for a decimal one.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][+-]?\d+)?")


def read_pairs(path: PathLike) -> "pd.Series[float]":
    """Two columns, with or without a header. Names whose number is left empty are passed over."""
    grid = read_grid(File.read(path))
    if grid.width != 2:
        raise InputError(f"{path} has {grid.width} columns. Give it two: a name and a number.")
    names, numbers = [], []
    for row in range(len(grid.lines)):
        name, number = grid.row(row)
        if _NUMBER.fullmatch(number):
            names.append(unguard(tidy(name)))
            numbers.append(float(number.replace(",", ".")))
        elif number and (row or any(map(str.isdigit, number))):
            raise InputError(f"{grid.place(row)}: {number!r} is not a plain number. Write one.")
    check_unique(pd.Index(names), f"rows of {path}")
    return pd.Series(numbers, index=names, dtype=float)
