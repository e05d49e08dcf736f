"""Pictures of results. Importing this imports no matplotlib; drawing needs the extra `plot`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdltable.atomic import PathLike
from mdltable.errors import InputError, check_choice, import_extra, listing
from mdltable.plots.stemmata.layout import place_nodes
from mdltable.results.clusters.clustering import Clustering
from mdltable.results.stemmata.stemma import Stemma

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mdltable.plots.canvas import Picture

__all__ = ["check_path", "place_nodes", "plot_clustering", "plot_stemma"]

FORMATS = (".svg", ".pdf", ".png")


def plot_stemma(
    stemma: Stemma, path: PathLike | None = None, kind: str = "stemma", **options: Any
) -> "Figure":
    """Draw a stemma, or its witnesses in the order of the tree.

    Parameters
    ----------
    stemma
        The result to draw.
    path
        A .svg, .pdf or .png file to write, whole or not at all. Without one the figure belongs to
        pyplot: a notebook shows it, and so does `matplotlib.pyplot.show`.
    kind
        "stemma" has weak edges faint, lost nodes grey and contamination dashed; it grows so that
        no labels overlap. "matrix" is the bits of each witness given each other one. "lacunae"
        shows where each has no text.
    **options
        title
            For any kind.
        rooted
            For "stemma": True puts the root on top and generations in rows, and False spreads the
            tree from its middle. By default, `stemma.rooted`.
        support
            For "stemma": whether every edge shows its support in per cent. By default only those
            under 90 do, and only if they are 30 or fewer.
        key
            For "stemma": False leaves out the key and the caption.
        code
            For "matrix", as in `code_lengths`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    check_path(path)
    from mdltable.plots.stemmata import tree, witnesses

    kinds: dict[str, Callable[..., Picture]] = {
        "stemma": tree.draw_stemma,
        "matrix": witnesses.draw_matrix,
        "lacunae": witnesses.draw_lacunae,
    }
    return _plot(kinds, kind, stemma, path, options)


def plot_clustering(
    fit: Clustering, path: PathLike | None = None, kind: str | None = None, **options: Any
) -> "Figure":
    """Draw a clustering. A cluster has the same colour in every picture.

    Parameters
    ----------
    fit
        The result to draw.
    path
        As for `plot_stemma`.
    kind
        "map", the default if the rows have places, gives like colours to clusters with like
        centres. "profiles", the default otherwise, is each cluster's centre and leading axis.
        "spread" is where the rows lie along that axis. "bits" clusters the table again with each
        method at each eps, and so takes that many times as long as one fit.
    **options
        title
            For any kind.
        cells
            The table, which a fit does not keep. "spread" and "bits" need it.
        labels
            For "map" and "spread": a class for each row, or the name of a column of `cells`.
        numbers
            For "map": whether to write each cluster's number on it. By default only on
            a grid with up to 120 clusters.
        clusters
            For "profiles" and "spread": which to draw. By default the largest 240 and 6.
        eps, methods
            For "bits". By default five values around the fit's, and every method.

    Returns
    -------
    matplotlib.figure.Figure
    """
    check_path(path)
    from mdltable.plots.clusters import bits, maps, profiles, spread

    kinds: dict[str, Callable[..., Picture]] = {
        "map": maps.draw_map,
        "profiles": profiles.draw_profiles,
        "spread": spread.draw_spread,
        "bits": bits.draw_bits,
    }
    if kind is None:
        kind = "map" if maps.has_places(fit) else "profiles"
    return _plot(kinds, kind, fit, path, options)


def check_path(path: PathLike | None) -> None:
    """Refuse a picture that could not be written, before any time is spent on it."""
    if path is not None and Path(path).suffix.lower() not in FORMATS:
        raise InputError(
            f"Cannot draw in {str(path)!r}. End the file's name in one of {listing(FORMATS)}, "
            "or choose a picture with kind=."
        )
    import_extra("matplotlib", "plot")


def _plot(
    kinds: dict[str, Callable[..., "Picture"]],
    kind: str,
    result: Stemma | Clustering,
    path: PathLike | None,
    options: dict[str, Any],
) -> "Figure":
    from mdltable.plots import canvas

    check_choice("kind", kind, kinds)
    known = list(inspect.signature(kinds[kind]).parameters)[1:]
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"kind={kind!r} has no option {listing(unknown)}; it has {listing(known)}."
        )
    with canvas.style():
        figure = kinds[kind](result, **options)
        if path is not None:
            canvas.save(figure, path)
        else:
            # Ticks take their style when they are first drawn.
            figure.draw_without_rendering()
    if path is None:
        canvas.adopt(figure)
    return figure
