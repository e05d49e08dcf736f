"""What a picture of a stemma holds, for matplotlib and SVG alike. Lengths are in points."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Floats
from mdltable.errors import check_flag
from mdltable.plots.lettering import BLUE, GREY, INK, LINE, guessed_widths, printable
from mdltable.plots.stemmata.layout import edge_ends, place_nodes
from mdltable.plots.stemmata.routes import Boxes, bowed, clipped
from mdltable.plots.stemmata.unrooted import spread_nodes
from mdltable.results.stemmata.doubt import SURE
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import CONTAMINATION, COPY

# The widths of some texts at a font size.
Measure = Callable[[list[str], float], Floats]

NAME_SIZE, SUPPORT_SIZE = 9, 6
NAME_HEIGHT, SUPPORT_HEIGHT, SPACING = 13, 7.5, 6
# Past this width the names of leaves stand upright, if that saves enough of it.
WIDEST_LYING, WORTH_STANDING = 720, 0.8
# More numbers than this hide the tree, and the strokes alone tell of doubt.
MOST_NUMBERS = 30
# A root is shaded if it has this share of the likeliest one's chance.
MOST_ROOTS, RIVAL = 3, 0.2
PALEST = 0.35


class Stroke(NamedTuple):
    """How an edge with at least this support is drawn, and what the key calls it."""

    least: float
    name: str
    colour: str
    width: float
    dots: tuple[float, float] | None = None


STROKES = [
    Stroke(SURE, f"support {SURE:.0%} or more", INK, 1.05),
    Stroke(0.5, "50% or more", GREY, 0.55),
    Stroke(0.0, "under 50%", GREY, 1.0, (0.1, 2.2)),
]
PLAIN = Stroke(np.nan, "", LINE, 0.7)


class Label(NamedTuple):
    """A text, centred on `x`. Its baseline is `y`, or its top if it stands upright."""

    x: float
    y: float
    text: str
    size: float
    colour: str
    upright: bool = False


class Line(NamedTuple):
    """A line by its corners, and the node to which it leads; None if it leads to several."""

    corners: Floats
    stroke: Stroke
    node: int | None


class Arrow(NamedTuple):
    """A contamination by its corners, the paler the less support it has."""

    corners: Floats
    opacity: float
    node: int


@dataclass(frozen=True, eq=False)
class Drawing:
    """Everything in its place, with y running down from 0.

    `names` and their `boxes` (left, top, width, height) are in the order of the stemma's nodes.
    `shaded` are the likeliest roots.
    """

    width: float
    height: float
    lines: list[Line]
    arrows: list[Arrow]
    names: list[Label]
    boxes: Floats
    numbers: list[Label]
    shaded: list[int]
    caption: list[str]

    @property
    def strokes(self) -> list[Stroke]:
        """The strokes that a key has to explain."""
        used = {line.stroke for line in self.lines}
        return [] if used <= {PLAIN} else [s for s in STROKES if s in used or s is STROKES[0]]


class _Placed(NamedTuple):
    """A layout's answer. Each line comes with the copies to which it leads."""

    width: float
    height: float
    lines: list[tuple[Floats, list[int]]]
    contamination: list[Floats]
    names: Floats  # left, top, width, height
    upright: Bools
    numbers: Floats  # x, baseline


def drawing_of(
    stemma: Stemma,
    measure: Measure = guessed_widths,
    rooted: bool | None = None,
    support: bool | None = None,
) -> Drawing:
    """Lay a stemma out; see `plot_stemma` for `rooted` and `support`."""
    rooted = stemma.rooted if check_flag("rooted", rooted) is None else bool(rooted)
    copies = (stemma.edges["kind"] == COPY).to_numpy()
    shares = (
        stemma.edges[copies].set_index("child")["support"].reindex(stemma.nodes.index).to_numpy()
    )
    names, numbers = printable(stemma.nodes.index), _numbers(shares, check_flag("support", support))
    place = _from_the_top if rooted else _from_the_middle
    placed = place(stemma, measure(names, NAME_SIZE), measure(numbers, SUPPORT_SIZE))
    labels = []
    for node, lost in enumerate(stemma.nodes["lost"]):
        (left, top, width, _), upright = placed.names[node], bool(placed.upright[node])
        y = top + (2 if upright else 0.75 * NAME_HEIGHT)
        labels.append(
            Label(left + width / 2, y, names[node], NAME_SIZE, GREY if lost else INK, upright)
        )
    roots = _likeliest_roots(stemma)
    opacities = PALEST + (1 - PALEST) * stemma.edges["support"][~copies].fillna(1)
    mixed = edge_ends(stemma, CONTAMINATION)[:, 1].tolist()
    return Drawing(
        placed.width,
        placed.height,
        [
            Line(corners, _stroke(shares[ends].max()), None if ends[1:] else ends[0])
            for corners, ends in placed.lines
        ],
        [*map(Arrow, placed.contamination, opacities, mixed)],
        labels,
        placed.names,
        [
            Label(x, y, number, SUPPORT_SIZE, BLUE)
            for (x, y), number in zip(placed.numbers, numbers, strict=True)
            if number
        ],
        stemma.nodes.index.get_indexer(roots.index).tolist(),
        _caption(stemma, rooted, roots, any(numbers)),
    )


def _stroke(share: float) -> Stroke:
    return next((stroke for stroke in STROKES if share >= stroke.least), PLAIN)


def _numbers(shares: Floats, wanted: bool | None) -> list[str]:
    """For each node, the support of the edge from its exemplar in per cent, or nothing."""
    weak = shares < SURE
    shown = weak & (weak.sum() <= MOST_NUMBERS) if wanted is None else ~np.isnan(shares) & wanted
    percent = 100 * shares
    for stroke in STROKES:
        # No number is rounded up to that of a stronger stroke.
        percent = np.where(shares < stroke.least, percent.clip(0, 100 * stroke.least - 1), percent)
    return [f"{each:.0f}" if show else "" for each, show in zip(percent, shown, strict=True)]


def _likeliest_roots(stemma: Stemma) -> "pd.Series[float]":
    chances = stemma.nodes["root"].drop(stemma.unattached)
    rivals: pd.Series[float] = chances[chances > RIVAL * chances.max()]
    return rivals.nlargest(0 if stemma.rooted else MOST_ROOTS)


def _caption(
    stemma: Stemma, from_the_top: bool, roots: "pd.Series[float]", numbered: bool
) -> list[str]:
    marks = ["Grey names are lost copies."] * bool(stemma.nodes["lost"].any())
    marks += ["Blue numbers are support in per cent."] * numbered
    doubt = []
    if not stemma.rooted:
        doubt.append("The root is in doubt." if from_the_top else "Unrooted.")
    if len(roots):
        pairs = zip(printable(roots.index), roots, strict=True)
        shown = ", ".join(f"{name} ({chance:.0%})" for name, chance in pairs)
        doubt.append(f"Shaded, the likeliest root{'s' * (len(roots) > 1)}: {shown}.")
    return [" ".join(line) for line in (marks, doubt) if line]


def _from_the_top(stemma: Stemma, lengths: Floats, numbers: Floats) -> _Placed:
    """Generations in rows, with each number over its copy's name."""
    generation = place_nodes(stemma)["generation"].to_numpy()
    above = SUPPORT_HEIGHT * np.isin(generation, generation[numbers > 0])

    def arrange(upright: Bools) -> Boxes:
        widths = np.maximum(np.where(upright, NAME_SIZE - 2, lengths), numbers) + SPACING
        return Boxes.around(stemma, widths, np.where(upright, lengths + 4, NAME_HEIGHT) + above)

    upright = np.zeros(len(lengths), dtype=bool)
    boxes = arrange(upright)
    if boxes.span > WIDEST_LYING:
        leaves = lengths > NAME_SIZE
        leaves[edge_ends(stemma, COPY)[:, 0]] = False
        if (standing := arrange(leaves)).span < WORTH_STANDING * boxes.span:
            boxes, upright = standing, leaves
    tops, widths = boxes.ceilings[boxes.row], boxes.widths - 1
    # The names of a row stand level, so an edge without a number runs on past its place.
    stubs = [
        (np.array([(boxes.x[node], tops[node]), (boxes.x[node], tops[node] + above[node])]), [node])
        for node in np.flatnonzero((above > 0) & (numbers == 0)).tolist()
    ]

    def arrow(source: int, target: int) -> Floats:
        """It too runs on past an empty place, at its lower end."""
        corners, lower = boxes.detour(source, target), max(source, target, key=boxes.row.item)
        if boxes.row[source] == boxes.row[target] or numbers[lower] or not above[lower]:
            return corners
        end = corners[-1 if lower == target else 0] + [0, above[lower]]
        return np.vstack([corners, end] if lower == target else [end, corners])

    return _Placed(
        boxes.span,
        boxes.ceilings[-1],
        boxes.forks(stemma) + stubs,
        [arrow(*ends) for ends in edge_ends(stemma, CONTAMINATION)],
        np.column_stack([boxes.x - widths / 2, tops + above, widths, boxes.heights - above]),
        upright,
        np.column_stack([boxes.x, tops + SUPPORT_SIZE + 0.5]),
    )


def _from_the_middle(stemma: Stemma, lengths: Floats, numbers: Floats) -> _Placed:
    """No node above another, with each number in a gap of its edge."""
    halves = np.column_stack([lengths + 4, np.full(len(lengths), NAME_HEIGHT)]) / 2
    small = np.column_stack([numbers + 2, np.full(len(lengths), SUPPORT_HEIGHT + 0.5)]) / 2
    radii, gaps = np.hypot(*halves.T), np.hypot(*small.T) * (numbers > 0)
    at, on = (np.column_stack([z.real, z.imag]) for z in spread_nodes(stemma, radii, gaps))
    lines = []
    for parent, child in edge_ends(stemma, COPY).tolist():
        stops = [(at[parent], halves[parent]), (at[child], halves[child])]
        stops[1:1] = [(on[child], small[child])] if gaps[child] else []
        lines += [(clipped(*one, *other), [child]) for one, other in pairwise(stops)]
    boxes = np.vstack([at, on[gaps > 0]]), np.vstack([halves, small[gaps > 0]])
    arcs = bowed(edge_ends(stemma, CONTAMINATION), *boxes, [line for line, _ in lines])
    reach = np.vstack([at - halves, at + halves, *arcs])
    corner, (width, height) = reach.min(axis=0), np.ptp(reach, axis=0)
    return _Placed(
        width,
        height + NAME_HEIGHT,
        [(line - corner, ends) for line, ends in lines],
        [arc - corner for arc in arcs],
        np.hstack([at - halves - corner, 2 * halves]),
        np.zeros(len(at), dtype=bool),
        on - corner + [0, 0.36 * SUPPORT_SIZE],
    )
