"""Frames to bytes and back."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Floats
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.mixture.rounding import check_reach, grid_steps, is_fine_enough
from mdltable.codes.clusters.mixture.stream import read_stream, write_stream
from mdltable.errors import InputError
from mdltable.results import store
from mdltable.results.clusters.models import Model
from mdltable.search.clusters.mdl.fit import Goal, labelled_mixture
from mdltable.table.clusters.cells import Scale
from mdltable.table.mask import with_mask


def encode(model: Model, scale: Scale, goal: Goal, values: Floats, index: pd.Index | None) -> bytes:
    """The stream for normalised rows. A model with no code of its own lends its clusters."""
    check_reach(values, goal.eps, scale.columns)
    if isinstance(model, Mixture):
        mixture, choice = model, model.predictor.choose(values)
    elif len(values):
        labels = np.unique(model.place(values).cluster, return_inverse=True)[1]
        mixture, choice = labelled_mixture(values, labels, goal)
    else:
        raise InputError("The table has no rows. Give it at least one.")
    steps = mixture.code.steps
    if not is_fine_enough(values, steps, goal.eps):
        steps = grid_steps(values, goal.eps)
    code = mixture.tallied(values, choice, steps)
    pointers = replace(mixture, code=code).pointers(values, choice)[0]
    about = replace(scale, signed=scale.signed_in(values)).to_json()
    return write_stream(code, values, choice, pointers, about, _index_bytes(index))


def decode(blob: bytes) -> pd.DataFrame:
    """The table in the bytes that `Clustering.encode` returned.

    It has the encoded index, the data columns in the input's units with null in each gap, and
    `mask`. Every machine decodes the same values, and needs nothing but the bytes.

    Raises
    ------
    InputError
        If the bytes are damaged, cut short, or from a later format.
    """
    if not isinstance(blob, bytes | bytearray | memoryview):
        raise InputError(
            f"decode takes bytes, not {type(blob).__name__}. Read a file with read_bytes()."
        )
    values, header, names = read_stream(bytes(blob))
    scale = Scale.from_json(header)
    frame = pd.DataFrame(scale.restored(values), columns=scale.columns, copy=False)
    if names:
        frame.index = store.to_frame(pa.ipc.open_stream(names).read_all()).index
    return with_mask(frame, np.isnan(values), scale.columns)


def _index_bytes(index: pd.Index | None) -> bytes:
    """An index as a compressed Arrow stream, or nothing if it only counts the rows."""
    if index is None:
        return b""
    table = store.to_table(pd.DataFrame(index=index), {})
    return bytes(store.ipc_stream(table, pa.Codec("zstd", 12))) if table.num_columns else b""
