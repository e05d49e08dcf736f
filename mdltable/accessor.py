"""`df.mdl`: a stateless accessor that only forwards."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from mdltable import cleaning, clusters, stemmata
from mdltable.exports.stemmata import write
from mdltable.results.clusters.clustering import Clustering
from mdltable.results.result import Result
from mdltable.table.clusters import seasons

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


def _method(
    function: Callable[Concatenate[pd.DataFrame, Arguments], Outcome],
) -> Callable[Concatenate["Accessor", Arguments], Outcome]:
    """A function of a frame as a method of the accessor, with its signature and docstring."""

    @wraps(function)
    def method(self: "Accessor", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        return function(self._frame, *args, **kwargs)

    return method


def _is_stemma(explanation: Any) -> bool:
    if isinstance(explanation, pd.DataFrame):
        return explanation.shape[1] > 1 and "cluster" not in explanation
    if isinstance(explanation, list | tuple | np.ndarray):
        return not len(explanation) or pd.api.types.is_list_like(explanation[0])
    return not isinstance(
        explanation, Clustering | pd.Series | pd.Index | ExtensionArray | str | int | range | None
    )


@pd.api.extensions.register_dataframe_accessor("mdl")
class Accessor:
    """Stemmata and manifold clusters of a DataFrame. No method changes the frame."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    coverage = _method(stemmata.coverage)
    distances = _method(stemmata.distances)
    code_lengths = _method(stemmata.code_lengths)
    stemma = _method(stemmata.stemma)
    compare = _method(stemmata.compare)
    cluster = _method(clusters.cluster)
    align_seasons = _method(seasons.align_seasons)

    def score(self, explanation: Any = None, /, *args: Any, **options: Any) -> Result:
        """Price anyone's stemma, or anyone's partition of the rows, in the bits of "mdl".

        A `Stemma`, a table of edges or a list of (parent, child) pairs goes to
        `mdltable.stemmata.score`. Labels, or the name of their column, go to
        `mdltable.clusters.score`. The keywords `edges` and `labels` say which outright.
        """
        given = args if explanation is None else (explanation, *args)
        is_stemma = "edges" in options or _is_stemma(explanation)
        price: Callable[..., Result] = stemmata.score if is_stemma else clusters.score
        return price(self._frame, *given, **options)

    fold_case = _method(cleaning.fold_case)
    fold_punctuation = _method(cleaning.fold_punctuation)
    fold_diacritics = _method(cleaning.fold_diacritics)
    drop_fragments = _method(cleaning.drop_fragments)
    mark_lacuna = _method(cleaning.mark_lacuna)
    write_variants = _method(write.write_variants)
