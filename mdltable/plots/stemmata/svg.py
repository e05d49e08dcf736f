"""A stemma's drawing as SVG, for notebooks and the page. Needs no matplotlib."""

from html import escape

import numpy as np

from mdltable.arrays import Floats
from mdltable.plots.lettering import GOLD, GREY, LINE, RED, guessed_widths
from mdltable.plots.stemmata.drawing import Drawing, Label, Stroke, drawing_of
from mdltable.results.stemmata.stemma import Stemma

PIXELS_PER_POINT, MARGIN, KEY_SIZE, KEY_LINE, KEY_HANDLE = 1.4, 6, 7, 11, 16
_DASHED = f'stroke="{RED}" stroke-width="0.8" stroke-dasharray="3 2.5"'
# A thin line is hard to point at, so an unseen wide one lies over it.
_TARGET = 'stroke="transparent" stroke-width="7"'


def to_svg(stemma: Stemma) -> str:
    """The picture, with all text escaped.

    Each name, and each line that leads to it, has the node's row in `data-node`.
    """
    drawing = drawing_of(stemma)
    parts = [_line(line.corners, _look(line.stroke), line.node) for line in drawing.lines]
    for corners, opacity, node in drawing.arrows:
        look = f'{_DASHED} opacity="{opacity:.2f}" marker-end="url(#tip)"'
        parts.append(_line(corners, look, node))
    for node, (x, y, width, height) in enumerate(drawing.boxes):
        box = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="5"'
        fill = GOLD if node in drawing.shaded else "transparent"
        name = _text(drawing.names[node])
        parts.append(f'<g class="node" data-node="{node}"><rect {box} fill="{fill}"/>{name}</g>')
    parts.append(f'<g pointer-events="none">{"".join(map(_text, drawing.numbers))}</g>')
    key, key_width, bottom = _key(drawing)
    width, height = max(drawing.width, key_width) + 2 * MARGIN, bottom + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PIXELS_PER_POINT * width:.0f}" '
        f'height="{PIXELS_PER_POINT * height:.0f}" style="background:white" '
        f'viewBox="{-MARGIN} {-MARGIN} {width:.1f} {height:.1f}" '
        'font-family="sans-serif" stroke-linecap="round">'
        '<marker id="tip" markerUnits="userSpaceOnUse" markerWidth="5" markerHeight="4" refX="5" '
        f'refY="2" orient="auto"><path d="M0 0L5 2L0 4z" fill="{RED}"/></marker>'
        f'<g class="tree" text-anchor="middle">{"".join(parts)}</g><g class="key">{key}</g></svg>'
    )


def _key(drawing: Drawing) -> tuple[str, float, float]:
    """The key and the caption, with their right and lower edges."""
    entries = {stroke.name: _look(stroke) for stroke in drawing.strokes}
    entries |= {"contamination": _DASHED} if drawing.arrows else {}
    parts, x, y = [], 0.0, drawing.height + KEY_LINE * bool(entries)
    for (name, look), width in zip(
        entries.items(), guessed_widths([*entries], KEY_SIZE), strict=True
    ):
        parts.append(_polyline(np.array([(x, y - 2), (x + KEY_HANDLE - 3, y - 2)]), look))
        parts.append(_text(Label(x + KEY_HANDLE, y, name, KEY_SIZE, LINE)))
        x += 1.5 * KEY_HANDLE + width
    for line in drawing.caption:
        y += KEY_LINE
        parts.append(_text(Label(0, y, line, KEY_SIZE, LINE)))
    return "".join(parts), guessed_widths(drawing.caption, KEY_SIZE).max(initial=x), y


def _look(stroke: Stroke) -> str:
    dots = ' stroke-dasharray="{} {}"'.format(*stroke.dots) if stroke.dots else ""
    return f'stroke="{stroke.colour}" stroke-width="{stroke.width}"{dots}'


def _line(corners: Floats, look: str, node: int | None) -> str:
    if node is None:
        return _polyline(corners, look)
    both = _polyline(corners, look) + _polyline(corners, _TARGET)
    return f'<g class="line" data-node="{node}">{both}</g>'


def _polyline(corners: Floats, look: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    return f'<polyline points="{points}" fill="none" {look}/>'


def _text(label: Label) -> str:
    x, y = f"{label.x:.1f}", f"{label.y:.1f}"
    turn = f' transform="rotate(-90 {x} {y})" text-anchor="end" dy="0.35em"' * label.upright
    slant = ' font-style="italic"' * (label.colour == GREY)
    look = f'font-size="{label.size}" fill="{label.colour}"{turn}{slant}'
    return f'<text x="{x}" y="{y}" {look}>{escape(label.text)}</text>'
