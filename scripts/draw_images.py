"""Draw docs/images/. The map needs climate/climate_1deg.parquet under MDLTABLE_DATA."""

import os
from pathlib import Path

from PIL import Image

import mdltable as mdl

CHECKOUT = Path(__file__).resolve().parents[1]
IMAGES = CHECKOUT / "docs" / "images"


def draw_stemma(path: Path) -> None:
    """The inferred stemma of a simulated tradition."""
    tradition = mdl.simulate.tradition(24, 1000, contamination=0.07, seed=6)
    tradition.variants.mdl.stemma(bootstrap=20).plot(path)


def draw_map(path: Path) -> None:
    """The world's climates. docs/pictures.md has the credits, which must go wherever this goes."""
    cells = mdl.read_cells(Path(os.environ["MDLTABLE_DATA"]) / "climate" / "climate_1deg.parquet")
    fit = cells.mdl.cluster(fields=["t*", "p*"])
    fit.plot(path, labels=cells["koppen"].rename("Köppen-Geiger zones"))


def main() -> None:
    """Draw each image, and shrink it to a palette."""
    for name, draw in {"stemma.png": draw_stemma, "map.png": draw_map}.items():
        draw(IMAGES / name)
        image = Image.open(IMAGES / name).convert("RGB")
        image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


if __name__ == "__main__":
    main()
