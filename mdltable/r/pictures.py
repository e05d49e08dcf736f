"""A stemma's drawing as tables, which r-wrapper/R/drawing.R inks. Lengths are in points."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.plots.lettering import GOLD, RED
from mdltable.plots.stemmata.drawing import Drawing, Label, Stroke, drawing_of
from mdltable.results import store
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

_ARROW = Stroke(np.nan, CONTAMINATION, RED, 0.8)


def drawing_tables(stemma: Stemma) -> dict[str, pa.Table]:
    """The corners of the lines, and the labels. The header of the first holds all the rest."""
    drawing = drawing_of(stemma)
    strokes = dict.fromkeys([*drawing.strokes, *(line.stroke for line in drawing.lines)])
    looks = [_look(stroke, "dotted" if stroke.dots else "solid") for stroke in strokes]
    facts = {
        "width": float(drawing.width),
        "height": float(drawing.height),
        # Without the roots' names, since R's pdf() has no Greek letters in a caption.
        "caption": "\n".join(re.sub(":.*", ".", line) for line in drawing.caption),
        "strokes": looks + [_look(_ARROW, "dashed")] * bool(drawing.arrows),
        "shaded": drawing.boxes[drawing.shaded].ravel().tolist(),
        "shade": GOLD,
    }
    labels = pd.DataFrame(drawing.names + drawing.numbers, columns=Label._fields)
    return {
        "view_lines": store.to_table(_corners(drawing), facts),
        "view_labels": store.to_table(labels, {}),
    }


def _look(stroke: Stroke, pattern: str) -> dict[str, object]:
    name = stroke.name or COPY
    return {"name": name, "colour": stroke.colour, "width": stroke.width, "type": pattern}


def _corners(drawing: Drawing) -> pd.DataFrame:
    paths = [line.corners for line in drawing.lines] + [arrow.corners for arrow in drawing.arrows]
    looks = [(line.stroke.name or COPY, 1.0) for line in drawing.lines]
    looks += [(_ARROW.name, arrow.opacity) for arrow in drawing.arrows]
    path = np.repeat(np.arange(len(paths)), [len(corners) for corners in paths])
    x, y = np.vstack([np.empty((0, 2)), *paths]).T
    table = pd.DataFrame(looks, columns=["stroke", "opacity"]).astype({"opacity": float})
    return table.iloc[path].reset_index(drop=True).assign(path=path, x=x, y=y)
