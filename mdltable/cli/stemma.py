"""`mdltable stemma`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from mdltable import stemmata
from mdltable.cli.collations import reads_collation
from mdltable.errors import InputError
from mdltable.exports.write import STEMMA_FORMATS
from mdltable.readers.pairs import read_pairs


@click.command()
@reads_collation
@click.option("--method", metavar="NAME", help="mdl, mst, arborescence, rhm or ncd.")
@click.option("--root", metavar="SIGLUM", help="The witness from which the others descend.")
@click.option("--bootstrap", type=int, metavar="N", help="Replicates for the edges' support.")
@click.option("--seed", type=int, help="The same seed gives the same stemma.")
@click.option("--columns", multiple=True, metavar="GLOB", help="The loci to use; by default, all.")
@click.option("--dates", metavar="FILE", help="A table of sigla and years.")
@click.option("--weights", metavar="FILE", help="A table of loci and weights.")
@click.option(
    "--out",
    multiple=True,
    metavar="PATH",
    help=f"A folder for the whole result, or a file ending in {', '.join(STEMMA_FORMATS)}.",
)
@click.option("--plot", metavar="FILE", help="Draw the stemma in a .svg, .pdf or .png file.")
def stemma(variants: pd.DataFrame, out: tuple[str, ...], plot: str | None, **options: Any) -> None:
    """Infer the family tree of the witnesses in FILE.

    FILE is a collation: a table, TEI apparatus, CollateX output, NEXUS, PHYLIP or FASTA.
    """
    folders = [path for path in out if _is_folder(path)]
    given = {name: value for name, value in options.items() if value not in (None, ())}
    given |= {name: read_pairs(given[name]) for name in ("dates", "weights") if name in given}
    result = stemmata.stemma(variants, **given)
    # Files come first, since a reader of the summary such as `head` may close the pipe.
    try:
        for path in out:
            (result.save if path in folders else result.write)(path)
        if plot:
            result.plot(plot)
    finally:
        click.echo(result.summary())


def _is_folder(out: str) -> bool:
    """A suffix of letters that names no format is a slip, and is refused before the search."""
    path = Path(out).expanduser()
    if path.suffix.lower() in STEMMA_FORMATS and not path.is_dir():
        return False
    if path.suffix[1:].isalpha() and not path.is_dir() and not out.endswith(("/", "\\")):
        raise InputError(
            f"--out {out} names no format. End it in one of {', '.join(STEMMA_FORMATS)}, or in "
            "a slash for a folder. For a picture, use --plot."
        )
    return True
