"""`mdltable collate`."""

import click

from mdltable import collating
from mdltable.cli.cells import Source
from mdltable.exports.stemmata.write import VARIANT_FORMATS, write_variants


@click.command()
@click.argument("folder")
@click.option(
    "--out", required=True, metavar="FILE", help=f"A file ending in {', '.join(VARIANT_FORMATS)}."
)
@click.option("--encoding", metavar="NAME", help="The encoding, such as cp1253.")
def collate(folder: str, out: str, encoding: str | None) -> None:
    """Align the transcriptions in FOLDER word by word.

    FOLDER has a .txt file for each witness, named by its siglum.
    """
    Source((folder,), {}).check_out([out], tuple(VARIANT_FORMATS))
    write_variants(collating.collate(folder, encoding=encoding), out)
