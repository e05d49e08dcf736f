"""`df.mdl`: a stateless accessor that only forwards."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import pandas as pd

from mdltable import cleaning, clusters, stemmata
from mdltable.exports import write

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


@pd.api.extensions.register_dataframe_accessor("mdl")
class Accessor:
    """Stemmata and manifold clusters of a DataFrame. No method changes the frame."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    coverage = _method(stemmata.coverage)
    distances = _method(stemmata.distances)
    code_lengths = _method(stemmata.code_lengths)
    stemma = _method(stemmata.stemma)
    score = _method(stemmata.score)
    cluster = _method(clusters.cluster)

    fold_case = _method(cleaning.fold_case)
    fold_punctuation = _method(cleaning.fold_punctuation)
    fold_diacritics = _method(cleaning.fold_diacritics)
    drop_fragments = _method(cleaning.drop_fragments)
    mark_lacuna = _method(cleaning.mark_lacuna)
    write_variants = _method(write.write_variants)
