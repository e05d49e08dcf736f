"""Draw docs/images/. The map needs climate/climate_1deg.parquet under MDLTABLE_DATA."""

import os
import sys
from pathlib import Path

from PIL import Image

import mdltable as mdl

CHECKOUT = Path(__file__).resolve().parents[1]
IMAGES = CHECKOUT / "docs" / "images"
TRADITION = mdl.simulate.tradition(24, 1000, contamination=0.07, seed=2)


def draw_stemma(path: Path) -> None:
    """The stemma of a simulated tradition, rooted by the original reading at every second locus."""
    original = TRADITION.texts.loc[TRADITION.root].drop("mask", errors="ignore")[::2]
    TRADITION.variants.mdl.stemma(original=original).plot(path)


def draw_unrooted(path: Path) -> None:
    """The same with no help."""
    TRADITION.variants.mdl.stemma().plot(path, rooted=False)


def draw_map(path: Path) -> None:
    """The world's climates. docs/pictures.md has the credits, which must go wherever this goes."""
    cells = mdl.read_cells(Path(os.environ["MDLTABLE_DATA"]) / "climate" / "climate_1deg.parquet")
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    fit.plot(path, labels=cells["koppen"].rename("Köppen-Geiger zones"))


def main() -> None:
    """Draw the images that are named, or all, and shrink each to a palette."""
    images = {"stemma.png": draw_stemma, "unrooted.png": draw_unrooted, "map.png": draw_map}
    for name in sys.argv[1:] or images:
        images[name](IMAGES / name)
        image = Image.open(IMAGES / name).convert("RGB")
        image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


if __name__ == "__main__":
    main()
