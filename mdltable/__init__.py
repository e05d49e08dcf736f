"""Find structure in incomplete tables by minimum description length.

Importing the package registers the `mdl` accessor on every pandas DataFrame.
"""

from mdltable.collector import paused_collector

with paused_collector():
    from mdltable import accessor, r, simulate
    from mdltable.collating import collate
    from mdltable.datasets import cluster_parquet, predict_parquet
    from mdltable.errors import InputError, LimitError, MdltableError, MissingExtraError
    from mdltable.exports.stemmata.write import write_distances, write_stemma, write_variants
    from mdltable.readers.climate.cells import read_cells
    from mdltable.readers.collations.annotations import read_dates, read_weights
    from mdltable.readers.collations.variants import read_variants
    from mdltable.readers.stemmata.stemma import read_stemma
    from mdltable.results.clusters.clustering import Clustering
    from mdltable.results.clusters.streams import decode
    from mdltable.results.result import load
    from mdltable.results.stemmata.stemma import Stemma
    from mdltable.similarity import sign_similarity
    from mdltable.version import __version__

__all__ = [
    "Clustering",
    "InputError",
    "LimitError",
    "MdltableError",
    "MissingExtraError",
    "Stemma",
    "__version__",
    "accessor",
    "cluster_parquet",
    "collate",
    "decode",
    "load",
    "predict_parquet",
    "r",
    "read_cells",
    "read_dates",
    "read_stemma",
    "read_variants",
    "read_weights",
    "sign_similarity",
    "simulate",
    "write_distances",
    "write_stemma",
    "write_variants",
]
